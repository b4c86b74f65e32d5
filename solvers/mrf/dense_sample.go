package mrf

// The energy of a large dense term is estimated by importance sampling, from one sample of pairs that serves every labeling.
//
// The points are sorted into the cells of a grid over the features. A draw takes a point, steps to a cell nearby with about
// the Gaussian's odds, and takes a point of that cell, if it has any. The pair's weight is divided by the chance of drawing
// it from either end: the balance heuristic of Veach and Guibas, "Optimally Combining Sampling Techniques". Both points are
// taken in proportion to their mass, which grows with their factors, so a few points with huge factors are not missed.
//
// Invariant: the sample does not depend on the labels, and can hold any pair whose Gaussian is above 1e-13. So the estimate
// has no bias beyond rounding. Cost: linear in the points to draw, and in the sample to score.

import (
	"math"
	"math/rand/v2"

	"github.com/quench-mrf/quench/internal/keys"
	"github.com/quench-mrf/quench/internal/parallel"
)

const (
	// cellWidth is in widths of the Gaussian. Narrower cells are more often empty, and wider ones hold more far pairs.
	cellWidth = 2
	// farthestStep is in cells. The pairs that it misses are 8 widths apart or more.
	farthestStep = 4
	// cellParts is how many places within a cell have odds of their own.
	cellParts = 4
	// mostGridAxes bounds the axes of the grid, since with more nearly every draw finds an empty cell.
	mostGridAxes = 6
	// effectivePairs is how many pairs of equal weight the sample is to be worth. It gives an error of one or two percent of
	// a term whose pairs mostly cost nothing.
	effectivePairs = 1 << 14
	// mostDraws, which take some 50 ms, bounds the sample where few draws find a near pair.
	mostDraws     = 1 << 20
	drawsPerJob   = 1 << 13
	drawsPerBatch = 1 << 7
)

// pairSample is the draws that found a pair.
type pairSample struct {
	jobs  [][]sampledPair
	draws int
	// meanSquare is that of the pairs' ceilings: their weights if they were alike in the features that the grid leaves out.
	meanSquare float64
	// weight sums the sizes of the weights, and moment those times the squared distances.
	weight, moment float64
}

type sampledPair struct {
	i, j   int32
	weight float64 // the pair's, over how often it is expected in the sample
}

func (t *DenseTerm) sampled(threads int) *pairSample {
	t.sample.once.Do(func() { t.sample.pairSample = newCellGrid(t).draw(threads) })
	return t.sample.pairSample
}

// EachSampledPair calls visit with the pairs i < j of the sample. For any f, the sum of weight · f(i, j) over them is an
// estimate without bias of the sum of Weight(i, j) · f(i, j) over all pairs.
func (t *DenseTerm) EachSampledPair(threads int, visit func(i, j int, weight float64)) {
	for _, pairs := range t.sampled(threads).jobs {
		for _, pair := range pairs {
			visit(int(pair.i), int(pair.j), pair.weight)
		}
	}
}

// Census estimates the sum of the sizes of all pairs' weights, and the mean squared distance of a pair by weight.
// That is about the dimension of the surface that the points lie on, and Axes if they fill the space.
func (t *DenseTerm) Census(threads int) (weight, dimension float64) {
	s := t.sampled(threads)
	if s.weight == 0 {
		return 0, 0
	}
	return s.weight, s.moment / s.weight
}

func (s *pairSample) score(threads int, table *Table, labels []int32) (energy, magnitude, variance float64) {
	parts := make([]struct{ sum, size, squares float64 }, len(s.jobs))
	parallel.For(threads, len(parts), func(_, job int) {
		parts[job].sum, parts[job].size, parts[job].squares = scorePairs(s.jobs[job], table, labels)
	})
	var squares float64
	for _, part := range parts {
		energy, magnitude, squares = energy+part.sum, magnitude+part.size, squares+part.squares
	}
	// Costs, or near pairs among many features, that are so rare that no draw has met one still count, as if one had.
	largest := largestFinite(table.Costs())
	variance = max(squares-energy*energy/float64(max(s.draws, 1)), 0) + largest*largest*s.meanSquare
	return energy, magnitude, max(variance, math.SmallestNonzeroFloat64)
}

func scorePairs(pairs []sampledPair, table *Table, labels []int32) (sum, magnitude, squares float64) {
	values, cols := table.Values, int(table.Cols)
	for _, pair := range pairs {
		var cost float64
		if a, b := labels[pair.i], labels[pair.j]; values != nil {
			cost = pair.weight * values[int(a)*cols+int(b)]
		} else {
			cost = pair.weight * table.At(a, b)
		}
		sum, magnitude, squares = sum+cost, magnitude+math.Abs(cost), squares+cost*cost
	}
	return sum, magnitude, squares
}

// stepOdds is the distribution of a step along one axis, from one part of a cell.
type stepOdds struct {
	step   [256]int8 // by a random byte
	chance [2*farthestStep + 1]float64
}

func newStepOdds(part int) (odds stepOdds) {
	const spread = 1.1 // wider than the Gaussian, which keeps the weights of far pairs bounded
	place := (float64(part) + 0.5) / cellParts
	below := func(step int) float64 { return math.Erf((float64(step)-place)*cellWidth/spread/math.Sqrt2) / 2 }
	rest := odds.step[:]
	for step := -farthestStep; step <= farthestStep; step++ {
		if step == 0 {
			continue
		}
		count := max(1, int(math.Round(float64(len(odds.step))*(below(step+1)-below(step)))))
		for i := range count {
			rest[i] = int8(step)
		}
		rest = rest[count:]
	}
	for _, step := range odds.step {
		odds.chance[step+farthestStep] += 1 / float64(len(odds.step))
	}
	return odds
}

func (g *cellGrid) draw(threads int) *pairSample {
	if len(g.members) == 0 {
		return &pairSample{}
	}
	// A trial says what a draw is worth. It is then dropped, since a sample that chose its own size would be biased.
	const trialDraws = 1 << 11
	trial, _ := g.drawPairs(0, trialDraws, trialDraws, -1)
	size, squares := weightSums(trial)
	draws := float64(mostDraws)
	if squares > 0 && squares <= math.MaxFloat64 {
		draws = min(draws, effectivePairs*trialDraws*(squares/size/size))
	}
	s := &pairSample{jobs: make([][]sampledPair, int(draws)/drawsPerJob+1)}
	s.draws = len(s.jobs) * drawsPerJob
	sums := make([]drawSums, len(s.jobs))
	parallel.For(threads, len(s.jobs), func(_, job int) {
		s.jobs[job], sums[job] = g.drawPairs(job*drawsPerJob, (job+1)*drawsPerJob, s.draws, job)
	})
	found := 0
	for job, pairs := range s.jobs {
		size, _ = weightSums(pairs)
		s.weight, s.moment = s.weight+size, s.moment+sums[job].moment
		s.meanSquare, found = s.meanSquare+sums[job].squaredCeilings, found+sums[job].found
	}
	s.meanSquare /= float64(max(found, 1))
	return s
}

func weightSums(pairs []sampledPair) (size, squares float64) {
	for _, pair := range pairs {
		size, squares = size+math.Abs(pair.weight), squares+pair.weight*pair.weight
	}
	return size, squares
}

// drawSums sums over the draws that found a pair.
type drawSums struct {
	found                   int
	moment, squaredCeilings float64
}

// drawPairs makes the draws from..to-1 of so many, from a stream of random numbers. Each starts in its own share of the mass.
func (g *cellGrid) drawPairs(from, to, draws, stream int) (pairs []sampledPair, sums drawSums) {
	random, members := rand.NewPCG(keys.Stride(stream), keys.Stride(int(g.term.Seed))), int32(len(g.members))
	stratum, perDraw := g.mass(0, members)/float64(draws), 1/float64(draws)
	pairs = make([]sampledPair, 0, to-from)
	var batch [drawsPerBatch]pairDraw
	for first := from; first < to; first += len(batch) {
		for i := range batch {
			bits := random.Uint64()
			member := g.memberAt(0, members, (float64(first+i)+shareOf(uint32(bits>>32)))*perDraw)
			batch[i].first, batch[i].masses, batch[i].choice = g.members[member], g.mass(member, member+1), uint32(bits)
			g.step(&batch[i], random.Uint64())
		}
		pairs = g.appendPairs(pairs, &sums, batch[:], stratum)
	}
	return pairs, sums
}

// shareOf takes random bits to a number from 0 up to 1.
func shareOf(bits uint32) float64 { return float64(bits) / (1 << 32) }

// pairDraw is a draw in progress.
type pairDraw struct {
	first, second cellMember
	steps         [mostGridAxes]int8
	choice        uint32  // random bits, for the choice within the cell
	key           uint64  // of the cell that the steps reach
	chance        float64 // of the steps
	masses        float64 // the product of those of the points
	squared       float64 // the distance of the two points
}

// step takes a draw from its first point to a cell, given random bits.
func (g *cellGrid) step(d *pairDraw, bits uint64) {
	key, chance, parts := g.cells.Keys[d.first.cell], 1.0, d.first.parts
	for k := range g.axes {
		odds := &g.odds[parts%cellParts]
		step := odds.step[uint8(bits)]
		d.steps[k], key, chance = step, key+uint64(step)*g.axes[k].stride, chance*odds.chance[farthestStep+step]
		parts, bits = parts/cellParts, bits>>8
	}
	d.key, d.chance = key, chance
}

// appendPairs ends some draws. Each stage has a short loop of its own, in which the misses of the cache overlap.
func (g *cellGrid) appendPairs(pairs []sampledPair, sums *drawSums, batch []pairDraw, stratum float64) []sampledPair {
	massOf := func(cell int32) float64 { return g.mass(g.starts[cell], g.starts[cell+1]) }
	found := make([]*pairDraw, 0, drawsPerBatch)
	for i := range batch {
		batch[i].second.cell = g.cells.Find(batch[i].key)
		if batch[i].second.cell >= 0 {
			found = append(found, &batch[i])
		}
	}
	for _, d := range found {
		member := g.memberAt(g.starts[d.second.cell], g.starts[d.second.cell+1], shareOf(d.choice))
		d.second, d.masses = g.members[member], d.masses*g.mass(member, member+1)
	}
	for _, d := range found {
		d.squared = g.term.squaredDistance(int(d.first.point), int(d.second.point))
	}
	for _, d := range found {
		back, parts := 1.0, d.second.parts
		for k := range g.axes {
			back, parts = back*g.odds[parts%cellParts].chance[farthestStep-d.steps[k]], parts/cellParts
		}
		here, there := massOf(d.first.cell), massOf(d.second.cell)
		pair := sampledPair{i: min(d.first.point, d.second.point), j: max(d.first.point, d.second.point)}
		// A draw goes from the first point to the second with the chance masses · d.chance / there, over all the mass.
		rarity := stratum * here * there / (d.masses * (d.chance*here + back*there))
		pair.weight = g.term.timesFactors(gaussian(d.squared), int(pair.i), int(pair.j)) * rarity
		ceiling := pair.weight
		if len(g.axes) < g.term.Axes {
			ceiling = g.term.timesFactors(gaussian(g.squaredDistance(pair.i, pair.j)), int(pair.i), int(pair.j)) * rarity
		}
		if pair.i == pair.j || ceiling == 0 {
			continue
		}
		sums.found, sums.squaredCeilings = sums.found+1, sums.squaredCeilings+ceiling*ceiling
		if pair.weight != 0 {
			pairs = append(pairs, pair)
			sums.moment += math.Abs(pair.weight) * d.squared
		}
	}
	return pairs
}

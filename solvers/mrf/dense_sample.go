package mrf

// The energy of a large dense term is estimated by importance sampling, from one sample of pairs that serves every labeling.
//
// The points are sorted into the cells of a grid over the features. A draw takes a point, steps to a cell nearby with about
// the Gaussian's odds, and takes a point of that cell, if it has any. The pair's weight is divided by the chance of drawing
// it from either end: the balance heuristic of Veach and Guibas, "Optimally Combining Sampling Techniques".
//
// Invariant: the sample does not depend on the labels, and can hold any pair whose Gaussian is above 1e-13. So the estimate
// has no bias beyond rounding. Cost: linear in the points to draw, and in the sample to score.

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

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
	// meanSquare is that of the pairs' weights.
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

func (s *pairSample) score(table *Table, labels []int32) (energy, magnitude, variance float64) {
	var squares float64
	for _, pairs := range s.jobs {
		sum, size, square := scorePairs(pairs, table, labels)
		energy, magnitude, squares = energy+sum, magnitude+size, squares+square
	}
	// Costs that are so rare that no draw has met one still count, as if one had.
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

// cellGrid holds the points that have a factor other than zero, by cell.
type cellGrid struct {
	term    *DenseTerm
	axes    []gridAxis
	cells   keys.Index
	starts  []int32 // of each cell's members
	members []cellMember
	odds    [cellParts]stepOdds
}

type gridAxis struct {
	feature   int
	low, high float64
	stride    uint64
}

type cellMember struct {
	point, cell int32
	parts       uint16 // which part of its cell it lies in: a digit for each axis, the first one lowest
}

func newCellGrid(t *DenseTerm) *cellGrid {
	g := &cellGrid{term: t, axes: gridAxes(t)}
	for part := range g.odds {
		g.odds[part] = newStepOdds(part)
	}
	kept, cell := make([]cellMember, 0, t.Points), int32(0)
	for i := range t.Points {
		if left, right := t.Factors(i); left == 0 && right == 0 {
			continue
		}
		key, parts := g.locate(i)
		if len(kept) == 0 || key != g.cells.Keys[cell] { // neighbours in a picture mostly share a cell
			cell = g.cells.Add(key)
		}
		kept = append(kept, cellMember{int32(i), cell, parts})
	}
	g.starts, g.members = make([]int32, len(g.cells.Keys)+1), make([]cellMember, len(kept))
	for _, member := range kept {
		g.starts[member.cell+1]++
	}
	for cell := range g.cells.Keys {
		g.starts[cell+1] += g.starts[cell]
	}
	next := slices.Clone(g.starts)
	for _, member := range kept {
		g.members[next[member.cell]] = member
		next[member.cell]++
	}
	return g
}

// gridAxes chooses the features along which the points spread over more than a cell, the widest first. It goes by a few
// of the points, since any choice is valid.
func gridAxes(t *DenseTerm) []gridAxis {
	const looks = 1 << 10
	axes := make([]gridAxis, t.Axes)
	for k := range axes {
		axis := gridAxis{feature: k, low: math.Inf(1), high: math.Inf(-1), stride: keys.Stride(k)}
		for look := range min(looks, t.Points) {
			x := t.Features[int(keys.Stride(look)>>1%uint64(t.Points))*t.Axes+k]
			axis.low, axis.high = min(axis.low, x), max(axis.high, x)
		}
		axes[k] = axis
	}
	axes = slices.DeleteFunc(axes, func(a gridAxis) bool { return a.high-a.low <= cellWidth })
	slices.SortStableFunc(axes, func(a, b gridAxis) int { return cmp.Compare(b.high-b.low, a.high-a.low) })
	return axes[:min(len(axes), mostGridAxes)]
}

func (g *cellGrid) locate(point int) (key uint64, parts uint16) {
	features := g.term.Features[point*g.term.Axes:]
	for k := len(g.axes) - 1; k >= 0; k-- {
		axis := &g.axes[k]
		place := int64(math.Floor((features[axis.feature] - axis.low) * (cellParts / cellWidth)))
		part := place & (cellParts - 1)
		key, parts = key+uint64((place-part)/cellParts)*axis.stride, parts*cellParts+uint16(part)
	}
	return key, parts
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
	moments := make([]float64, len(s.jobs))
	parallel.For(threads, len(s.jobs), func(_, job int) {
		s.jobs[job], moments[job] = g.drawPairs(job*drawsPerJob, (job+1)*drawsPerJob, s.draws, job)
	})
	found := 0
	for job, pairs := range s.jobs {
		size, squares = weightSums(pairs)
		s.weight, s.moment, s.meanSquare, found = s.weight+size, s.moment+moments[job], s.meanSquare+squares, found+len(pairs)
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

// drawPairs makes the draws from..to-1 of so many, from a stream of random numbers. Each starts in its own share of the members.
func (g *cellGrid) drawPairs(from, to, draws, stream int) (pairs []sampledPair, moment float64) {
	random, stratum := rand.NewPCG(keys.Stride(stream), keys.Stride(int(g.term.Seed))), float64(len(g.members))/float64(draws)
	pairs = make([]sampledPair, 0, to-from)
	var batch [drawsPerBatch]pairDraw
	for first := from; first < to; first += len(batch) {
		for i := range batch {
			bits := random.Uint64()
			member := min(int((float64(first+i)+float64(bits>>32)/(1<<32))*stratum), len(g.members)-1)
			batch[i].first, batch[i].choice = g.members[member], uint32(bits)
			g.step(&batch[i], random.Uint64())
		}
		pairs = g.appendPairs(pairs, &moment, batch[:], stratum)
	}
	return pairs, moment
}

// pairDraw is a draw in progress.
type pairDraw struct {
	first, second cellMember
	steps         [mostGridAxes]int8
	choice        uint32  // random bits, for the choice within the cell
	key           uint64  // of the cell that the steps reach
	chance        float64 // of the steps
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
func (g *cellGrid) appendPairs(pairs []sampledPair, moment *float64, batch []pairDraw, stratum float64) []sampledPair {
	size := func(cell int32) int32 { return g.starts[cell+1] - g.starts[cell] }
	found := make([]*pairDraw, 0, drawsPerBatch)
	for i := range batch {
		batch[i].second.cell = g.cells.Find(batch[i].key)
		if batch[i].second.cell >= 0 {
			found = append(found, &batch[i])
		}
	}
	for _, d := range found {
		d.second = g.members[g.starts[d.second.cell]+int32(uint64(d.choice)*uint64(size(d.second.cell))>>32)]
	}
	for _, d := range found {
		d.squared = g.term.squaredDistance(int(d.first.point), int(d.second.point))
	}
	for _, d := range found {
		back, parts := 1.0, d.second.parts
		for k := range g.axes {
			back, parts = back*g.odds[parts%cellParts].chance[farthestStep-d.steps[k]], parts/cellParts
		}
		here, there := float64(size(d.first.cell)), float64(size(d.second.cell))
		pair := sampledPair{i: min(d.first.point, d.second.point), j: max(d.first.point, d.second.point)}
		pair.weight = g.term.timesFactors(gaussian(d.squared), int(pair.i), int(pair.j)) * (stratum * here * there / (d.chance*here + back*there))
		if pair.i != pair.j && pair.weight != 0 {
			pairs = append(pairs, pair)
			*moment += math.Abs(pair.weight) * d.squared
		}
	}
	return pairs
}

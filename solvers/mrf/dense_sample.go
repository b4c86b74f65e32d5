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
	// fewestDraws gives an error of about one percent of the term.
	fewestDraws = 1 << 17
	drawsPerJob = 1 << 13
)

// pairSample is the draws that found a pair.
type pairSample struct {
	jobs  [][]sampledPair
	draws int
}

type sampledPair struct {
	i, j   int32
	weight float64 // the pair's, over how often it is expected in the sample
}

func (t *DenseTerm) sampled(threads int) *pairSample {
	t.sample.once.Do(func() { t.sample.pairSample = newCellGrid(t, threads).draw(threads) })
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

func (s *pairSample) score(table *Table, labels []int32) (energy, magnitude, variance float64) {
	var squares, squaredWeights, found float64
	for _, pairs := range s.jobs {
		for _, pair := range pairs {
			cost := pair.weight * table.At(labels[pair.i], labels[pair.j])
			energy, magnitude = energy+cost, magnitude+math.Abs(cost)
			squares, squaredWeights = squares+cost*cost, squaredWeights+pair.weight*pair.weight
		}
		found += float64(len(pairs))
	}
	// Costs that are so rare that no draw has met one still count, as if one had.
	largest := largestFinite(table.Costs())
	unseen := largest * largest * squaredWeights / max(found, 1)
	variance = max(squares-energy*energy/float64(max(s.draws, 1)), 0) + unseen
	return energy, magnitude, max(variance, math.SmallestNonzeroFloat64)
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

func newCellGrid(t *DenseTerm, threads int) *cellGrid {
	g := &cellGrid{term: t, axes: gridAxes(t)}
	for part := range g.odds {
		g.odds[part] = newStepOdds(part)
	}
	cellKeys, found := make([]uint64, t.Points), make([]cellMember, t.Points)
	parallel.Spans(threads, t.Points, sliceSize/4, func(from, to int) {
		for i := from; i < to; i++ {
			cellKeys[i], found[i].parts = g.locate(i)
		}
	})
	kept := found[:0]
	for i, key := range cellKeys {
		if left, right := t.Factors(i); left == 0 && right == 0 {
			continue
		}
		kept = append(kept, cellMember{int32(i), g.cells.Add(key), found[i].parts})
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
	const pointsPerDraw = 4 // in a large term, so that the sample takes a fixed small share of the work
	s := &pairSample{jobs: make([][]sampledPair, max(fewestDraws, len(g.members)/pointsPerDraw)/drawsPerJob)}
	s.draws = len(s.jobs) * drawsPerJob
	stratum := float64(len(g.members)) / float64(s.draws)
	parallel.For(threads, len(s.jobs), func(_, job int) {
		random, pairs := rand.NewPCG(keys.Stride(job), keys.Stride(int(g.term.Seed))), make([]sampledPair, 0, drawsPerJob)
		for draw := job * drawsPerJob; draw < (job+1)*drawsPerJob; draw++ {
			bits := random.Uint64()
			first := min(int((float64(draw)+float64(bits>>32)/(1<<32))*stratum), len(g.members)-1)
			if pair := g.pairFrom(g.members[first], random.Uint64(), uint32(bits)); pair.weight != 0 {
				pair.weight *= stratum
				pairs = append(pairs, pair)
			}
		}
		s.jobs[job] = pairs
	})
	return s
}

// pairFrom draws a partner for a point, given random bits for the steps and for the choice within the cell.
// The weight is 0 if there is none.
func (g *cellGrid) pairFrom(first cellMember, stepBits uint64, choice uint32) sampledPair {
	var steps [mostGridAxes]int8
	key, forth, parts := g.cells.Keys[first.cell], 1.0, first.parts
	for k := range g.axes {
		odds := &g.odds[parts%cellParts]
		steps[k] = odds.step[uint8(stepBits)]
		key, forth = key+uint64(steps[k])*g.axes[k].stride, forth*odds.chance[farthestStep+steps[k]]
		parts, stepBits = parts/cellParts, stepBits>>8
	}
	cell := g.cells.Find(key)
	if cell < 0 {
		return sampledPair{}
	}
	size := func(cell int32) int32 { return g.starts[cell+1] - g.starts[cell] }
	second := g.members[g.starts[cell]+int32(uint64(choice)*uint64(size(cell))>>32)]
	if second.point == first.point {
		return sampledPair{}
	}
	back, parts := 1.0, second.parts
	for k := range g.axes {
		back, parts = back*g.odds[parts%cellParts].chance[farthestStep-steps[k]], parts/cellParts
	}
	i, j := min(first.point, second.point), max(first.point, second.point)
	return sampledPair{i, j, g.term.Weight(int(i), int(j)) / (forth/float64(size(cell)) + back/float64(size(first.cell)))}
}

package mrf

import (
	"fmt"
	"math"

	"github.com/quench-mrf/quench/internal/parallel"
)

// Sum adds numbers and carries the rounding errors along (Knuth's two-sum), so that 1e18 does not swallow 1e-3.
// The zero value is 0.
type Sum struct{ total, lost float64 }

// Add adds x.
func (s *Sum) Add(x float64) { *s = s.plus(x) }

func (s Sum) plus(x float64) Sum {
	total := s.total + x
	added := total - s.total
	return Sum{total, s.lost + ((s.total - (total - added)) + (x - added))}
}

// Join adds another sum, with what its rounding has lost.
func (s *Sum) Join(other Sum) {
	s.Add(other.total)
	s.lost += other.lost
}

// Value returns the sum so far.
func (s *Sum) Value() float64 {
	if math.IsInf(s.total, 0) {
		return s.total
	}
	return s.total + s.lost
}

// Energy returns the energy of a labeling that CheckLabels accepts.
func (m *Model) Energy(labels []int32) float64 {
	energy, _ := m.Score(labels)
	return energy
}

// Score returns the energy, and the sum of the absolute costs that labels decide, which sets the scale of rounding errors.
func (m *Model) Score(labels []int32) (energy, magnitude float64) { return m.ScoreOn(1, labels) }

// ScoreOn is Score on several threads. It gives the same bits on any number.
func (m *Model) ScoreOn(threads int, labels []int32) (energy, magnitude float64) {
	total := tally{Sum: Sum{total: m.constant}}
	for _, part := range m.tallies(threads, labels) {
		total = total.merged(part)
	}
	if len(m.dense) > 0 {
		total = total.merged(m.tallyDense(threads, labels))
	}
	return total.Value(), total.magnitude
}

// Parts is the energy of a labeling by kind of term, without the constant.
type Parts struct{ Unary, Pairwise, Clique float64 }

// Parts returns the energy of a labeling by kind of term.
func (m *Model) Parts(labels []int32) Parts {
	parts := m.tallies(0, labels)
	parts[1] = parts[1].merged(m.tallyDense(0, labels))
	return Parts{parts[0].Value(), parts[1].Value(), parts[2].Value()}
}

// tally is passed by value, which keeps it in registers.
type tally struct {
	Sum
	magnitude float64
}

func (t tally) plus(cost float64) tally { return tally{t.Sum.plus(cost), t.magnitude + math.Abs(cost)} }

func (t tally) merged(other tally) tally {
	t.Join(other.Sum)
	t.magnitude += other.magnitude
	return t
}

// sliceSize is about how many terms and members one thread scores at a time.
const sliceSize = 1 << 17

// tallies sums the unary, pairwise and clique terms, in slices that the model alone fixes.
func (m *Model) tallies(threads int, labels []int32) [3]tally {
	slices := (len(m.counts) + m.NumEdges() + len(m.cliques.members)) / sliceSize
	if len(m.dense) > 0 {
		slices = max(slices, len(m.counts)/denseSliceSize)
	}
	if slices <= 1 {
		return m.tallySlice(0, 1, labels)
	}
	parts := make([][3]tally, slices)
	parallel.For(threads, slices, func(_, i int) { parts[i] = m.tallySlice(i, slices, labels) })
	total := parts[0]
	for _, part := range parts[1:] {
		for kind := range total {
			total[kind] = total[kind].merged(part[kind])
		}
	}
	return total
}

func (m *Model) tallySlice(i, slices int, labels []int32) [3]tally {
	n, edges, cliques := len(m.counts), m.edges.Len(), m.NumCliques()
	pairs := m.tallyEdges(i*edges/slices, (i+1)*edges/slices, labels)
	for _, s := range m.stencils {
		pairs = pairs.merged(s.tally(m.tables, labels, i*s.Sites()/slices, (i+1)*s.Sites()/slices))
	}
	for _, f := range m.formulas {
		pairs = pairs.merged(f.tally(labels, i*f.Slots()/slices, (i+1)*f.Slots()/slices, f.AgreeingIsFree))
	}
	return [3]tally{
		m.tallyUnaries(i*n/slices, (i+1)*n/slices, labels),
		pairs,
		m.tallyCliques(i*cliques/slices, (i+1)*cliques/slices, labels),
	}
}

func (m *Model) tallyUnaries(from, to int, labels []int32) (t tally) {
	// The costs are picked in a loop of their own, which is short enough for the misses of the cache to overlap.
	var picked [256]float64
	for ; from < to; from += len(picked) {
		costs := picked[:min(len(picked), to-from)]
		unary, starts, own := m.unary, m.unaryAt[from:][:len(costs)], labels[from:][:len(costs)]
		for i := range costs {
			costs[i] = unary[starts[i]+int(own[i])]
		}
		for _, cost := range costs {
			t = t.plus(cost)
		}
	}
	return t
}

func (m *Model) tallyEdges(from, to int, labels []int32) (t tally) {
	vs, tables, weights := m.edges.V[from:to], m.edges.Table[from:to], m.edges.Weight[from:to]
	if len(m.tables) == 1 && m.tables[0].Values != nil { // as in most images, which then take two thirds of the time
		values, cols := m.tables[0].Values, int(m.tables[0].Cols)
		for e, u := range m.edges.U[from:to] {
			t = t.plus(weights[e] * values[int(labels[u])*cols+int(labels[vs[e]])])
		}
		return t
	}
	for e, u := range m.edges.U[from:to] {
		t = t.plus(weights[e] * m.tables[tables[e]].At(labels[u], labels[vs[e]]))
	}
	return t
}

func (m *Model) tallyCliques(from, to int, labels []int32) (t tally) {
	var scratch CliqueScratch
	for c := from; c < to; c++ {
		t = t.plus(m.CliqueCost(int32(c), labels, &scratch))
	}
	return t
}

// CheckLabels reports whether labels gives every variable one of its labels.
func (m *Model) CheckLabels(labels []int32) error {
	if len(labels) != len(m.counts) {
		return fmt.Errorf("the labeling has %d labels, but the model has %d variables", len(labels), len(m.counts))
	}
	for v, label := range labels {
		if label < 0 || label >= m.counts[v] {
			return fmt.Errorf("label %d of %s is outside 0..%d", label, m.VariableName(int32(v)), m.counts[v]-1)
		}
	}
	return nil
}

// CheapestLabels returns the labeling that the unary costs alone prefer. Ties go to the first label.
func (m *Model) CheapestLabels() []int32 { return m.CheapestLabelsOn(1) }

// CheapestLabelsOn is CheapestLabels on several threads.
func (m *Model) CheapestLabelsOn(threads int) []int32 {
	labels := make([]int32, len(m.counts))
	parallel.Spans(threads, len(labels), sliceSize/4, func(from, to int) {
		for v := int32(from); v < int32(to); v++ {
			if m.HasUnary(v) {
				labels[v] = cheapest(m.Unary(v))
			}
		}
	})
	return labels
}

func cheapest(costs []float64) (best int32) {
	if len(costs) == 2 {
		if costs[1] < costs[0] { // alone, this compiles without a branch
			best = 1
		}
		return best
	}
	least := costs[0]
	for label, cost := range costs {
		if cost < least {
			best, least = int32(label), cost
		}
	}
	return best
}

// Package packing finds independent sets, cliques and auctions in a model, and has the move that suits them.
//
// In a packing, each variable has a neutral label, which costs nothing on its edges. Its cheaper labels are items, and
// edges only keep pairs of items apart. Single moves must give an item up before they can try another. A push takes an
// item and evicts those in its way, so it pays only the difference (Zhou, Hao and Goëffon, "PUSH: A generalized operator
// for the maximum vertex weight clique problem").
//
// Invariant: the chosen items never conflict. Judging a push takes constant time, and making it the rivals of its items.
package packing

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// mostRivals limits the lists of a packing, for each of the model's variables and edges.
const mostRivals = 64

// gainRounding is the share of a sum of gains that counts as rounding.
const gainRounding = 1e-12

// Problem is a model as items and their rivals.
type Problem struct {
	neutral []int32 // for each variable, its label when none of its items is chosen
	first   []int32 // for each variable, where its items start
	items   []item
	start   []int32 // for each item, where its rivals start
	rivals  []int32
}

type item struct {
	variable, label int32
	gain            float64 // over the neutral label
}

// Shared returns the packing that the searches of a solve share, or nil if the model is none.
func Shared(setup search.Setup) *Problem {
	return search.Shared(setup, func() *Problem { return Of(setup.Model) })
}

// Len returns the number of items.
func (p *Problem) Len() int { return len(p.items) }

// Size returns the number of items and rivals, which is what a pass over the packing costs.
func (p *Problem) Size() int64 { return int64(len(p.items) + len(p.rivals)) }

// Of returns nil if the model is no packing. For most models, the first table tells that.
func Of(m *mrf.Model) *Problem {
	if m.NumCliques() > 0 || m.NumEdges() == 0 {
		return nil
	}
	p := &Problem{neutral: neutralLabels(m)}
	if p.neutral == nil {
		return nil
	}
	pairs := 0
	for v, neutral := range p.neutral {
		costs, from := m.Unary(int32(v)), len(p.items)
		for label, cost := range costs {
			if cost < costs[neutral] {
				p.items = append(p.items, item{int32(v), int32(label), costs[neutral] - cost})
			}
		}
		p.first = append(p.first, int32(from))
		pairs += (len(p.items) - from) * (len(p.items) - from)
	}
	p.first = append(p.first, int32(len(p.items)))
	edges := m.Edges()
	for e, u := range edges.U {
		pairs += len(p.itemsOf(u)) * len(p.itemsOf(edges.V[e]))
	}
	hasRoom := pairs <= min(mostRivals*int(search.Terms(m)), math.MaxInt32/2)
	if len(p.items) == 0 || !hasRoom || p.roundsCostsAway(m) || !p.listRivals(m) {
		return nil
	}
	return p
}

// roundsCostsAway reports whether sums of gains would overflow, or hide the costs of more than a few items. That happens
// where neutral labels have a huge penalty, which the searches of package local shrink first.
func (p *Problem) roundsCostsAway(m *mrf.Model) bool {
	const huge, leastShare, few = 1e200, 100 * gainRounding, 0.01
	total, hidden := 0.0, 0
	for _, it := range p.items {
		total += it.gain
	}
	for _, it := range p.items {
		cost := math.Abs(m.Unary(it.variable)[it.label])
		if it.gain < leastShare*total || cost != 0 && cost < leastShare*total {
			hidden++
		}
	}
	return total > huge || float64(hidden) > few*float64(len(p.items))
}

func (p *Problem) itemsOf(v int32) []item { return p.items[p.first[v]:p.first[v+1]] }

// neutralLabels returns each variable's cheapest label that costs nothing on its edges, or nil if some variable has none.
func neutralLabels(m *mrf.Model) []int32 {
	const mostLabels = 64 // a set of labels is one word
	if m.MaxLabels() > mostLabels {
		return nil
	}
	costly := make([][2]uint64, len(m.Tables())) // the rows and the columns that are not all zero
	for i := range costly {
		t := &m.Tables()[i]
		for a := range t.Rows {
			for b := range t.Cols {
				if t.At(a, b) != 0 {
					costly[i][0] |= 1 << a
					costly[i][1] |= 1 << b
				}
			}
		}
		hasNoFreeLabel := costly[i][0] == 1<<t.Rows-1 || costly[i][1] == 1<<t.Cols-1
		if hasNoFreeLabel || slices.Min(t.Costs()) < 0 {
			return nil
		}
	}
	edges, taken := m.Edges(), make([]uint64, m.NumVariables())
	for e, table := range edges.Table {
		if edges.Weight[e] < 0 {
			return nil
		}
		taken[edges.U[e]] |= costly[table][0]
		taken[edges.V[e]] |= costly[table][1]
	}
	neutral := make([]int32, len(taken))
	for v := range neutral {
		least := math.Inf(1)
		for label, cost := range m.Unary(int32(v)) {
			if taken[v]>>label&1 == 0 && cost < least {
				neutral[v], least = int32(label), cost
			}
		}
		if math.IsInf(least, 1) {
			return nil
		}
	}
	return neutral
}

// eachConflict visits the pairs of items that exclude each other. A finite cost does that too, if giving up one of the
// two is no worse than paying it. It reports whether there are no other costs.
func (p *Problem) eachConflict(m *mrf.Model, visit func(i, j int32)) bool {
	edges := m.Edges()
	for e, u := range edges.U {
		v := edges.V[e]
		for i, one := range p.itemsOf(u) {
			for j, other := range p.itemsOf(v) {
				switch cost := m.EdgeCost(int32(e), one.label, other.label); {
				case cost >= min(one.gain, other.gain):
					visit(p.first[u]+int32(i), p.first[v]+int32(j))
				case cost != 0:
					return false
				}
			}
		}
	}
	for i, one := range p.items {
		for j := p.first[one.variable]; j < int32(i); j++ {
			visit(int32(i), j)
		}
	}
	return true
}

func (p *Problem) listRivals(m *mrf.Model) bool {
	n := len(p.items)
	ends := make([]int32, n+2)
	if !p.eachConflict(m, func(i, j int32) { ends[i+2]++; ends[j+2]++ }) {
		return false
	}
	for i := range n {
		ends[i+2] += ends[i+1]
	}
	listed := make([]int32, ends[n+1])
	p.eachConflict(m, func(i, j int32) {
		listed[ends[i+1]], listed[ends[j+1]] = j, i
		ends[i+1]++
		ends[j+1]++
	})
	// Several edges may part the same two items.
	p.start, p.rivals = append(make([]int32, 0, n+1), 0), listed[:0]
	for i := range n {
		row := listed[ends[i]:ends[i+1]]
		slices.Sort(row)
		p.rivals = append(p.rivals, slices.Compact(row)...)
		p.start = append(p.start, int32(len(p.rivals)))
	}
	return true
}

func (p *Problem) rivalsOf(i int32) []int32 { return p.rivals[p.start[i]:p.start[i+1]] }

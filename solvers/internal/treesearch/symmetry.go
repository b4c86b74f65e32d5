package treesearch

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// labelsAreAlike reports whether renaming the labels changes no energy, as in colouring, clustering and max-cut.
func labelsAreAlike(m *mrf.Model) bool {
	for v, count := range m.LabelCounts() {
		if costs := m.Unary(int32(v)); int(count) != m.MaxLabels() || slices.Min(costs) != slices.Max(costs) {
			return false
		}
	}
	for c := range int32(m.NumCliques()) {
		if !countsAlike(m, m.Clique(c)) {
			return false
		}
	}
	return !slices.ContainsFunc(m.Edges().Table, func(t int32) bool { return m.Tables()[t].Kind != mrf.Potts })
}

// countsAlike reports whether a clique pays the same tabulated curve for the count of each label.
func countsAlike(m *mrf.Model, c mrf.Clique) bool {
	curves := m.Potentials()[c.Potential].Curves
	return c.Maps == nil && c.Offsets == nil && len(curves) >= m.MaxLabels() && !slices.ContainsFunc(curves, func(curve mrf.Curve) bool {
		return curve.Func != nil || curve.Scale != curves[0].Scale || !slices.Equal(curve.Values, curves[0].Values)
	})
}

// orderLabels lets the i-th of some variables take only the first i labels. It picks variables that are joined to each
// other, so that in a colouring a clique is left with no choice.
func orderLabels(m *mrf.Model) (order cube) {
	adjacency, ties := m.Adjacency(), make([]int, m.NumVariables())
	for allowed := 1; allowed < m.MaxLabels() && allowed <= len(ties); allowed++ {
		best := int32(0)
		for v := range int32(len(ties)) {
			if ties[v] > ties[best] || ties[v] == ties[best] && len(adjacency.Of(v)) > len(adjacency.Of(best)) {
				best = v
			}
		}
		order = append(order, decision{v: best, high: int32(allowed - 1), within: true})
		for _, arc := range adjacency.Of(best) {
			ties[arc.To]++
		}
		ties[best] = math.MinInt / 2
	}
	return order
}

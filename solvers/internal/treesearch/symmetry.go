package treesearch

import (
	"math"

	"github.com/quench-mrf/quench/solvers/mrf"
)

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

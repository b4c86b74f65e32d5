package alternatives

// Dead-end elimination with a window (Goldstein, "Efficient rotamer elimination applied to protein side-chains and related
// spin glasses"). If swapping a label for a rival gains some amount whatever the neighbours do, no labeling with that label
// is within that amount of the optimum. That bounds labels well where the relaxation has a gap, as in side-chain packing.
//
// Cost: a pass over each edge's table for each rival.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// mostRivals is how many labels each is compared with: the best labeling's, and those that cost least beside it.
const mostRivals = 4

// dominanceBounds takes a good labeling, and a bound on the model. It gives nothing where the tables are too large for the round.
func (q *query) dominanceBounds(m *mrf.Model, labels []int32, floor float64) bounds {
	const entriesPerSweep = 1 << 20
	entries := mrf.SizeOf(m).EdgeEntries
	if math.IsInf(floor, 0) || entries == 0 || entries > entriesPerSweep*q.effort.sweeps {
		return bounds{}
	}
	labels = slices.Clone(labels) // Conditional writes to them
	return q.boundsFrom(func(meter *search.Meter) bounds {
		values := make([]float64, 0, mrf.SizeOf(m).Labels)
		for v, count := range m.LabelCounts() {
			values = append(values, slices.Repeat([]float64{floor}, int(count))...)
			if len(m.Incidence().Of(int32(v))) > 0 {
				continue // a clique may gain any amount back
			}
			own, costs := values[len(values)-int(count):], m.Conditional(labels, int32(v))
			for range min(mostRivals, count) {
				rival := slices.Index(costs, slices.Min(costs))
				for label, gain := range leastGains(m, int32(v), int32(rival), meter) {
					if gain > 0 { // and no NaN
						own[label] = max(own[label], floor+gain)
					}
				}
				costs[rival] = math.Inf(1)
			}
		}
		return bounds{values: values}
	})
}

// leastGains returns, for each label of v, the least that swapping it for the rival gains, less the rounding of that sum.
func leastGains(m *mrf.Model, v, rival int32, meter *search.Meter) []float64 {
	const rounding = 1e-15
	difference := func(own, rivals float64) float64 {
		if math.IsInf(own, 1) {
			return own // no labeling has this, so it limits nothing
		}
		return own - rivals - rounding*math.Abs(own-rivals)
	}
	unary, edges := m.Unary(v), m.Edges()
	gains := make([]float64, len(unary))
	for label, cost := range unary {
		gains[label] = difference(cost, unary[rival])
	}
	for _, arc := range m.Adjacency().Of(v) {
		table, weight := &m.Tables()[edges.Table[arc.Edge()]], edges.Weight[arc.Edge()]
		cost := func(own, other int32) float64 {
			if arc.FromV() {
				own, other = other, own
			}
			return weight * table.At(own, other)
		}
		others := m.LabelCounts()[arc.To]
		for label := range int32(len(gains)) {
			least := math.Inf(1)
			for other := range others {
				least = min(least, difference(cost(label, other), cost(rival, other)))
			}
			gains[label] += least
		}
		meter.Spend(5 * len(gains) * int(others))
	}
	return gains
}

package binary

import (
	"math"

	"github.com/quench-mrf/quench/solvers/mrf"
)

func largestSize(costs ...float64) (size float64) {
	for _, cost := range costs {
		if cost <= math.MaxFloat64 {
			size = max(size, math.Abs(cost))
		}
	}
	return size
}

// TableSizes returns the largest absolute finite cost of each table.
func TableSizes(m *mrf.Model) []float64 {
	sizes := make([]float64, len(m.Tables()))
	for i, t := range m.Tables() {
		sizes[i] = max(largestSize(t.Values...), largestSize(t.Same, t.Apart))
	}
	return sizes
}

// Ceiling returns a number above the summed absolute costs of any labeling's finite unary and pairwise terms.
func Ceiling(m *mrf.Model) float64 {
	total := 0.0
	for v := range int32(m.NumVariables()) {
		total += largestSize(m.Unary(v)...)
	}
	edges, sizes := m.Edges(), TableSizes(m)
	for e, table := range edges.Table {
		total += math.Abs(edges.Weight[e]) * sizes[table]
	}
	if total == 0 {
		return 1
	}
	return 2 * total
}

// Penalty is a finite cost that stands in for +Inf, so that a cut can leave an infeasible labeling one violation
// at a time. It outweighs all the finite unary and pairwise costs of its model together.
type Penalty float64

// PenaltyOf returns the model's Penalty, which is +Inf if the model forbids nothing.
func PenaltyOf(m *mrf.Model) Penalty {
	if !m.HasInf() {
		return Penalty(math.Inf(1))
	}
	return Penalty(min(4*Ceiling(m), 1e290))
}

// Soften returns a finite cost as it is, and the penalty for +Inf.
func (p Penalty) Soften(cost float64) float64 {
	if cost > math.MaxFloat64 {
		return float64(p)
	}
	return cost
}

package binary

import (
	"cmp"
	"math"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// Ceiling returns a number above the summed absolute costs of any labeling's finite terms.
func Ceiling(m *mrf.Model) float64 { return cmp.Or(2*m.Ceiling(), 1) }

// Penalty is a finite cost that stands in for +Inf, so that a cut can leave an infeasible labeling one violation
// at a time. It outweighs all the finite costs of its model together, as far as samples show those of formulas.
type Penalty float64

// PenaltyOf returns the model's Penalty, which is +Inf if the model forbids nothing.
func PenaltyOf(m *mrf.Model) Penalty {
	if !m.HasInf() {
		return Penalty(math.Inf(1))
	}
	ceiling := Ceiling(m.Stored())
	for _, f := range m.Formulas() {
		ceiling += 2 * float64(f.NumEdges()) * f.SampledMagnitude()
	}
	return Penalty(min(4*ceiling, 1e290))
}

// Soften returns a finite cost as it is, and the penalty for +Inf.
func (p Penalty) Soften(cost float64) float64 {
	if cost > math.MaxFloat64 {
		return float64(p)
	}
	return cost
}

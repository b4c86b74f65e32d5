package anneal

import (
	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/internal/spin"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Footprint implements mrf.Estimator.
func (Solver) Footprint(m *mrf.Model) mrf.Footprint {
	if NeedsMatrix(m) {
		return mrf.Fixed(2 * m.NumVariables() * m.NumVariables())
	}
	if spin.Fits(m) {
		return spin.Footprint(m)
	}
	return local.Footprint(m, true)
}

package tabu

import (
	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Footprint implements mrf.Estimator.
func (Solver) Footprint(m *mrf.Model) mrf.Footprint { return local.Footprint(m, true) }

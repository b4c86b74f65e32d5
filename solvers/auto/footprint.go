package auto

import (
	"github.com/quench-mrf/quench/solvers/anneal"
	"github.com/quench-mrf/quench/solvers/expand"
	"github.com/quench-mrf/quench/solvers/hybrid"
	"github.com/quench-mrf/quench/solvers/icm"
	"github.com/quench-mrf/quench/solvers/lns"
	"github.com/quench-mrf/quench/solvers/maxflow"
	"github.com/quench-mrf/quench/solvers/mrf"
	"github.com/quench-mrf/quench/solvers/trws"
	"github.com/quench-mrf/quench/solvers/vcycle"
)

// Footprint implements mrf.Estimator. It counts the searches that run on most models, as far as they fit.
func (Solver) Footprint(m *mrf.Model) mrf.Footprint {
	if m.IsBinary() && m.CheckSubmodular() == nil {
		if m.NumCliques() == 0 {
			return maxflow.Solver{}.Footprint(m)
		}
		return hybrid.Solver{}.Footprint(m)
	}
	footprint := icm.Solver{}.Footprint(m)
	for _, solver := range []mrf.Estimator{trws.Solver{}, vcycle.Solver{}, vcycle.Solver{}, anneal.Solver{}, expand.Solver{}, lns.Solver{}} {
		if peak := footprint.Peak + solver.Footprint(m).Peak; mrf.Affords(m, peak) {
			footprint.Peak = peak
		}
	}
	return footprint
}

package auto

import (
	"context"

	"github.com/quench-mrf/quench/solvers/exact"
	"github.com/quench-mrf/quench/solvers/icm"
	"github.com/quench-mrf/quench/solvers/internal/portfolio"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/lns"
	"github.com/quench-mrf/quench/solvers/maxflow"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Footprint implements mrf.Estimator. It is that of the least search, since the portfolio takes only what fits.
func (Solver) Footprint(m *mrf.Model) mrf.Footprint {
	if len(m.DenseTerms()) > 0 {
		return denseFootprint(m)
	}
	if m.Formulas() != nil {
		return formulaFootprint(m)
	}
	if cutter := (maxflow.Solver{}); len(m.Stencils()) > 0 && cutter.Accepts(m) == nil {
		return cutter.Footprint(m) // which on a grid is less than any search needs
	}
	return icm.Solver{}.Footprint(m)
}

// PeakBytes estimates the most memory that a long solve takes beside the model, with the default number of workers.
// Unlike Footprint, it makes the solver's choice of searches, which takes a few passes over the model.
func PeakBytes(m *mrf.Model) int {
	if len(m.DenseTerms()) > 0 {
		return denseFootprint(m).Peak
	}
	if m.Formulas() != nil {
		return formulaFootprint(m).Peak
	}
	if wantsNarrowing(m) {
		if n := m.Narrow(context.Background(), 0); n != nil {
			return n.Narrow.Bytes() + PeakBytes(n.Narrow)
		}
	}
	if cutter := exactCutter(m); cutter != nil {
		return mrf.FootprintOf(cutter, m).Peak
	}
	if plan := orderedPlan(m, 0); plan != nil {
		return plan.Footprint().Peak
	}
	t := newTraits(search.NewSetup(m, 0, 1), mrf.DefaultWorkers, structureOf(m))
	p := portfolio.New(t.Setup, t.workers, candidates(t)...)
	defer p.Close()
	peak := max(int(p.Bytes()), Solver{}.Footprint(m).Peak)
	if t.small && t.entries > 0 { // a proof has much of the work, so its elimination grows to its limit
		peak += exact.Solver{}.Footprint(m).Peak - lns.Solver{}.Footprint(m).Peak
	}
	return peak
}

// Package icm is iterated conditional modes: Besag, "On the Statistical Analysis of Dirty Pictures".
//
// Each variable in turn takes its cheapest label while the others stay. A step is one pass over the variables near which
// something has changed. Invariant: the energy never rises, and at the end no single change lowers it.
package icm

import (
	"context"
	"math"

	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// maxInfeasiblePasses ends a descent that finds nothing finite, where the energy cannot show progress.
const maxInfeasiblePasses = 100

// Solver takes any model.
type Solver struct{}

// Name returns "icm".
func (Solver) Name() string { return "icm" }

// Accepts returns nil.
func (Solver) Accepts(*mrf.Model) error { return nil }

// Footprint implements mrf.Estimator.
func (Solver) Footprint(m *mrf.Model) mrf.Footprint { return local.Footprint(m, false) }

// Solve descends from the start to a local minimum.
func (solver Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	run, err := search.Begin(ctx, solver, m, settings)
	if err != nil {
		return nil, err
	}
	var (
		problem local.Problem
		state   local.State
	)
	problem.ResetExact(m)
	state.Reset(&problem, run.Best())
	for pass := 0; run.Continues(); pass++ {
		if moves, _ := state.Pass(run.Context()); moves == 0 {
			break
		}
		improved := run.Step(state.Labels(), search.NoBound())
		seeksFeasible := math.IsInf(run.Energy(), 1) && pass < maxInfeasiblePasses
		if !improved && !seeksFeasible {
			break
		}
	}
	return run.Result(), nil
}

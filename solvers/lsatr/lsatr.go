// Package lsatr minimises binary pairwise energies by local submodular approximation with a trust region
// (Gorelick et al., "Submodularization for binary pairwise energies").
//
// Each iteration makes the terms that are not submodular linear at the current labeling, charges a price for
// each changed variable, and cuts the graph, reusing the last flow. Unlike in the paper, each connected part of
// the change is kept or undone on its own. Invariant: the energy never rises. Cost: one cut an iteration.
//
// The price falls when the true gain is at least a quarter of the promised one, and rises otherwise (region.go). The
// search ends when no price gives a gain.
package lsatr

import (
	"context"

	"github.com/quench-mrf/quench/solvers/internal/binary"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Solver is the lsatr solver.
type Solver struct {
	// Iterations limits the cuts. With 0, they go on until no price gives a gain.
	Iterations int
}

// Name implements mrf.Solver.
func (Solver) Name() string { return "lsatr" }

// Accepts implements mrf.Solver.
func (Solver) Accepts(m *mrf.Model) error { return binary.Accepts(m) }

// Footprint implements mrf.Estimator.
func (Solver) Footprint(m *mrf.Model) mrf.Footprint {
	return mrf.Fixed(mrf.SizeOf(m).Bytes(104, 120, 0))
}

// Solve implements mrf.Solver. Each iteration is a step.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	return search.Solve(ctx, s, m, settings, s.NewSearch)
}

// NewSearch returns the solver's work on a model that it accepts, round by round.
func (s Solver) NewSearch(setup search.Setup) search.Search {
	return &trustRegion{model: setup.Model, seed: setup.Seed, threads: setup.Threads, limit: s.Iterations}
}

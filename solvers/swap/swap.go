// Package swap minimises energies by alpha-beta swaps: in each move, the variables with either of two labels
// choose anew between them (Boykov, Veksler and Zabih, "Fast approximate energy minimization via graph cuts").
//
// Invariant: the energy never rises. Cost: for each pair of labels in a cycle, one cut over their variables alone.
package swap

import (
	"context"

	"github.com/quench-mrf/quench/solvers/internal/moves"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Solver is the swap solver.
type Solver struct {
	// Cycles limits the passes over the pairs of labels. With 0, they go on until no pair gains anything.
	Cycles int
}

// Name implements mrf.Solver.
func (Solver) Name() string { return "swap" }

// Accepts implements mrf.Solver. It takes every model.
func (Solver) Accepts(*mrf.Model) error { return nil }

// Footprint implements mrf.Estimator.
func (Solver) Footprint(m *mrf.Model) mrf.Footprint { return moves.Footprint(m) }

// Solve implements mrf.Solver. A step is a cycle, or on a large model a few moves.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	return moves.Solve(ctx, s, m, settings, s.Cycles, newCycle)
}

// NewSearch returns the solver's work on a model, round by round.
func (s Solver) NewSearch(setup search.Setup) search.Search {
	return moves.NewSearch(setup, s.Cycles, newCycle)
}

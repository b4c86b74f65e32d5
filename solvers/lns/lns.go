// Package lns is large-neighbourhood search: it frees one region of variables after another, and solves it exactly
// while the rest keep their labels (Ouali et al., "Variable neighborhood search for graphical model energy
// minimization"). Wide regions are thinned until elimination solves them; small ones go to branch and bound.
package lns

import (
	"context"

	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/treesearch"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Solver is the lns solver. It runs two walks, each of which takes in the other's gains.
type Solver struct{}

// Name implements mrf.Solver.
func (Solver) Name() string { return "lns" }

// Accepts implements mrf.Solver.
func (Solver) Accepts(m *mrf.Model) error { return treesearch.Accepts(m) }

// Solve implements mrf.Solver.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	return plan().Solve(ctx, s, m, settings)
}

// NewSearch returns the solver's work on a model that it accepts, round by round.
func (Solver) NewSearch(m *mrf.Model, seed uint64, threads int) search.Search {
	return plan().NewSearch(m, seed, threads)
}

func plan() treesearch.Plan { return treesearch.Plan{Improvers: []treesearch.Lane{Improve, Improve}} }

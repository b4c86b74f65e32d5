// Package lns is large-neighbourhood search: it frees one region of variables after another, and solves it exactly
// while the rest keep their labels (Ouali et al., "Variable neighborhood search for graphical model energy
// minimization"). Wide regions are thinned until elimination solves them; small ones go to branch and bound.
// Kicks force one variable to change, and may be kept although they cost more.
package lns

import (
	"context"

	"github.com/quench-mrf/quench/solvers/internal/portfolio"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/treesearch"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Solver is the lns solver. It runs a walk on each worker, and each takes in the others' gains.
type Solver struct{}

// Name implements mrf.Solver.
func (Solver) Name() string { return "lns" }

// Accepts implements mrf.Solver.
func (Solver) Accepts(m *mrf.Model) error { return treesearch.Accepts(m) }

// Solve implements mrf.Solver.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	return treesearch.Solve(ctx, s, m, settings, func(setup search.Setup, _ int) []portfolio.Candidate {
		return []portfolio.Candidate{{Source: treesearch.Relaxation(setup)}, {Source: treesearch.Improvers(setup, Improve)}}
	})
}

// Package auto chooses solvers from a model's structure.
package auto

import (
	"context"

	"github.com/quench-mrf/quench/solvers/cluster"
	"github.com/quench-mrf/quench/solvers/exact"
	"github.com/quench-mrf/quench/solvers/expand"
	"github.com/quench-mrf/quench/solvers/maxflow"
	"github.com/quench-mrf/quench/solvers/mrf"
	"github.com/quench-mrf/quench/solvers/tabu"
)

// Solver is the solver `auto`. It takes any model.
type Solver struct{}

// Name implements mrf.Solver.
func (Solver) Name() string { return "auto" }

// Accepts implements mrf.Solver.
func (Solver) Accepts(*mrf.Model) error { return nil }

// Solve implements mrf.Solver.
func (Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	for _, solver := range []mrf.Solver{exact.Solver{}, maxflow.Solver{}, cluster.Solver{}, expand.Solver{}} {
		if solver.Accepts(m) == nil {
			return solver.Solve(ctx, m, settings)
		}
	}
	return tabu.Solver{}.Solve(ctx, m, settings)
}

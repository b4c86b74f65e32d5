// Package expand minimises energies by alpha-expansion: in each move, any set of variables may take one label
// (Boykov, Veksler and Zabih, "Fast approximate energy minimization via graph cuts").
//
// Invariant: the energy never rises. Cost: one cut for each label in a cycle, and a few cycles.
//
// Most models take a fast path, which makes the same moves as the general one in package moves. It needs finite tables,
// the same labels for all variables, and submodular edges. Each clique must be a sum over the labels of concave curves of
// their counts, with few corners, as robust P^n and label costs are.
//
//   - One graph serves every move, and starts from the flows of earlier ones. Those are kept as a dual number for each
//     edge and label, if memory allows (metric.go, move_full.go).
//   - A label is skipped if nothing has changed since its last move. If little has, and there are no cliques, the move is
//     solved on a small graph around the changes (move_local.go).
//   - A clique's corner becomes a node only when the cut shows that it matters (counts.go).
//
// Where most labels are forbidden, or pair costs are computed on demand, each move has a graph of its own (sparse.go).
package expand

import (
	"context"

	"github.com/quench-mrf/quench/solvers/internal/moves"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Solver is the expand solver.
type Solver struct {
	// Cycles limits the passes over the labels. With 0, they go on until no label gains anything.
	Cycles int
}

// Name implements mrf.Solver.
func (Solver) Name() string { return "expand" }

// Accepts implements mrf.Solver. It takes every model.
func (Solver) Accepts(*mrf.Model) error { return nil }

// Footprint implements mrf.Estimator.
func (Solver) Footprint(m *mrf.Model) mrf.Footprint {
	footprint := moves.Footprint(m)
	switch {
	case isSparse(m) && m.NumCliques() > 0:
		return footprint
	case isSparse(m):
		return sparseFootprint(m)
	}
	if isGrid(m) { // the general structures are then only for a move that is not submodular
		footprint.Least = gridBytes(m)
	}
	return footprint.Plus(mrf.Optional(dualBytes(m)))
}

// Solve implements mrf.Solver. A step is a cycle, or on a large model a few moves.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	return moves.Solve(ctx, s, m, settings, s.Cycles, s.newCycle)
}

// NewSearch returns the solver's work on a model, round by round.
func (s Solver) NewSearch(setup search.Setup) search.Search {
	if origin := setup.Model.Origin(); origin != nil && !origin.IsRenamed {
		return newWideSearch(origin, setup, s.NewSearch)
	}
	return moves.NewSearch(setup, s.Cycles, s.newCycle)
}

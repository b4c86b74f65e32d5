// Package exact finds a labeling of least energy, and proves it.
//
//  1. Message passing raises a bound, and rules out each label that would take it past the best energy. Dominated labels
//     and thin variables go. This repeats whenever a much better labeling is found.
//  2. Two searches race on each component of what is left. One eliminates variables; where the tables would be too large,
//     smaller ones bound an AND/OR search. The other branches, passes messages at each node, and simplifies again as the
//     subproblem shrinks. Further workers split its tree.
//  3. Neighbourhood search runs beside them, and supplies labelings.
//
// The searches are in package treesearch.
package exact

import (
	"context"
	"math"

	"github.com/quench-mrf/quench/solvers/internal/portfolio"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/treesearch"
	"github.com/quench-mrf/quench/solvers/lns"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Solver is the exact solver. It can take exponential time, and has a labeling and a bound whenever it is stopped.
type Solver struct{}

// Name implements mrf.Solver.
func (Solver) Name() string { return "exact" }

// Accepts implements mrf.Solver.
func (Solver) Accepts(m *mrf.Model) error { return treesearch.Accepts(m) }

// improverPrior is the first share of neighbourhood search, beside that of the provers.
const improverPrior = 0.12

// Solve implements mrf.Solver.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	return treesearch.Solve(ctx, s, m, settings, func(setup search.Setup, workers int) []portfolio.Candidate {
		return []portfolio.Candidate{
			{Source: treesearch.Provers(setup, workers), Trial: math.MaxInt64},
			{Source: treesearch.Improvers(setup, lns.Improve), Prior: improverPrior},
		}
	})
}

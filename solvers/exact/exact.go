// Package exact finds a labeling of least energy, and proves it.
//
//  1. Message passing raises a bound, and rules out each label that would take it past the best energy. Dominated labels
//     and thin variables go. This repeats whenever a much better labeling is found.
//  2. Two searches race on each component of what is left. One eliminates variables; where the tables would be too large,
//     smaller ones bound an AND/OR search. The other branches, passes messages at each node, and simplifies again as the
//     subproblem shrinks. Further workers split its tree.
//  3. Neighbourhood search runs beside them, and supplies labelings.
//
// The searches are in package treesearch. A model of unary costs and constraints on sums also gets those of package
// constrained, which need no table for a sum.
package exact

import (
	"context"
	"math"

	"github.com/quench-mrf/quench/solvers/constrained"
	"github.com/quench-mrf/quench/solvers/internal/linear"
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
func (Solver) Accepts(m *mrf.Model) error {
	if linear.IsProgram(search.NewSetup(m, 0, 1)) {
		return nil
	}
	return treesearch.Accepts(m)
}

// The first shares of the work, beside that of the tree searches.
const (
	improverPrior = 0.12
	programPrior  = 4
)

// Solve implements mrf.Solver.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	return treesearch.Solve(ctx, s, m, settings, func(setup search.Setup, workers int) []portfolio.Candidate {
		candidates := constrained.Satisfier(setup, 1)
		if linear.IsProgram(setup) {
			candidates = append(constrained.Candidates(setup, workers, programPrior), candidates...)
			candidates[0].ProofTrial = math.MaxInt64 // the prover comes first
			if treesearch.Accepts(m) != nil {
				return candidates
			}
		}
		return append(candidates,
			portfolio.Candidate{Source: treesearch.Provers(setup, workers), ProofTrial: math.MaxInt64},
			portfolio.Candidate{Source: treesearch.Improvers(setup, lns.Improve), Prior: improverPrior})
	})
}

// Package exact finds a labeling of least energy, and proves it.
//
// It simplifies the model, and confines it to what a dual bound leaves open. Two searches then race on the rest and
// share what they find: elimination and its tree search, for models of small width, and branch and bound, for models
// whose bound or constraints are strong. Further workers split the tree of the latter. Beside them,
// neighbourhood search supplies good labelings early.
package exact

import (
	"context"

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
const improverPrior = 0.3

// Solve implements mrf.Solver.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	return treesearch.Solve(ctx, s, m, settings, func(setup search.Setup, workers int) []portfolio.Candidate {
		return []portfolio.Candidate{
			{Source: treesearch.Provers(setup, workers)},
			{Source: treesearch.Improvers(setup, lns.Improve), Prior: improverPrior},
		}
	})
}

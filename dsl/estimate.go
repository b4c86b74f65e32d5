package dsl

// Scores of models whose dense terms have too many pairs to sum.

import (
	"context"
	"math"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// ScoreResult is Score for a solver's result. A bound needs an exact energy beside it, so where the result has one, all
// pairs are summed however many they are. The solver has listed them, which took longer.
func (c *Compiled) ScoreResult(ctx context.Context, result *mrf.Result) (Score, error) {
	return c.score(ctx, result.Labels, !math.IsInf(result.Bound, -1) && !math.IsInf(result.Energy, 1))
}

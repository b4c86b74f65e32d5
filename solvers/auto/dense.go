package auto

// Models with dense terms.

import (
	"context"
	"slices"

	"github.com/quench-mrf/quench/solvers/meanfield"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// TakesDenseTerms implements mrf.DenseSolver.
func (Solver) TakesDenseTerms() {}

// isWorthListing reports whether a dense model is better solved with its pairs as edges: because they are few and one cut
// proves it, or because mean field has no room for its labels, no good way with its constraints, or nothing to tell its labels apart.
func isWorthListing(m *mrf.Model) bool {
	switch {
	case m.CheckListable() != nil:
		return false
	case m.DensePairs() <= mrf.FewPairs || m.LabelsAreAlike() || !mrf.Affords(m, meanfield.Solver{}.Footprint(m).Least):
		return true
	case m.IsEstimated():
		return false
	}
	forbidsTogether := slices.ContainsFunc(m.Tables(), func(t mrf.Table) bool { return t.HasInf }) || m.HasInf() && m.NumCliques() > 0
	return forbidsTogether || m.IsBinary() && exactCutter(m.WithDenseSampled()) != nil
}

func (s Solver) solveDense(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	if isWorthListing(m) {
		return m.SolveListed(ctx, s, settings)
	}
	result, err := meanfield.Solver{}.Solve(ctx, m, settings)
	if err == nil {
		result.Notes = append(result.Notes, "the model has Gaussian weights on all pairs, so meanfield ran")
	}
	return result, err
}

// denseFootprint is the least that a dense model needs. Listing it has a check of its own.
func denseFootprint(m *mrf.Model) mrf.Footprint {
	if isWorthListing(m) {
		return mrf.Optional(m.ListingBytes())
	}
	return meanfield.Solver{}.Footprint(m)
}

package solvers

import (
	"github.com/quench-mrf/quench/solvers/mrf"
)

// needsListing reports whether the solver can take the model only with the pairs of its dense terms listed as edges.
func needsListing(solver mrf.Solver, m *mrf.Model) bool {
	_, takesDense := solver.(mrf.DenseSolver)
	return len(m.DenseTerms()) > 0 && !takesDense
}

// acceptsListed is Accepts for a solver that needsListing.
func (w withinMemory) acceptsListed(m *mrf.Model) error {
	if err := m.CheckListable(); err != nil {
		return err
	}
	return w.Solver.Accepts(m.WithDenseSampled())
}

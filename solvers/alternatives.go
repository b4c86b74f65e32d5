package solvers

import (
	"github.com/quench-mrf/quench/solvers/alternatives"
	"github.com/quench-mrf/quench/solvers/auto"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// alternativeOptions are those of auto and exact. They have no defaults, so a stored run that does not use them names none.
func alternativeOptions() []Option {
	return []Option{
		{Name: "solutions", Kind: Whole, Min: 1, Max: alternatives.MaxSolutions, Outermost: true, Help: "list this many of the best labelings"},
		{Name: "apart", Kind: Whole, Min: 1, Needs: "solutions", Outermost: true, Help: "in how many labels each solution must differ from every other"},
		{Name: "min_marginals", Kind: Switch, Outermost: true, Help: "find the least energy with each label of each variable"},
	}
}

// withAlternatives returns auto or exact as it is, unless its options ask for more than one labeling.
func withAlternatives(solver mrf.Solver, v Values) mrf.Solver {
	s := alternatives.Solver{
		Finder:    WithDeadline(auto.Solver{}),
		Solutions: value[int](v, "solutions"), Apart: value[int](v, "apart"), MinMarginals: value[bool](v, "min_marginals"),
	}
	if s.Solutions == 0 && !s.MinMarginals {
		return solver
	}
	if solver.Name() != s.Finder.Name() {
		s.Prover = WithDeadline(solver)
	}
	return s
}

func findsAlternatives(solver mrf.Solver) bool {
	switch s := solver.(type) {
	case onAllowedLabels:
		return findsAlternatives(s.Solver)
	case withinMemory:
		return findsAlternatives(s.Solver)
	case alternatives.Solver:
		return true
	}
	return false
}

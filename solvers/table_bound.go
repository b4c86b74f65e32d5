package solvers

import (
	"github.com/quench-mrf/quench/solvers/exact"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// boundEntries lists the solvers that give bounds and proofs for any model.
func boundEntries() []Entry {
	return []Entry{{
		Name:    "exact",
		Summary: "Proves a labeling optimal, or a model infeasible, by elimination and branch and bound; it can take exponential time.",
		build:   func(Values) mrf.Solver { return exact.Solver{} },
	}}
}

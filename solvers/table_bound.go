package solvers

import (
	"github.com/quench-mrf/quench/solvers/exact"
	"github.com/quench-mrf/quench/solvers/lns"
	"github.com/quench-mrf/quench/solvers/mrf"
	"github.com/quench-mrf/quench/solvers/trws"
)

// boundEntries lists the solvers that give bounds and proofs for any model.
func boundEntries() []Entry {
	return []Entry{{
		Name:    "exact",
		Summary: "Proves a labeling optimal, or a model infeasible, by elimination and branch and bound; it can take exponential time.",
		build:   func(Values) mrf.Solver { return exact.Solver{} },
	}, {
		Name:    "trws",
		Summary: "Tree-reweighted message passing: a lower bound and a good labeling for any model, and very fast on stereo and other image grids.",
		build:   func(Values) mrf.Solver { return trws.Solver{} },
	}, {
		Name:    "lns",
		Summary: "Large-neighbourhood search: solves one region after another exactly. For models with hard constraints or small cliques.",
		build:   func(Values) mrf.Solver { return lns.Solver{} },
	}}
}

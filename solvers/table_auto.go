package solvers

import (
	"github.com/quench-mrf/quench/solvers/auto"
	"github.com/quench-mrf/quench/solvers/cluster"
	"github.com/quench-mrf/quench/solvers/mrf"
	"github.com/quench-mrf/quench/solvers/tabu"
)

// autoEntries lists the solver that chooses, and the searches for special structures.
func autoEntries() []Entry {
	return []Entry{
		{
			Name:    "auto",
			Summary: "Any model: chooses solvers from its structure, runs them together, and stops at a proof.",
			build:   func(Values) mrf.Solver { return auto.Solver{} },
		},
		{
			Name:    "cluster",
			Summary: "Multilevel moves for multicut and modularity, with any number of interchangeable labels.",
			build:   func(Values) mrf.Solver { return cluster.Solver{} },
		},
		{
			Name:    "tabu",
			Summary: "Tabu search for small, dense models and for matching, where it exchanges labels that must differ.",
			build:   func(Values) mrf.Solver { return tabu.Solver{} },
		},
	}
}

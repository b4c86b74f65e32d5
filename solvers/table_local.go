package solvers

import (
	"github.com/quench-mrf/quench/solvers/icm"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// localEntries lists local search and the V-cycle.
func localEntries() []Entry {
	return []Entry{
		{
			Name:    "icm",
			Summary: "Iterated conditional modes: quick on any model, and ends where no change of one variable gains.",
			build:   func(Values) mrf.Solver { return icm.Solver{} },
		},
	}
}

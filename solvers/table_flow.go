package solvers

import (
	"github.com/quench-mrf/quench/solvers/expand"
	"github.com/quench-mrf/quench/solvers/lsatr"
	"github.com/quench-mrf/quench/solvers/maxflow"
	"github.com/quench-mrf/quench/solvers/mrf"
	"github.com/quench-mrf/quench/solvers/qpbo"
	"github.com/quench-mrf/quench/solvers/swap"
)

// flowEntries lists the solvers that are built on max-flow.
func flowEntries() []Entry {
	limit := func(name, help string) []Option { return []Option{{Name: name, Help: help, Kind: Whole, Min: 1}} }
	return []Entry{
		{
			Name:    "maxflow",
			Summary: "One minimum cut: exact for binary submodular pairwise models.",
			build:   func(Values) mrf.Solver { return maxflow.Solver{} },
		},
		{
			Name:    "qpbo",
			Summary: "Roof duality and Improve for any binary pairwise model: a lower bound, and often a proof.",
			Options: limit("rounds", "the most rounds of Improve"),
			build:   func(v Values) mrf.Solver { return qpbo.Solver{Rounds: value[int](v, "rounds")} },
		},
		{
			Name:    "lsatr",
			Summary: "Local submodular approximation with a trust region: a local minimum of any binary pairwise model.",
			Options: limit("iterations", "the most cuts"),
			build:   func(v Values) mrf.Solver { return lsatr.Solver{Iterations: value[int](v, "iterations")} },
		},
		{
			Name:    "expand",
			Summary: "Alpha-expansion for any model: within twice the optimum for Potts edges and costs that are not negative.",
			Options: limit("cycles", "the most passes over the labels"),
			build:   func(v Values) mrf.Solver { return expand.Solver{Cycles: value[int](v, "cycles")} },
		},
		{
			Name:    "swap",
			Summary: "Alpha-beta swaps for any model: a local minimum, suited to clustering and to costs that are not metrics.",
			Options: limit("cycles", "the most passes over the pairs of labels"),
			build:   func(v Values) mrf.Solver { return swap.Solver{Cycles: value[int](v, "cycles")} },
		},
	}
}

package solvers

import (
	"github.com/quench-mrf/quench/solvers/anneal"
	"github.com/quench-mrf/quench/solvers/flipper"
	"github.com/quench-mrf/quench/solvers/icm"
	"github.com/quench-mrf/quench/solvers/mrf"
	"github.com/quench-mrf/quench/solvers/vcycle"
)

// localEntries lists local search and the V-cycle.
func localEntries() []Entry {
	return []Entry{
		{
			Name:    "vcycle",
			Summary: "Multiscale V-cycles for any model, and the choice for frustrated grids. No cycle raises the energy.",
			Options: []Option{
				{Name: "inner", Help: "the solver that runs on each level", Kind: Inner},
				{Name: "cycles", Help: "how many cycles to run", Kind: Whole, Min: 1},
				{Name: "bins", Help: "how many classes of conditional entropy the entropy grouping tells apart", Kind: Whole, Default: vcycle.DefaultBins, Min: 1, Max: 1e6},
				{Name: "grouping", Help: "how variables are grouped", Kind: Word, Words: []string{vcycle.Agreement, vcycle.Bonds, vcycle.Entropy}},
			},
			build: func(v Values) mrf.Solver {
				return vcycle.Solver{
					Inner: value[mrf.Solver](v, "inner"), Cycles: value[int](v, "cycles"),
					Bins: value[int](v, "bins"), Grouping: value[string](v, "grouping"),
				}
			},
		},
		{
			Name:    "flipper",
			Summary: "The Lazy Flipper: for any model, it ends where no change of a few connected variables gains.",
			Options: []Option{{Name: "depth", Help: "the most variables that change together", Kind: Whole, Default: flipper.DefaultDepth, Min: 1, Max: 64}},
			build:   func(v Values) mrf.Solver { return flipper.Solver{Depth: value[int](v, "depth")} },
		},
		{
			Name:    "anneal",
			Summary: "Simulated annealing for any model, and the choice for max-cut and QUBO on dense or random graphs.",
			Options: []Option{{Name: "sweeps", Help: "the length of a single anneal, in place of ever longer ones", Kind: Whole, Min: 1}},
			build:   func(v Values) mrf.Solver { return anneal.Solver{Sweeps: value[int](v, "sweeps")} },
		},
		{
			Name:    "icm",
			Summary: "Iterated conditional modes: quick on any model, and ends where no change of one variable gains.",
			build:   func(Values) mrf.Solver { return icm.Solver{} },
		},
	}
}

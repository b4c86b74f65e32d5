package solvers

import (
	"github.com/quench-mrf/quench/solvers/gc"
	"github.com/quench-mrf/quench/solvers/hybrid"
	"github.com/quench-mrf/quench/solvers/mrf"
	"github.com/quench-mrf/quench/solvers/sosmnp"
)

// submodularEntries lists the exact solvers for submodular cliques.
func submodularEntries() []Entry {
	epsilon := Option{Name: "epsilon", Kind: Number, Default: 0.0, Help: "stop once the energy is within this of the bound"}
	return []Entry{
		{
			Name:    "hybrid",
			Summary: "Descent and flow together: exact for binary submodular models with cliques of any size.",
			Options: []Option{
				{Name: "plain", Kind: Switch, Default: false, Help: "run HybridMNGC as published, for comparison"},
				epsilon,
			},
			build: func(v Values) mrf.Solver {
				return hybrid.Solver{Plain: value[bool](v, "plain"), Epsilon: value[float64](v, "epsilon")}
			},
		},
		{
			Name:    "gc",
			Summary: "Generic Cuts: exact for binary submodular models with cliques of up to 16 variables.",
			build:   func(Values) mrf.Solver { return gc.Solver{} },
		},
		{
			Name:    "sosmnp",
			Summary: "Block descent to the min-norm point: exact for binary submodular models, and the baseline of hybrid.",
			Options: []Option{epsilon},
			build:   func(v Values) mrf.Solver { return sosmnp.Solver{Epsilon: value[float64](v, "epsilon")} },
		},
	}
}

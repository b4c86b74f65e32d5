package solvers

import (
	"github.com/quench-mrf/quench/solvers/anneal"
	"github.com/quench-mrf/quench/solvers/auto"
	"github.com/quench-mrf/quench/solvers/cluster"
	"github.com/quench-mrf/quench/solvers/constrained"
	"github.com/quench-mrf/quench/solvers/convex"
	"github.com/quench-mrf/quench/solvers/exact"
	"github.com/quench-mrf/quench/solvers/expand"
	"github.com/quench-mrf/quench/solvers/flipper"
	"github.com/quench-mrf/quench/solvers/gc"
	"github.com/quench-mrf/quench/solvers/hybrid"
	"github.com/quench-mrf/quench/solvers/icm"
	"github.com/quench-mrf/quench/solvers/lns"
	"github.com/quench-mrf/quench/solvers/lsatr"
	"github.com/quench-mrf/quench/solvers/maxflow"
	"github.com/quench-mrf/quench/solvers/meanfield"
	"github.com/quench-mrf/quench/solvers/mrf"
	"github.com/quench-mrf/quench/solvers/qpbo"
	"github.com/quench-mrf/quench/solvers/sosmnp"
	"github.com/quench-mrf/quench/solvers/swap"
	"github.com/quench-mrf/quench/solvers/tabu"
	"github.com/quench-mrf/quench/solvers/trws"
	"github.com/quench-mrf/quench/solvers/vcycle"
)

// All returns every solver.
func All() []Entry {
	limit := func(name, help string) []Option { return []Option{{Name: name, Help: help, Kind: Whole, Min: 1}} }
	epsilon := Option{Name: "epsilon", Kind: Number, Default: 0.0, Help: "stop once the energy is within this of the bound"}
	return []Entry{
		{
			Name:    "auto",
			Summary: "Any model: chooses solvers from its structure, runs them together, and stops at a proof.",
			Options: alternativeOptions(),
			build:   func(v Values) mrf.Solver { return withAlternatives(auto.Solver{}, v) },
		},
		{
			Name:    "cluster",
			Summary: "Multilevel moves for multicut and modularity, with any number of interchangeable labels.",
			build:   func(Values) mrf.Solver { return cluster.Solver{} },
		},
		{
			Name:    "constrained",
			Summary: "For limits on sums and counts: branch and bound on the linear relaxation, multipliers, and a local search that mends what it breaks.",
			build:   func(Values) mrf.Solver { return constrained.Solver{} },
		},
		{
			Name:    "tabu",
			Summary: "Tabu search for small, dense models and for matching, where it exchanges labels that must differ.",
			build:   func(Values) mrf.Solver { return tabu.Solver{} },
		},
		{
			Name:    "exact",
			Summary: "Proves a labeling optimal, or a model infeasible, by elimination and branch and bound; it can take exponential time.",
			Options: alternativeOptions(),
			build:   func(v Values) mrf.Solver { return withAlternatives(exact.Solver{}, v) },
		},
		{
			Name:    "trws",
			Summary: "Tree-reweighted message passing: a lower bound and a good labeling for any model, and very fast on stereo, optical flow and other grids.",
			build:   func(Values) mrf.Solver { return trws.Solver{} },
		},
		{
			Name:    "lns",
			Summary: "Large-neighbourhood search: solves one region after another exactly. For models with hard constraints or small cliques.",
			build:   func(Values) mrf.Solver { return lns.Solver{} },
		},
		{
			Name:    "maxflow",
			Summary: "One minimum cut: exact for binary submodular pairwise models.",
			build:   func(Values) mrf.Solver { return maxflow.Solver{} },
		},
		{
			Name:    "convex",
			Summary: "Minimum cuts for ordered labels: exact where edges are convex in the difference of the labels, or otherwise submodular on their order.",
			build:   func(Values) mrf.Solver { return convex.Solver{} },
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
			Options: []Option{
				{Name: "plain", Kind: Switch, Default: false, Help: "run SOSMNP as published, with full projections, for comparison"},
				epsilon,
			},
			build: func(v Values) mrf.Solver {
				return sosmnp.Solver{Plain: value[bool](v, "plain"), Epsilon: value[float64](v, "epsilon")}
			},
		},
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
			Name:    "meanfield",
			Summary: "Mean-field updates for any model, and the choice for dense CRFs, whose Gaussian weights it filters on a lattice.",
			Options: limit("iterations", "how many updates to make, in place of updating and cooling until the labels settle"),
			build:   func(v Values) mrf.Solver { return meanfield.Solver{Iterations: value[int](v, "iterations")} },
		},
		{
			Name:    "icm",
			Summary: "Iterated conditional modes: quick on any model, and ends where no change of one variable gains.",
			build:   func(Values) mrf.Solver { return icm.Solver{} },
		},
	}
}

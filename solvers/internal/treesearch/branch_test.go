package treesearch

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/conformance"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/tables"
)

func TestSearchesMatchElimination(t *testing.T) {
	meter, rng := &search.Meter{}, rand.New(rand.NewPCG(1, 1))
	searches := map[string]func(*tables.Network, tables.Goal){
		"plain": func(n *tables.Network, goal tables.Goal) { NewBrancher(len(n.Counts), meter).Prove(n, goal) },
		"shrunk": func(n *tables.Network, goal tables.Goal) {
			core, trails := Shrink(n, goal, meter)
			NewBrancher(len(core.Counts), meter).Prove(core, goal.Through(trails...))
		},
		"probing": func(n *tables.Network, goal tables.Goal) {
			goal.Found(make([]int32, len(n.Counts)))
			if !NewBrancher(len(n.Counts), meter).probe(n, goal, 3e6) {
				bound := goal.Bound
				if NewBrancher(len(n.Counts), meter).Prove(n, goal); bound > goal.Energy*(1+1e-11) {
					t.Errorf("the bound %v is above the optimum %v", bound, goal.Energy)
				}
			}
		},
		"in cubes": func(n *tables.Network, goal tables.Goal) {
			stack := &cubeStack{brancher: NewBrancher(len(n.Counts), meter)}
			stack.split(n, goal, nil, splitDepth)
			for _, c := range stack.waiting {
				stack.brancher.Solve(c.restrict(n), nil, goal, 1e10)
			}
		},
		"short of memory": func(n *tables.Network, goal tables.Goal) {
			s := NewBrancher(len(n.Counts), meter)
			s.saved = 2 * savedPerStride
			s.Solve(n, nil, goal, 1e10)
		},
	}
	for _, family := range conformance.MediumFamilies() {
		for seed := range uint64(4) {
			n, _ := tables.FromModel(family.Model(seed+1), meter)
			optimum := n.Energy(Eliminate(n, FindOrder(n, 1e9, rng, meter).Sequence, meter))
			for name, search := range searches {
				best := tables.NewIncumbent(math.Inf(1), n.Grain())
				if search(n, best.Goal(n)); best.Energy > optimum*(1+1e-11) {
					t.Errorf("%s, seed %d, %s: %v, want %v", family.Name, seed, name, best.Energy, optimum)
				}
			}
		}
	}
}

package branch

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/bucket"
	"github.com/quench-mrf/quench/solvers/internal/conformance"
	"github.com/quench-mrf/quench/solvers/internal/network"
	"github.com/quench-mrf/quench/solvers/internal/pace"
)

func TestSearchesMatchElimination(t *testing.T) {
	meter, rng := &pace.Meter{}, rand.New(rand.NewPCG(1, 1))
	searches := map[string]func(*network.Network, network.Goal){
		"plain": func(n *network.Network, goal network.Goal) { Prove(n, goal, nil, meter) },
		"shrunk": func(n *network.Network, goal network.Goal) {
			core, trails := Shrink(n, goal, meter)
			Prove(core, goal.Through(trails...), nil, meter)
		},
		"probing": func(n *network.Network, goal network.Goal) {
			goal.Found(make([]int32, len(n.Counts)))
			if !NewSearch(len(n.Counts), meter).probe(n, goal, 3e6) {
				bound := goal.Bound
				if Prove(n, goal, nil, meter); bound > goal.Energy*(1+1e-11) {
					t.Errorf("the bound %v is above the optimum %v", bound, goal.Energy)
				}
			}
		},
		"short of memory": func(n *network.Network, goal network.Goal) {
			s := NewSearch(len(n.Counts), meter)
			s.saved = 2 * savedPerStride
			s.Solve(n, nil, goal, 1e10)
		},
	}
	for _, family := range conformance.MediumFamilies() {
		for seed := range uint64(4) {
			n, _ := network.FromModel(family.Model(seed+1), meter)
			optimum := n.Energy(bucket.Eliminate(n, bucket.FindOrder(n, 1e9, rng, meter).Sequence, meter))
			for name, search := range searches {
				best := network.NewIncumbent(math.Inf(1), n.Grain())
				if search(n, best.Goal(n)); best.Energy > optimum*(1+1e-11) {
					t.Errorf("%s, seed %d, %s: %v, want %v", family.Name, seed, name, best.Energy, optimum)
				}
			}
		}
	}
}

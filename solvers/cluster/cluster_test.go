package cluster

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/conformance"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

func TestConformance(t *testing.T) {
	conformance.Test(t, Solver{}, conformance.Promises{Accepts: func(f conformance.Family) bool { return f.Potts }, Seeds: 20})
}

func TestFindsSmallOptima(t *testing.T) {
	for seed := range uint64(30) {
		m := conformance.Family{Potts: true, Labels: 2 + int32(seed%3), Variables: 8, Density: 1.2}.Model(seed)
		result, err := Solver{}.Solve(t.Context(), m, mrf.Settings{Seed: seed})
		if optimum := m.Energy(conformance.BruteForce(m)); err != nil || result.Energy > optimum+1e-9 {
			t.Errorf("seed %d: energy %v, optimum %v, error %v", seed, result.Energy, optimum, err)
		}
	}
}

func TestRecoversPlantedClustersWithALabelForEachVariable(t *testing.T) {
	const n, size = 5000, 10
	rng := rand.New(rand.NewPCG(1, 2))
	b := mrf.NewBuilder(slices.Repeat([]int32{n}, n))
	apart, together := b.AddPotts(n, n, 0, 1), b.AddPotts(n, n, 1, 0)
	for v := range int32(n) {
		b.AddEdge(v, v/size*size+(v+1)%size, apart, 1+rng.Float64())
		if u := rng.Int32N(n); u/size != v/size {
			b.AddEdge(v, u, together, 1)
		}
	}
	m, _ := b.Build()
	if result, err := (Solver{}).Solve(t.Context(), m, mrf.Settings{Steps: 25}); err != nil || result.Energy != 0 {
		t.Errorf("energy %v, error %v; the planted partition has 0", result.Energy, err)
	}
}

func TestDescentEndsWhereRoundingGivesALinkTwoSigns(t *testing.T) {
	g := &graph{start: []int32{0, 1, 2}, links: []link{{1, 1e-19}, {0, -1e-19}}}
	m, _ := mrf.NewBuilder([]int32{2, 2}).Build()
	descent := search.New(search.NewSetup(m, 0, 1), search.Finite, func(c *search.Coroutine) {
		(&optimiser{Coroutine: c, limit: 2}).improve(g, []int32{0, 1})
	})
	if round := descent.Advance(t.Context()); !round.Exhausted || round.Work > 1e4 {
		t.Errorf("two nodes took %d units of work", round.Work)
	}
}

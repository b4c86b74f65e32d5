package tabu

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/conformance"
	"github.com/quench-mrf/quench/solvers/mrf"
)

func TestConformance(t *testing.T) {
	conformance.Test(t, Solver{}, conformance.Promises{Accepts: func(conformance.Family) bool { return true }, Seeds: 2})
}

// assignment returns a quadratic assignment problem whose optimum, 0, is a hidden permutation.
func assignment(n int32, seed uint64) *mrf.Model {
	rng := rand.New(rand.NewPCG(seed, 3))
	b := mrf.NewBuilder(slices.Repeat([]int32{n}, int(n)))
	differ, hidden, place := b.AddPotts(n, n, math.Inf(1), 0), rng.Perm(int(n)), make([]complex128, n)
	for i := range place {
		place[i] = complex(rng.Float64(), rng.Float64())
	}
	distance := func(a, b int) float64 { return math.Hypot(real(place[a]-place[b]), imag(place[a]-place[b])) }
	for u := range n {
		for v := range u {
			costs := make([]float64, n*n)
			for i := range costs {
				costs[i] = math.Abs(distance(i/int(n), i%int(n)) - distance(hidden[u], hidden[v]))
			}
			b.AddFactor([]int32{u, v}, costs)
			b.AddEdge(u, v, differ, 1)
		}
	}
	m, _ := b.Build()
	return m
}

func TestExchangesRecoverAMatching(t *testing.T) {
	for seed := range uint64(3) {
		m := assignment(20, seed)
		result, err := Solver{}.Solve(t.Context(), m, mrf.Settings{Steps: 40})
		if err != nil || result.Energy != 0 || !Exchanges(m) {
			t.Errorf("seed %d: energy %v, error %v; the hidden matching has 0", seed, result.Energy, err)
		}
	}
}

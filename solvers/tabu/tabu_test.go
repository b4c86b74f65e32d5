package tabu

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/conformance"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

func TestConformance(t *testing.T) {
	conformance.Test(t, Solver{}, conformance.Promises{Accepts: func(conformance.Family) bool { return true }, Seeds: 2})
}

// hiddenMatching returns a quadratic assignment problem whose optimum, 0, is a hidden permutation.
func hiddenMatching(n int32, seed uint64) *mrf.Model {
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
		m := hiddenMatching(20, seed)
		result, err := Solver{}.Solve(t.Context(), m, mrf.Settings{Steps: 40})
		if err != nil || result.Energy != 0 || !Exchanges(m) {
			t.Errorf("seed %d: energy %v, error %v; the hidden matching has 0", seed, result.Energy, err)
		}
	}
}

// plantedFrequencies has a hidden labeling that breaks no edge. Half of the edges want different labels, and the others
// forbid a few differences, which are not symmetric.
func plantedFrequencies(seed uint64, cost float64) *mrf.Model {
	const n, k = 80, 12
	rng, b, hidden := rand.New(rand.NewPCG(seed, 5)), mrf.NewBuilder(slices.Repeat([]int32{k}, n)), make([]int32, n)
	for v := range hidden {
		hidden[v] = rng.Int32N(k)
	}
	tables := []*mrf.Table{{Same: cost}, {Cols: k, Values: make([]float64, k*k)}}
	for i := range tables[1].Values {
		if gap := i/k - i%k; -1 <= gap && gap <= 2 {
			tables[1].Values[i] = cost
		}
	}
	b.AddPotts(k, k, cost, 0)
	b.AddTable(k, k, tables[1].Values)
	for range 10 * n {
		u, v, table := rng.Int32N(n), rng.Int32N(n), rng.Int32N(2)
		if tables[table].At(hidden[u], hidden[v]) == 0 {
			b.AddEdge(u, v, table, 1)
		}
	}
	m, _ := b.Build()
	return m
}

func TestMendsEveryConflict(t *testing.T) {
	for seed, cost := range []float64{1, 2.5, math.Inf(1)} {
		m := plantedFrequencies(uint64(seed), cost)
		result, err := Solver{}.Solve(t.Context(), m, mrf.Settings{Steps: 100})
		if err != nil || result.Energy != 0 || !CountsConflicts(search.NewSetup(m, 0, 1)) {
			t.Errorf("cost %v: energy %v, error %v; the hidden labeling has 0", cost, result.Energy, err)
		}
	}
}

func TestFindsAPlantedIndependentSet(t *testing.T) {
	const n, planted = 200, 20
	rng, b := rand.New(rand.NewPCG(1, 9)), mrf.NewBuilder(slices.Repeat([]int32{2}, n))
	notBoth := b.AddTable(2, 2, []float64{0, 0, 0, math.Inf(1)})
	for u := range int32(n) {
		b.AddUnary(u, []float64{0, -1})
		for v := range u {
			if u >= planted && rng.IntN(2) == 0 {
				b.AddEdge(u, v, notBoth, 1)
			}
		}
	}
	m, _ := b.Build()
	if result, err := (Solver{}).Solve(t.Context(), m, mrf.Settings{Steps: 40}); err != nil || result.Energy != -planted {
		t.Errorf("energy %v, error %v; the planted set has %d", result.Energy, err, -planted)
	}
}

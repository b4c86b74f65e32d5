package packing

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/conformance"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// randomPacking has up to three items for each variable, the neutral label anywhere, and repeated edges. Conflicts cost
// the penalty, and items gain up to 9.
func randomPacking(seed uint64, penalty float64) *mrf.Model {
	const n = 7
	rng, counts, neutral := rand.New(rand.NewPCG(seed, 1)), make([]int32, n), make([]int32, n)
	for v := range counts {
		counts[v] = 2 + rng.Int32N(3)
		neutral[v] = rng.Int32N(counts[v])
	}
	b := mrf.NewBuilder(counts)
	for v := range int32(n) {
		for label := range counts[v] {
			b.Unary(v)[label] = float64(rng.IntN(7))
		}
		b.Unary(v)[neutral[v]] = 9
	}
	for range 4 * n {
		u := rng.Int32N(n)
		v := (u + 1 + rng.Int32N(n-1)) % n
		costs := make([]float64, counts[u]*counts[v])
		for i := range int32(len(costs)) {
			if i/counts[v] != neutral[u] && i%counts[v] != neutral[v] && rng.IntN(3) > 0 {
				costs[i] = penalty
			}
		}
		b.AddFactor([]int32{u, v}, costs)
	}
	m, _ := b.Build()
	return m
}

func TestPushesKeepCountAndReachTheOptimum(t *testing.T) {
	for seed := range uint64(20) {
		m, rng := randomPacking(seed, []float64{math.Inf(1), 9}[seed%2]), rand.New(rand.NewPCG(seed, 2))
		p := Of(m)
		if p == nil {
			t.Fatalf("seed %d: the packing is not recognised", seed)
		}
		s := NewState(p)
		s.Reset(nil, rng)
		for range 5000 {
			i := rng.Int32N(int32(p.Len()))
			if loss, before := s.Losses[i], s.Gain; loss < math.Inf(1) {
				s.Push(i)
				s.Keep()
				if s.Gain != before-loss {
					t.Fatalf("seed %d: a push took the gain from %v to %v, but was to lose %v", seed, before, s.Gain, loss)
				}
			}
		}
		energy, optimum := m.Energy(s.BestLabels()), m.Energy(conformance.BruteForce(m))
		if energy != optimum || energy != m.Energy(p.neutral)-s.BestGain {
			t.Errorf("seed %d: energy %v, gain %v, optimum %v", seed, energy, s.BestGain, optimum)
		}
	}
}

func TestPenaltiesWorthPayingMakeNoPacking(t *testing.T) {
	for _, penalty := range []float64{1, -20} {
		if Of(randomPacking(1, penalty)) != nil {
			t.Errorf("a cost of %v counts as a conflict", penalty)
		}
	}
}

func TestResetKeepsTheItemsOfALabeling(t *testing.T) {
	m := randomPacking(3, math.Inf(1))
	best, s := conformance.BruteForce(m), NewState(Of(m))
	s.Reset(slices.Clone(best), rand.New(rand.NewPCG(1, 1)))
	if got := m.Energy(s.BestLabels()); got != m.Energy(best) {
		t.Errorf("energy %v, want %v", got, m.Energy(best))
	}
}

func TestProofMatchesBruteForce(t *testing.T) {
	for seed := range uint64(40) {
		m := randomPacking(seed, []float64{math.Inf(1), 9.5}[seed%2])
		optimum := m.Energy(conformance.BruteForce(m))
		if energy, bound := conformance.Exhaust(t, Prove, m, optimum); energy != optimum || bound < optimum-1e-9 {
			t.Errorf("seed %d: energy %v, bound %v, optimum %v", seed, energy, bound, optimum)
		}
	}
}

// Disjoint cycles of five hold two items each, where cliques allow two and a half. They span several words of a set.
func TestProvesPastTheRootBound(t *testing.T) {
	const cycles, isolated = 8, 100
	b := mrf.NewBuilder(slices.Repeat([]int32{2}, 5*cycles+isolated))
	notBoth := b.AddTable(2, 2, []float64{0, 0, 0, math.Inf(1)})
	for v := range int32(5*cycles + isolated) {
		b.AddUnary(v, []float64{0, -1})
		if v < 5*cycles {
			b.AddEdge(v, v-v%5+(v+1)%5, notBoth, 1)
		}
	}
	m, _ := b.Build()
	const optimum = -2*cycles - isolated
	if energy, bound := conformance.Exhaust(t, Prove, m, optimum); energy != optimum || bound != optimum {
		t.Errorf("energy %v, bound %v, optimum %v", energy, bound, optimum)
	}
}

package constrained_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/conformance"
	"github.com/quench-mrf/quench/solvers/internal/linear"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// edgePuzzle has edges that forbid from a third of their entries to most, between variables of any number of labels.
func edgePuzzle(t *testing.T, rng *rand.Rand) *mrf.Model {
	t.Helper()
	counts := []int32{1, 2, 2, 3, 5, 6, 7}
	b := mrf.NewBuilder(counts)
	for range 7 {
		ends := rng.Perm(len(counts))
		u, v := int32(ends[0]), int32(ends[1])
		costs, forbidden := make([]float64, counts[u]*counts[v]), 0.3+0.4*rng.Float64()
		for i := range costs {
			if rng.Float64() < forbidden {
				costs[i] = math.Inf(1)
			}
		}
		b.AddFactor([]int32{u, v}, costs)
	}
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestSupportsForbidNothingMore(t *testing.T) {
	const trials = 200
	rng, infeasible := rand.New(rand.NewPCG(3, 4)), 0
	for trial := range trials {
		m := edgePuzzle(t, rng)
		want := m.Energy(conformance.BruteForce(m))
		if math.IsInf(want, 1) {
			infeasible++
		}
		if energy, _ := conformance.Exhaust(t, linear.Satisfy, m, want); energy != want {
			t.Errorf("trial %d: energy %v, want %v", trial, energy, want)
		}
	}
	if infeasible < trials/10 || infeasible > 9*trials/10 {
		t.Errorf("%d models are infeasible", infeasible)
	}
}

func TestAPuzzleHasNoCostsButAFewCharges(t *testing.T) {
	isPuzzle := func(edgeCost float64, charged int32) bool {
		const variables = 8
		b := mrf.NewBuilder(slices.Repeat([]int32{3}, variables))
		b.AddEdge(0, 1, b.AddPotts(3, 3, math.Inf(1), 0), 1)
		b.AddEdge(1, 2, b.AddPotts(3, 3, edgeCost, 0), 1)
		for v := range charged {
			b.AddUnary(v, []float64{0, 1, 2})
		}
		m, err := b.Build()
		if err != nil {
			t.Fatal(err)
		}
		return linear.IsPuzzle(m)
	}
	if !isPuzzle(math.Inf(1), 0) || !isPuzzle(math.Inf(1), 1) {
		t.Error("constraints, with one charged variable or none, are no puzzle")
	}
	if isPuzzle(1, 0) || isPuzzle(math.Inf(1), 8) {
		t.Error("a model with a soft edge, or with costs everywhere, is a puzzle")
	}
}

package assignment

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/conformance"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// randomAssignment has costs on every label and, unless edgeWeight is 0, on every pair of labels.
func randomAssignment(n, k int32, edgeWeight float64, cost func() float64) *mrf.Model {
	b := mrf.NewBuilder(slices.Repeat([]int32{k}, int(n)))
	costs := func(count int32) []float64 {
		all := make([]float64, count)
		for i := range all {
			all[i] = cost()
		}
		return all
	}
	differ := b.AddPotts(k, k, math.Inf(1), 0)
	for u := range n {
		b.AddUnary(u, costs(k))
		for v := range u {
			b.AddEdge(v, u, differ, 1)
			b.AddEdge(u, v, b.AddTable(k, k, costs(k*k)), edgeWeight)
		}
	}
	m, _ := b.Build()
	return m
}

func TestBoundIsSoundAndUseful(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	whole := func() float64 { return float64(rng.IntN(50)) }
	sometimesForbidden := func() float64 { return []float64{math.Inf(1), whole()}[min(rng.IntN(8), 1)] }
	for i := range int32(24) {
		cost, weight := []func() float64{whole, rng.NormFloat64, sometimesForbidden}[i%3], []float64{1, -0.3, 2}[i%3]
		m := randomAssignment(3+i%4, 6, weight, cost)
		if !Fits(m) {
			t.Fatalf("model %d does not fit", i)
		}
		optimum := m.Energy(conformance.BruteForce(m))
		if _, bound := conformance.Exhaust(t, NewBound, m, optimum); i%3 == 0 && bound < 0.7*optimum {
			t.Errorf("model %d: bound %v, optimum %v", i, bound, optimum)
		}
	}
}

func TestLinearAssignmentsAreSolvedExactly(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for i := range int32(8) {
		m := randomAssignment(3+i%4, 6, 0, func() float64 { return float64(rng.IntN(50) - 20) })
		optimum := m.Energy(conformance.BruteForce(m))
		if energy, bound := conformance.Exhaust(t, NewBound, m, optimum); energy != optimum || bound != optimum {
			t.Errorf("model %d: energy %v, bound %v, optimum %v", i, energy, bound, optimum)
		}
	}
}

func TestVariablesThatMayAgreeDoNotFit(t *testing.T) {
	b := mrf.NewBuilder([]int32{3, 3, 3})
	differ := b.AddPotts(3, 3, math.Inf(1), 0)
	b.AddEdge(0, 1, differ, 1)
	b.AddEdge(1, 0, differ, 1)
	b.AddEdge(1, 2, differ, 1)
	if m, _ := b.Build(); Fits(m) {
		t.Error("the first and the last variable may be equal")
	}
}

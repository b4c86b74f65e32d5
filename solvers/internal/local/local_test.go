package local

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/conformance"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// walk makes random moves, and compares what the State says of each with the model and with a fresh State.
func walk(t *testing.T, name string, m *mrf.Model, cached bool) {
	t.Helper()
	p, rng := NewProblem(m), rand.New(rand.NewPCG(3, 4))
	s, fresh := State{Cached: cached}, State{}
	s.Reset(p, conformance.RandomLabels(m, 1))
	tolerance := 1e-10 * p.Penalty()
	for range 60 {
		v := rng.Int32N(int32(m.NumVariables()))
		labels, costs, current := s.Options(v)
		i := rng.IntN(len(labels))
		label, listed := labels[i], costs[i]-costs[current]
		before := m.Energy(s.Labels())
		fresh.Reset(p, s.Labels())
		want := fresh.Delta(v, label)
		for _, got := range []float64{listed, s.Delta(v, label), s.Move(v, label)} {
			if !(math.Abs(got-want) <= tolerance) {
				t.Fatalf("%s: a move changes %v, but %v from scratch", name, got, want)
			}
		}
		after := m.Energy(s.Labels())
		if max(before, after) < 1e15 && math.Abs(after-before-want) > tolerance {
			t.Fatalf("%s: a move changes %v, but the energy goes from %v to %v", name, want, before, after)
		}
		if before < 1e15 && after > 1e15 && want <= 0 && m.NumCliques() == 0 {
			t.Fatalf("%s: a move to the energy %v gains %v", name, after, -want)
		}
		fresh.Reset(p, s.Labels())
		if s.Violations() != fresh.Violations() || (s.Violations() > 0) != math.IsInf(after, 1) {
			t.Fatalf("%s: %d violations, %d from scratch, at the energy %v", name, s.Violations(), fresh.Violations(), after)
		}
	}
}

func TestMovesChangeTheEnergyAsListed(t *testing.T) {
	for _, family := range conformance.Families() {
		for seed := uint64(1); seed < 12; seed++ {
			walk(t, family.Name, family.Model(seed), seed%2 == 0)
		}
	}
}

func TestAnExchangeChangesTheEnergyAsItsTwoMovesDo(t *testing.T) {
	sharing := 0
	for _, family := range conformance.Families() {
		for seed := uint64(1); seed < 6; seed++ {
			m := family.Model(seed)
			p, s := NewProblem(m), State{Cached: seed%2 == 0}
			s.Reset(p, conformance.RandomLabels(m, seed))
			for u := range int32(m.NumVariables()) {
				for v := range u {
					if m.LabelCounts()[u] != m.LabelCounts()[v] {
						continue
					}
					pair := p.NewPair(u, v)
					pair.Arcs = slices.DeleteFunc(slices.Clone(p.Arcs(u)), func(arc Arc) bool { return arc.To != v })
					sharing += len(pair.cliques)
					a, b := s.Labels()[u], s.Labels()[v]
					if got, want := s.ExchangeDelta(&pair), s.Move(u, b)+s.Move(v, a); !(math.Abs(got-want) <= 1e-10*p.Penalty()) {
						t.Fatalf("%s, seed %d: an exchange changes %v, but its moves %v", family.Name, seed, got, want)
					}
				}
			}
		}
	}
	if sharing == 0 {
		t.Error("no pair shared a clique")
	}
}

func TestAFunctionIsReadOnlyAtSumsThatLabelsReach(t *testing.T) {
	const step = 10
	curve := mrf.Curve{Scale: 1, High: 3 * step, Func: func(sum float64) float64 {
		if math.Mod(sum, step) != 0 {
			t.Errorf("the curve was read at %v", sum)
		}
		return sum * sum
	}}
	b := mrf.NewBuilder([]int32{2, 2, 2})
	potential := b.AddPotential(mrf.Potential{Kind: mrf.Summed, Curves: []mrf.Curve{{}, curve}})
	b.AddClique(mrf.Clique{Members: []int32{0, 1, 2}, Scales: []float64{step, step, step}, Weight: 1, Potential: potential})
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	var p Problem
	var s State
	p.ResetExact(m)
	s.Reset(&p, []int32{1, 1, 0})
	if s.Descend(t.Context()); s.Change() != -4*step*step {
		t.Errorf("the descent changes %v", s.Change())
	}
}

func TestHugeCostsShrink(t *testing.T) {
	b := mrf.NewBuilder([]int32{2, 2})
	b.AddUnary(0, []float64{0, 1e-3})
	b.AddEdge(0, 1, b.AddTable(2, 2, []float64{0, 1e18, 2e-3, 0}), 1)
	m, _ := b.Build()
	s := State{Cached: true}
	s.Reset(NewProblem(m), []int32{0, 0})
	s.Move(1, 1)
	s.Move(1, 0)
	if delta := s.Delta(0, 1); math.Abs(delta-3e-3) > 1e-15 {
		t.Errorf("after a visit to 1e18, a change of 3e-3 reads %v", delta)
	}
}

func TestClusteringNeedsNoTable(t *testing.T) {
	const n, labels = 200, 100_000
	b := mrf.NewBuilder(slices.Repeat([]int32{labels}, n))
	potts, rng := b.AddPotts(labels, labels, 0, 1), rand.New(rand.NewPCG(5, 6))
	for v := range int32(n) {
		b.AddEdge(v, (v+1)%n, potts, rng.NormFloat64())
		b.AddEdge(v, (v+7)%n, potts, rng.NormFloat64())
	}
	m, _ := b.Build()
	walk(t, "clustering", m, true)
	s := State{Cached: true}
	s.Reset(NewProblem(m), make([]int32, n))
	s.Descend(t.Context())
	if len(s.rows) > 0 || s.Change() >= 0 {
		t.Errorf("%d cached energies, and a descent that changes %v", len(s.rows), s.Change())
	}
}

package tables

import (
	"math"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/conformance"
	"github.com/quench-mrf/quench/solvers/internal/search"
)

func TestSimplifyKeepsTheOptimum(t *testing.T) {
	for _, family := range conformance.Families() {
		family.Sums, family.Joined, family.Rows = false, false, 0
		if family.Custom {
			family.Custom, family.Tables = false, true
		}
		for seed := range uint64(12) {
			m := family.Model(seed)
			optimum, magnitude := m.Score(conformance.BruteForce(m))
			n, offset := FromModel(m, &search.Meter{})
			rules := Rules{Limit: math.Inf(1), Arity: int(seed % 4), Entries: 16, Effort: 64}
			if seed%3 == 0 {
				rules.Limit = optimum - offset + 1e-3*(magnitude+math.Abs(offset)) + 1e-12
			}
			small, trail := n.Simplify(rules, &search.Meter{})
			reduced, err := small.Model(offset)
			if err != nil {
				t.Fatal(err)
			}
			best := conformance.BruteForce(reduced)
			tolerance := 1e-12 * (magnitude + math.Abs(offset))
			for _, got := range []float64{reduced.Energy(best), m.Energy(trail.Lift(best))} {
				if got != optimum && !(math.Abs(got-optimum) <= tolerance && optimum < math.Inf(1)) {
					t.Fatalf("%s, seed %d: the optimum %v became %v", family.Name, seed, optimum, got)
				}
			}
		}
	}
}

func TestTiedVariablesAreMerged(t *testing.T) {
	inf := math.Inf(1)
	n := New([]int32{3, 3, 3})
	n.Add(Factor{Scope: []int32{0, 1}, Values: []float64{inf, 1, inf, inf, inf, 2, 0, inf, inf}})
	n.Add(Factor{Scope: []int32{1, 2}, Values: []float64{9, 9, 3, 0, 9, 9, 9, 0, 9}})
	small, trail := n.Simplify(Rules{Limit: inf}, &search.Meter{})
	if len(small.Counts) != 2 {
		t.Fatalf("%d variables are left, want 2", len(small.Counts))
	}
	for labeling := range int32(9) {
		labels := []int32{labeling / 3, labeling % 3}
		if got, want := n.Energy(trail.Lift(labels)), small.Energy(labels); got != want {
			t.Errorf("%v costs %v, but %v when lifted", labels, want, got)
		}
	}
}

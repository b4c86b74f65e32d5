package mrf_test

import (
	"math"
	"testing"

	"github.com/quench-mrf/quench/solvers/mrf"
)

func TestDroppedCliquesLeaveNoMemberships(t *testing.T) {
	b := mrf.NewBuilder([]int32{2, 2, 2, 9})
	b.AddFactor([]int32{0, 1, 2}, []float64{0, 1, 2, 3, 4, 5, 6, 8})
	b.AddConstraint("row", []mrf.Literal{{Variable: 0, Label: 1, Amount: 1}, {Variable: 3, Label: 8, Amount: 1}}, mrf.Span{Low: 1, High: math.Inf(1)})
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	rest := m.WithoutCliques(func(c int32) bool { return c == 1 })
	if places := rest.Incidence().Memberships; len(places) != 3 || rest.Energy([]int32{0, 1, 1, 0}) != 3 {
		t.Errorf("the memberships are %v", places)
	}
}

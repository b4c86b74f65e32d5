package mrf_test

import (
	"math"
	"testing"

	"github.com/quench-mrf/quench/solvers/mrf"
)

func TestHugeEdgesLimitProofs(t *testing.T) {
	// twice returns two edges with positive weights, which Build takes by its quickest path.
	twice := func(weight, same, apart float64) *mrf.Model {
		b := mrf.NewBuilder([]int32{2, 2})
		b.AddUnary(0, []float64{0, 0.5})
		table := b.AddPotts(2, 2, same, apart)
		b.AddEdge(0, 1, table, weight)
		b.AddEdge(1, 0, table, weight)
		m, err := b.Build()
		if err != nil {
			t.Fatal(err)
		}
		return m
	}
	if twice(1e308, -1, 0).CheckRange() == nil {
		t.Error("rewards that sum to -Inf are accepted")
	}
	if bound, _ := twice(1e308, 1, 1).SoundBound(math.Inf(1)); math.IsInf(bound, 1) {
		t.Error("costs that overflow prove that nothing is feasible")
	}
	if bound, _ := twice(1e17, -1, 0).SoundBound(0.5); bound >= 0 {
		t.Errorf("beside rewards of 2e17, a bound of 0.5 stands as %v", bound)
	}
}

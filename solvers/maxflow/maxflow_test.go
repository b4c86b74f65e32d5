package maxflow

import (
	"context"
	"strings"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/conformance"
	"github.com/quench-mrf/quench/solvers/mrf"
)

func TestConforms(t *testing.T) {
	conformance.Test(t, Solver{}, conformance.Promises{Seeds: 250, Exact: true, Accepts: func(f conformance.Family) bool {
		return f.Submodular && f.Labels == 0 && !f.Tables && !f.Custom
	}})
}

func TestJudgesParallelEdgesTogether(t *testing.T) {
	model := func(second float64) *mrf.Model {
		b := mrf.NewBuilder([]int32{2, 2})
		potts := b.AddPotts(2, 2, 0, 1)
		b.AddUnary(0, []float64{0, 5})
		b.AddUnary(1, []float64{5, 0})
		b.AddEdge(0, 1, potts, 3)
		b.AddEdge(1, 0, potts, second)
		m, _ := b.Build()
		return m
	}
	if result, err := (Solver{}).Solve(context.Background(), model(-1), mrf.Settings{}); err != nil || result.Energy != 2 {
		t.Errorf("got %+v and %v, want energy 2", result, err)
	}
	if err := (Solver{}).Accepts(model(-4)); err == nil || !strings.Contains(err.Error(), "x[1]") {
		t.Errorf("the refusal is %v, want a witness", err)
	}
}

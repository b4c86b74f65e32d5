package maxflow

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/conformance"
	"github.com/quench-mrf/quench/solvers/internal/flow"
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

// Each model finds a graph of its own size waiting, with the same edges or with nearly the same.
func TestASpareGraphShapesNoResult(t *testing.T) {
	const variables = 60
	random := rand.New(rand.NewPCG(1, 2))
	model := func(lastPartner int32) *mrf.Model {
		b := mrf.NewBuilder(slices.Repeat([]int32{2}, variables))
		table := b.AddTable(2, 2, []float64{0, float64(random.IntN(3)), 2, 0})
		for v := range int32(variables) {
			b.AddUnary(v, []float64{float64(random.IntN(6)), float64(random.IntN(6))}) // whole numbers, for ties
			b.AddEdge(v, (v+7)%variables, table, float64(1+random.IntN(2)))
		}
		b.AddEdge(0, lastPartner, table, 9)
		if random.IntN(8) == 0 {
			b.AddUnary(3, []float64{math.Inf(1), math.Inf(1)})
		}
		m, _ := b.Build()
		return m
	}
	for range 200 {
		m := model(1 + random.Int32N(2))
		got, _ := Solver{}.Solve(t.Context(), m, mrf.Settings{})
		spareNetwork.take()
		want, _ := Solver{}.Solve(t.Context(), m, mrf.Settings{})
		if got.Status != want.Status || got.Energy != want.Energy || !slices.Equal(got.Labels, want.Labels) {
			t.Fatalf("a spare graph gives %+v, and a new one %+v", got, want)
		}
	}
}

// networkModel has random arcs, costs and held variables. Its capacities are whole numbers, or now and then huge.
func networkModel(random *rand.Rand, huge float64, paired bool) *mrf.Model {
	const variables = 600
	b := mrf.NewBuilder(slices.Repeat([]int32{2}, variables))
	tables := []int32{b.AddTable(2, 2, []float64{0, 1, 0, 0}), b.AddTable(2, 2, []float64{1, 0, 3, 2 * float64(random.IntN(2))})}
	forbids := b.AddTable(2, 2, []float64{0, huge, 0, 0})
	for v := range int32(variables) {
		b.AddUnary(v, []float64{float64(random.IntN(9)), float64(random.IntN(9))})
		for range 3 {
			w := (v + 1 + random.Int32N(variables-1)) % variables
			b.AddEdge(v, w, tables[random.IntN(8)/7], float64(random.IntN(4)))
			if paired {
				b.AddEdge(w, v, tables[0], float64(1+random.IntN(2)))
			}
		}
	}
	for range 4 {
		v := random.Int32N(variables - 1)
		b.Unary(v)[random.IntN(2)] = huge
		b.AddEdge(v, v+1, forbids, 1)
	}
	m, _ := b.Build()
	return m
}

func TestEveryFormOfNetworkAgreesWithAPlainGraph(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	direct, redundant := 0, 0
	for trial := range 120 {
		m := networkModel(random, []float64{5, 1e18, math.Inf(1)}[trial%3], trial%4 == 0)
		problem, form := describe(m)
		if form == flow.OneWay && cutByPseudoflow(problem, 1, nil) != nil {
			direct++
		}
		if form == flow.Redundant {
			redundant++
		}
		var g Graph
		build(&g, m, 1)
		g.Solve(1, nil)
		want := math.Inf(1)
		if labels := labels(&g, m); labels != nil {
			want = m.Energy(labels)
		}
		if got, err := (Solver{}).Solve(t.Context(), m, mrf.Settings{}); err != nil || got.Energy != want {
			t.Fatalf("trial %d gives %v and %v, want %v", trial, got.Energy, err, want)
		}
	}
	if direct < 30 || redundant < 20 {
		t.Errorf("only %d models went straight to pseudoflow, and %d had their arcs paired", direct, redundant)
	}
}

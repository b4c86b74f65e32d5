package constrained_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quench-mrf/quench/solvers/constrained"
	"github.com/quench-mrf/quench/solvers/internal/linear"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Every pair that is chosen costs, and those of the first few variables cost least.
func TestThePlantedSubsetOfADenseModelIsFound(t *testing.T) {
	if testing.Short() {
		t.Skip("a long search, whose goroutines the other tests run too")
	}
	const n, chosen = 200, 20
	rng, b := rand.New(rand.NewPCG(1, 2)), mrf.NewBuilder(slices.Repeat([]int32{2}, n))
	both, all := b.AddTable(2, 2, []float64{0, 0, 0, 1}), make([]mrf.Literal, n)
	for v := range int32(n) {
		all[v] = mrf.Literal{Variable: v, Label: 1, Amount: 1}
		for u := range v {
			cost := 100
			if v >= chosen {
				cost += rng.IntN(20)
			}
			b.AddEdge(u, v, both, float64(cost))
		}
	}
	b.AddConstraint("size", all, mrf.Span{Low: chosen, High: chosen})
	m, _ := b.Build()
	result, err := constrained.Solver{}.Solve(t.Context(), m, mrf.Settings{Steps: 60})
	if want := 100.0 * chosen * (chosen - 1) / 2; err != nil || result.Energy != want {
		t.Errorf("got %v, %v, want %v", result.Energy, err, want)
	}
}

// A weighted Max-SAT file gives its unary costs as tables of one variable.
func TestCostsGivenAsCliquesOfOneStillMakeAProgram(t *testing.T) {
	b := mrf.NewBuilder([]int32{2, 2, 2})
	price := b.AddPotential(mrf.Potential{Dims: []int32{2}, Values: []float64{0, 1}})
	var cover []mrf.Literal
	for v := range int32(3) {
		b.AddClique(mrf.Clique{Members: []int32{v}, Weight: 2, Potential: price})
		cover = append(cover, mrf.Literal{Variable: v, Label: 1, Amount: 1})
	}
	b.AddConstraint("cover", cover, mrf.Span{Low: 1, High: 3})
	m, _ := b.Build()
	if !linear.Of(m).IsSeparable() {
		t.Error("the unused table was taken for a cost that joins variables")
	}
}

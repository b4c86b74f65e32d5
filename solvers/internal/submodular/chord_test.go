package submodular

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/flow"
)

func TestCutEqualsBruteForce(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		costs, unary := make([]float64, 7), make([]float64, 6)
		slope := 3 * rng.Float64()
		var g flow.Graph
		g.Reset(6, 0)
		for v := range unary {
			costs[v+1], unary[v] = costs[v]+slope, 2*rng.NormFloat64()
			slope -= float64(rng.IntN(2))
			g.AddTerminal(int32(v), unary[v], 0)
		}
		AddChords(&g, []int32{0, 1, 2, 3, 4, 5}, nil, Corners(nil, costs))
		g.Solve(1, nil)
		want := 0.0
		for set := range uint(64) {
			cost := costs[bits.OnesCount(set)]
			for v, u := range unary {
				cost += u * float64(set>>v&1)
			}
			want = min(want, cost)
		}
		if math.Abs(g.Flow()-want) > 1e-12 {
			t.Fatalf("costs %v: cut %v, want %v", costs, g.Flow(), want)
		}
	}
}

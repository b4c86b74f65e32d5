package submodular

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/flow"
)

func TestHubsOfCornersCutLikeBruteForce(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		costs, unary := make([]float64, 7), make([]float64, 6)
		slope := 3 * rng.Float64()
		for v := range unary {
			costs[v+1], unary[v] = costs[v]+slope, 2*rng.NormFloat64()
			slope -= float64(rng.IntN(2))
		}
		points, ok := Corners(nil, costs, 3) // five bends in a row need only three
		if !ok {
			t.Fatalf("costs %v are refused", costs)
		}
		var g flow.Graph
		g.Reset(6, 0)
		for v, cost := range unary {
			g.AddTerminal(int32(v), 0, cost+costs[6]/6)
		}
		for i := 1; i < len(points)-1; i++ {
			rise, fall := tent(points, i)
			(&Hub{Members: []int32{0, 1, 2, 3, 4, 5}, Low: -fall, High: rise}).AddTo(&g, make([]float64, 6))
		}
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

func TestCornersRefuseWhatIsNotConcave(t *testing.T) {
	for _, costs := range [][]float64{{0, 1, 3}, {0, math.Inf(1), 0}, {0, 3, 5, 7, 9, 10, 11}} {
		if points, ok := Corners(nil, costs, 1); ok {
			t.Errorf("costs %v have the points %v", costs, points)
		}
	}
}

package dual

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCliqueMinimaAgreeWithEveryEntry(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	// Whole costs, so that the order of the sums does not matter.
	draw := func(n int, forbidden float64) []float64 {
		costs := make([]float64, n)
		for i := range costs {
			if costs[i] = float64(rng.IntN(100) - 50); rng.Float64() < forbidden {
				costs[i] = math.Inf(1)
			}
		}
		return costs
	}
	var w worker
	for range 500 {
		const weight = 2
		labels := 1 + rng.IntN(7)
		w.before, w.after = draw(1+rng.IntN(12), rng.Float64()), draw(1+rng.IntN(9), 0.3)
		values := draw(len(w.before)*labels*len(w.after), 0.2)
		got, want := make([]float64, labels), slices.Repeat([]float64{math.Inf(1)}, labels)
		for i, value := range values {
			row, label, column := i/len(w.after)/labels, i/len(w.after)%labels, i%len(w.after)
			want[label] = min(want[label], w.before[row]+weight*value+w.after[column])
		}
		if w.minimaBetween(got, values, weight); !slices.Equal(got, want) {
			t.Fatalf("minima %v of %v between %v and %v, but the entries give %v", got, values, w.before, w.after, want)
		}
	}
}

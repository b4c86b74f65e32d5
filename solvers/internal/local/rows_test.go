package local

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRowLoopsAgreeWithTheirFormulas(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for length := 1; length < 400; length++ {
		// Few values, so that there are ties, and thirds, so that there is rounding.
		draw := func() []float64 {
			row := make([]float64, 1+length%40)
			for i := range row {
				row[i] = float64(rng.IntN(7)-3) / 3
			}
			return row
		}
		row, after, before, weight := draw(), draw(), draw(), rng.Float64()
		added, shifted := slices.Clone(row), slices.Clone(row)
		addWeightedLong(added, after, weight)
		addDifferenceLong(shifted, after, before, weight)
		for i, cost := range row {
			if added[i] != cost+float64(weight*after[i]) || shifted[i] != cost+float64(weight*(after[i]-before[i])) {
				t.Fatalf("entry %d of %d became %v and %v", i, len(row), added[i], shifted[i])
			}
		}
		if place, least := leastWithNoise(row, after, weight); least != slices.Min(added) || place != slices.Index(added, least) {
			t.Fatalf("the least of %v is not %v, at %d", added, least, place)
		}
	}
}

func TestLabelsAreDrawnByTheirGibbsWeights(t *testing.T) {
	const draws, temperature = 40_000, 2
	rng := rand.New(rand.NewPCG(3, 4))
	for _, labels := range []int{3, 20, noiseLength + 9} {
		costs := slices.Repeat([]float64{1000}, labels)
		costs[0], costs[1], costs[labels-1] = 1, 3, 0
		counts, total := make([]float64, labels), 0.0
		for range draws {
			counts[drawLabel(costs, temperature, logNoise(), rng.Uint64())]++
		}
		for _, cost := range costs {
			total += math.Exp(-cost / temperature)
		}
		for label, cost := range costs {
			if got, want := counts[label]/draws, math.Exp(-cost/temperature)/total; math.Abs(got-want) > 0.02 {
				t.Errorf("label %d of %d has the share %v, not %v", label, labels, got, want)
			}
		}
	}
}

package local

import (
	"math"
	"math/rand/v2"
	"sync"
)

// exponentials holds quantiles of -ln(uniform), shuffled, twice over so that a run may start anywhere.
var exponentials = sync.OnceValue(func() *[2 * noiseLength]float32 {
	var table [2 * noiseLength]float32
	for i, rank := range rand.New(rand.NewPCG(1, 3)).Perm(noiseLength) {
		draw := float32(math.Round(-1024*math.Log((float64(rank)+0.5)/noiseLength)) / 1024)
		table[i], table[noiseLength+i] = draw, draw
	}
	return &table
})

// Thresholds returns n draws from the exponential distribution, or some thousands if that is fewer. By the rule of
// Metropolis, a move is taken if it costs less than the temperature times one of them. The caller must not change them.
func Thresholds(n int, rng *rand.Rand) []float32 {
	return exponentials()[rng.Uint32()%noiseLength:][:min(n, noiseLength)]
}

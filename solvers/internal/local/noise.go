package local

import (
	"math"
	"math/rand/v2"
	"sync"
)

const (
	noiseBits   = 12
	noiseLength = 1 << noiseBits
)

// shuffledQuantiles returns those of a function of a uniform number, twice over so that a run may start anywhere.
func shuffledQuantiles[T float32 | float64](stream uint64, of func(uniform float64) float64) *[2 * noiseLength]T {
	var table [2 * noiseLength]T
	for i, rank := range rand.New(rand.NewPCG(1, stream)).Perm(noiseLength) {
		draw := T(math.Round(1024*of((float64(rank)+0.5)/noiseLength)) / 1024)
		table[i], table[noiseLength+i] = draw, draw
	}
	return &table
}

// gibbsNoise is quantiles of ln(-ln(uniform)).
type gibbsNoise = [2 * noiseLength]float64

var logNoise = sync.OnceValue(func() *gibbsNoise {
	return shuffledQuantiles[float64](2, func(uniform float64) float64 { return math.Log(-math.Log(uniform)) })
})

// nextRandom is a step of Knuth's linear congruential generator, whose high bits are random enough to pick a run of noise.
func nextRandom(random uint64) uint64 { return random*6364136223846793005 + 1 }

// drawLabel returns the place of the least cost + temperature·noise, which is a draw from the Gibbs distribution.
func drawLabel(costs []float64, temperature float64, noise *gibbsNoise, random uint64) int {
	run := func() []float64 { return noise[random>>(64-noiseBits):] }
	best, least := leastWithNoise(costs[:min(len(costs), noiseLength)], run(), temperature)
	for from := noiseLength; from < len(costs); from += noiseLength {
		random = nextRandom(random)
		if place, cost := leastWithNoise(costs[from:min(len(costs), from+noiseLength)], run(), temperature); cost < least {
			best, least = from+place, cost
		}
	}
	return best
}

// exponentials holds quantiles of -ln(uniform).
var exponentials = sync.OnceValue(func() *[2 * noiseLength]float32 {
	return shuffledQuantiles[float32](3, func(uniform float64) float64 { return -math.Log(uniform) })
})

// Thresholds returns n draws from the exponential distribution, or some thousands if that is fewer. By the rule of
// Metropolis, a move is taken if it costs less than the temperature times one of them. The caller must not change them.
func Thresholds(n int, rng *rand.Rand) []float32 {
	return exponentials()[rng.Uint32()%noiseLength:][:min(n, noiseLength)]
}

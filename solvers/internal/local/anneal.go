package local

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
)

const noiseLength = 1 << 12

// logNoise holds quantiles of ln(-ln(uniform)), shuffled. The least of cost + T·noise is a draw from the Gibbs distribution.
var logNoise = sync.OnceValue(func() *[noiseLength]float32 {
	var table [noiseLength]float32
	for i, rank := range rand.New(rand.NewPCG(1, 2)).Perm(noiseLength) {
		table[i] = float32(math.Round(1024*math.Log(-math.Log((float64(rank)+0.5)/noiseLength))) / 1024)
	}
	return &table
})

// Schedule is a range of temperatures.
type Schedule struct{ Hot, Cold float64 }

// At returns the temperature when this share of an anneal is done. It falls evenly, or over a wide range by a steady factor.
func (s Schedule) At(share float64) float64 {
	if s.Hot <= 10*s.Cold {
		return s.Hot + (s.Cold-s.Hot)*share
	}
	return s.Hot * math.Pow(s.Cold/s.Hot, share)
}

// Temperatures returns a schedule that melts and freezes labelings like this one, which should be a local minimum.
// It goes by what the cheapest move of each variable in a sample costs.
func (s *State) Temperatures() Schedule {
	const sample = 256
	var gaps []float64
	for v := 0; v < len(s.labels); v += max(len(s.labels)/sample, 1) {
		_, costs, current := s.Options(int32(v))
		gap := math.Inf(1)
		for _, cost := range costs {
			if rise := math.Abs(cost - costs[current]); rise > 1e-11*s.p.Penalty() {
				gap = min(gap, rise)
			}
		}
		if gap < math.Inf(1) {
			gaps = append(gaps, gap)
		}
	}
	if len(gaps) == 0 {
		gaps = append(gaps, s.p.Penalty())
	}
	slices.Sort(gaps)
	return Schedule{Hot: 0.35 * gaps[len(gaps)*3/4], Cold: 0.08 * gaps[len(gaps)/5]}
}

// Anneal sweeps over the variables while the temperature falls, and draws each one's label from its conditional distribution:
// Geman and Geman, "Stochastic Relaxation, Gibbs Distributions, and the Bayesian Restoration of Images".
// It tells spend of its work every few microseconds.
func (s *State) Anneal(schedule Schedule, sweeps int, rng *rand.Rand, spend func(int64)) {
	noise, random := logNoise(), rng.Uint64()
	for sweep := range sweeps {
		temperature := schedule.At(float64(sweep) / float64(sweeps))
		for v := range int32(len(s.labels)) {
			labels, costs, current := s.Options(v)
			random = random*6364136223846793005 + 1
			at, stride := uint(random>>52), uint(random>>40)|1
			best, least := current, math.Inf(1)
			for i, cost := range costs {
				cost += float64(temperature * float64(noise[at%noiseLength]))
				if cost < least {
					best, least = i, cost
				}
				at += stride
			}
			s.Move(v, labels[best])
			if s.work > 10_000 {
				spend(s.TakeWork())
			}
		}
	}
	spend(s.TakeWork())
}

// RandomLabels returns a random labeling.
func (p *Problem) RandomLabels(rng *rand.Rand) []int32 {
	labels := make([]int32, len(p.counts))
	for v, count := range p.counts {
		labels[v] = rng.Int32N(count)
	}
	return labels
}

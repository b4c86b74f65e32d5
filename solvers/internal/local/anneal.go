package local

import (
	"math"
	"math/rand/v2"
	"slices"
)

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
			labels, costs, current := s.optionsOf(v)
			s.work += drawWork(len(costs))
			random = nextRandom(random)
			if drawn := drawLabel(costs, temperature, noise, random); drawn != current {
				s.Move(v, labels[drawn])
			}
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

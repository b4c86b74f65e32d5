package learn

import (
	"math"
	"math/rand/v2"
)

// measureScales finds the usual size of what each weight multiplies: the mean of its amounts that are not 0, under the truths,
// or else under random labelings. It is 1 for the entries of a table, however rare they are.
func (l *learner) measureScales() error {
	weights := len(l.Start)
	l.scales, l.curvatures = make([]float64, weights), make([]float64, weights)
	rng := rand.New(rand.NewPCG(l.Solve.Seed, 0))
	random := func(e *Example) []int32 {
		labels := make([]int32, len(e.Truth))
		for v, count := range e.Energy.Fixed().LabelCounts() {
			labels[v] = rng.Int32N(count)
		}
		return labels
	}
	for _, labeling := range []func(*Example) []int32{(*Example).filled, random} {
		sums, counts := make([]float64, weights), make([]float64, weights)
		for i := range l.examples {
			e := &l.examples[i]
			err := e.Energy.Features(l.ctx, labeling(e), func(j int32, amount, members float64) {
				sums[j] += math.Abs(amount)
				counts[j] += members
			})
			if err != nil {
				return e.blame(err)
			}
		}
		for j, count := range counts {
			if l.scales[j] == 0 && count > 0 {
				l.scales[j] = sums[j] / count
				l.curvatures[j] = count * l.scales[j] * l.scales[j]
			}
		}
	}
	for j, scale := range l.scales {
		if scale == 0 {
			l.scales[j] = 1
		}
	}
	return nil
}

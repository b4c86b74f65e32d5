package anneal

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/local"
)

// scheduleFor returns the temperatures at which a sweep is expected to take so many uphill moves, at first and at last.
// The rises are what the moves cost at a local minimum.
func scheduleFor(rises []float64, hotMoves, coldMoves float64) local.Schedule {
	const rounding, halvings, mostRises = 1e-9, 16, 512
	stride := 1 + len(rises)/mostRises
	var sample []float64
	for i := 0; i < len(rises); i += stride {
		sample = append(sample, rises[i])
	}
	slices.Sort(sample)
	rises = sample
	if len(rises) == 0 || rises[len(rises)-1] <= 0 {
		return local.Schedule{Hot: 1, Cold: 1}
	}
	negligible := rounding * max(rises[len(rises)/2], 0)
	rises = slices.DeleteFunc(rises, func(rise float64) bool { return rise <= negligible })
	temperature := func(moves float64) float64 {
		moves = min(moves/float64(stride), float64(len(rises))/4)
		low, high := rises[0]/100, rises[len(rises)-1]
		for range halvings {
			middle, expected := math.Sqrt(low)*math.Sqrt(high), 0.0
			for _, rise := range rises {
				expected += math.Exp(-rise / middle)
			}
			if expected < moves {
				low = middle
			} else {
				high = middle
			}
		}
		return high
	}
	return local.Schedule{Hot: temperature(hotMoves), Cold: temperature(coldMoves)}
}

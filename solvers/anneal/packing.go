package anneal

// A packing is annealed by pushes, which evict whatever is in an item's way. See package packing.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/internal/packing"
	"github.com/quench-mrf/quench/solvers/internal/search"
)

// A sweep makes so many uphill pushes for each chosen item, at first and at last.
const hotPushes, coldPushes = 0.3, 0.003

type packingAnnealer struct {
	*search.Coroutine
	state    *packing.State
	schedule local.Schedule
}

func newPackingAnnealer(c *search.Coroutine, p *packing.Problem) *packingAnnealer {
	a := &packingAnnealer{Coroutine: c, state: packing.NewState(p)}
	c.Spend(10 * p.Size())
	a.anneal(nil, 1, 0)
	rises := slices.DeleteFunc(slices.Clone(a.state.Losses), func(loss float64) bool { return math.IsInf(loss, 1) })
	size := float64(a.state.Size())
	a.schedule = scheduleFor(rises, hotPushes*size, coldPushes*size)
	return a
}

func (a *packingAnnealer) anneal(start []int32, heat float64, sweeps int) {
	const descents = 3
	a.state.Reset(start, a.Rng)
	schedule := heated(a.schedule, heat)
	for sweep := range sweeps {
		a.sweep(schedule.At(float64(sweep) / float64(sweeps)))
	}
	for range descents {
		a.sweep(0)
	}
	a.Report(a.state.BestLabels())
}

func (a *packingAnnealer) sweep(temperature float64) {
	for from := 0; from < len(a.state.Losses); {
		thresholds := local.Thresholds(len(a.state.Losses)-from, a.Rng)
		losses := a.state.Losses[from:][:len(thresholds)]
		for i, threshold := range thresholds {
			if losses[i] < temperature*float64(threshold) {
				a.state.Push(int32(from + i))
			}
		}
		from += len(thresholds)
		a.Spend(a.state.TakeWork() + int64(20+2*len(thresholds)/3))
	}
	a.state.Keep()
}

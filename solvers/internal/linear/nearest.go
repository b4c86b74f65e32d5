package linear

// With nothing feasible, a user reads what the labeling breaks. That says most when it breaks little, and a proof of
// infeasibility often comes before any search has tried. So a short anneal of the violations alone has the last word.

import (
	"context"
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Nearest returns a labeling that breaks a model's rows by no more than a given one does. It takes some tens of
// milliseconds at most, and returns nil for a model that is too large for that, or has no rows.
func Nearest(m *mrf.Model, labels []int32) []int32 {
	const mostEntries, mostWork, workPerEntry = 1 << 18, 1e7, 5000
	entries := HardSize(m)
	if entries == 0 || entries+int64(mrf.SizeOf(m).Labels) > mostEntries {
		return nil
	}
	s := hardPart(m)
	s.columns = columnsOf(&s.Rows, len(s.Costs))
	for literal, cost := range s.Costs {
		if !isForbidden(cost) {
			s.Costs[literal] = 0
		}
	}
	nearest := slices.Clone(labels)
	anneal := search.New(search.NewSetup(m, 0, 1), search.Finite, func(c *search.Coroutine) {
		newRepairer(c, s).approach(nearest, min(workPerEntry*entries, mostWork))
	})
	for !anneal.Advance(context.Background()).Exhausted {
		continue
	}
	return nearest
}

// approach anneals with fixed weights, and leaves the labeling that has the least penalty.
func (r *repairer) approach(labels []int32, work int64) {
	const periods, temperature = 100, 0.1 // of a usual amount
	r.start(labels, nil)
	least := math.Inf(1)
	for range periods {
		penalty := 0.0
		for _, row := range r.broken {
			penalty += r.rows[row].penalty(r.rows[row].activity)
		}
		if penalty < least {
			least = penalty
			r.labels(labels)
		}
		for r.work = 0; r.work < work/periods && len(r.broken) > 0; {
			r.tryMove(r.draw(), temperature)
		}
	}
}

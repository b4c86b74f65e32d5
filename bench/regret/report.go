package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/quench-mrf/quench/runtime/display"
)

// contest is the best named solver's run on a model, and auto's.
type contest struct{ best, auto outcome }

// isWorse reports whether an energy is above another by more than rounding.
func isWorse(energy, other float64) bool {
	return energy > other && (math.IsInf(energy, 1) || energy-other > 1e-9*math.Abs(energy))
}

// regret returns how far auto ends above the best named solver, in percent of that one's energy.
func (c contest) regret() float64 {
	if !isWorse(c.auto.Energy, c.best.Energy) {
		return 0
	}
	return 100 * (c.auto.Energy - c.best.Energy) / math.Abs(c.best.Energy)
}

func (c contest) String() string {
	return fmt.Sprintf("%-52s %-8s %14.9g %6.3f s   auto %6.3f s  %.3g%%",
		c.best.Model, c.best.Solver, c.best.Energy, c.best.Seconds, c.auto.Seconds, c.regret())
}

func report(contests []contest) {
	if len(contests) == 0 {
		return
	}
	losses := display.Table{Header: []string{"model", "best named solver", "its energy", "auto", "regret"}}
	worst, times := 0.0, []float64{}
	for _, c := range contests {
		if c.regret() == 0 {
			times = append(times, c.auto.Seconds)
			continue
		}
		worst, times = max(worst, c.regret()), append(times, math.Inf(1))
		losses.Rows = append(losses.Rows, []any{
			c.best.Model, c.best.Solver, fmt.Sprintf("%.9g", c.best.Energy), fmt.Sprintf("%.9g", c.auto.Energy), fmt.Sprintf("%.2g%%", c.regret()),
		})
	}
	slices.Sort(times)
	matched := len(contests) - len(losses.Rows)
	fmt.Printf("\n## auto at %v against the best named solver at %v, %s half\n\n", autoTime, namedTime, *half)
	fmt.Printf("No worse on %d of %d models (%.0f%%), and at most %.2g%% worse. It matches half of them within %.3f s, and three quarters within %.3f s.\n",
		matched, len(contests), 100*float64(matched)/float64(len(contests)), worst, times[len(times)/2], times[3*len(times)/4])
	if len(losses.Rows) > 0 {
		fmt.Printf("\n%s\n", losses.Markdown())
	}
}

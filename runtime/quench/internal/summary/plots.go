package summary

import (
	"cmp"
	"math"
	"slices"

	"github.com/quench-mrf/quench/runtime/display"
)

const (
	shortest    = 1e-6 // seconds; a coarse clock can give 0, which has no logarithm and divides nothing
	smallestGap = 1e-4 // per cent; where the anytime plot draws a gap of 0
)

// Thinned keeps of a trace the points that a plot can tell apart, and the moment at which it reached its last energy.
func Thinned(trace []display.Point) []display.Point {
	const apart = 1.02
	var kept []display.Point
	since := 0.0
	for _, point := range trace {
		point.Seconds = max(point.Seconds, shortest)
		switch n := len(kept); {
		case math.IsInf(point.Energy, 1), n > 0 && point.Energy >= kept[n-1].Energy:
		case n > 0 && point.Seconds < since*apart:
			kept[n-1] = point
		default:
			kept, since = append(kept, point), point.Seconds
		}
	}
	return kept
}

// solved leaves out the problems of which no run found a labeling, since they tell no solver from another.
func (s Summary) solved() Summary {
	lowest := s.lowest()
	s.Runs = slices.DeleteFunc(slices.Clone(s.Runs), func(run Run) bool {
		best, found := lowest[run.Problem]
		return !found || math.IsInf(best, 1)
	})
	return s
}

// gap is the primal gap of Berthold, "Measuring the impact of primal heuristics": from 0 at the best energy up to 1.
func gap(energy, best float64) float64 {
	if reaches(energy, best) {
		return 0
	}
	return min(1, (energy-best)/max(math.Abs(energy), math.Abs(best)))
}

// Anytime plots each solver's mean gap to the best energy against time. A run with no labeling has a gap of 100%.
func (s Summary) Anytime() display.Plot {
	s = s.solved()
	plot := display.Plot{Title: "Anytime", XLabel: "seconds", YLabel: "mean gap to the best energy, %", LogX: true, LogY: true}
	lowest, end := s.lowest(), shortest
	for _, run := range s.Runs {
		end = max(end, run.Seconds)
	}
	type gain struct{ seconds, amount float64 }
	for _, runs := range groupBy(s.Runs, bySolver) {
		var gains []gain
		for _, run := range runs {
			before := 1.0
			for _, point := range run.Trace {
				now := gap(point.Energy, lowest[run.Problem])
				gains, before = append(gains, gain{point.Seconds, before - now}), now
			}
		}
		slices.SortFunc(gains, func(a, b gain) int { return cmp.Compare(a.seconds, b.seconds) })
		series, total := display.Series{Name: runs[0].Solver, Style: display.Step}, float64(len(runs))
		for _, g := range gains {
			total -= g.amount
			series.X, series.Y = append(series.X, g.seconds), append(series.Y, max(100*total/float64(len(runs)), smallestGap))
		}
		plot.Series = append(plot.Series, heldUntil(series, end))
	}
	return plot
}

// Profile is the performance profile of Dolan and Moré, "Benchmarking optimization software with performance profiles":
// the share of a solver's runs that reach the best energy within a multiple of the fastest solver's time.
func (s Summary) Profile() display.Plot {
	s = s.solved()
	plot := display.Plot{Title: "Performance profile", XLabel: "time to the best energy, over the fastest solver's", YLabel: "runs, %", LogX: true}
	lowest, fastest := s.lowest(), map[[2]int]float64{}
	arrival := func(run Run) (seconds float64, arrived bool) {
		for _, point := range run.Trace {
			if reaches(point.Energy, lowest[run.Problem]) {
				return point.Seconds, true
			}
		}
		return 0, false
	}
	for _, run := range s.Runs {
		contest := [2]int{run.Problem, run.Trial}
		if seconds, arrived := arrival(run); arrived {
			fastest[contest] = min(seconds, cmp.Or(fastest[contest], seconds))
		}
	}
	end := 2.0
	for _, runs := range groupBy(s.Runs, bySolver) {
		series := display.Series{Name: runs[0].Solver, Style: display.Step, X: []float64{1}, Y: []float64{0}}
		for _, run := range runs {
			if seconds, arrived := arrival(run); arrived {
				series.X = append(series.X, seconds/fastest[[2]int{run.Problem, run.Trial}])
				series.Y = append(series.Y, 100*float64(len(series.Y))/float64(len(runs)))
			}
		}
		slices.Sort(series.X)
		end = max(end, 1.2*series.X[len(series.X)-1])
		plot.Series = append(plot.Series, series)
	}
	for i, series := range plot.Series {
		plot.Series[i] = heldUntil(series, end)
	}
	return plot
}

func heldUntil(series display.Series, end float64) display.Series {
	if n := len(series.X); n > 0 && series.X[n-1] < end {
		series.X, series.Y = append(series.X, end), append(series.Y, series.Y[n-1])
	}
	return series
}

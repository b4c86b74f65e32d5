package summary

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/quench-mrf/quench/runtime/display"
)

// Infers reports whether the runs are inferences.
func (s Summary) Infers() bool {
	return slices.ContainsFunc(s.Runs, func(run Run) bool { return run.Errors != nil })
}

// inferenceColumns takes the place of the columns that compare solvers.
func (s Summary) inferenceColumns(seconds column, share func(func(Run) bool) func([]Run) float64) []column {
	logZ := func(runs []Run) float64 { return mean(runs, func(r Run) float64 { return r.LogZ }) }
	columns := []column{
		{title: "log Z", digits: 7, figure: logZ}, seconds,
		{title: "exact %", digits: 4, figure: share(func(r Run) bool { return r.Proved })},
	}
	isDoubtful := func(r Run) bool { return r.IsDoubtful }
	if slices.ContainsFunc(s.Runs, isDoubtful) {
		columns = append(columns, column{title: "not mixed %", digits: 4, figure: share(isDoubtful)})
	}
	return columns
}

// errorOfMean gives the standard error of a report's mean over some runs: from their own errors, or from their spread if that is more.
func errorOfMean(name string) func([]Run) float64 {
	return func(runs []Run) float64 {
		finished := float64(len(runs) - count(runs, failed))
		variance := mean(runs, func(r Run) float64 { return r.Errors[name] * r.Errors[name] })
		if spread := deviation(runs, report(name)); !math.IsNaN(spread) && !(spread*spread < variance) {
			variance = spread * spread
		}
		return math.Sqrt(variance / finished)
	}
}

// Curves names what Curve can plot. That is nothing if no param varies.
func (s Summary) Curves() []string {
	if len(s.Params) == 0 {
		return nil
	}
	return append(s.reports(), "energy")
}

// Curve plots the mean of a report, or of the energy, against the last param.
func (s Summary) Curve(name string) display.Plot {
	plot, last := display.Plot{YLabel: name}, len(s.Params)-1
	if last < 0 {
		return plot
	}
	plot.XLabel = s.Params[last]
	figure, isReport := report(name), slices.Contains(s.reports(), name)
	if !isReport && name == "energy" {
		figure = energy
	}
	manySolvers := len(groupBy(s.Runs, bySolver)) > 1
	seriesName := func(run Run) string {
		var words []string
		for i, value := range run.Setting[:last] {
			words = append(words, s.Params[i]+" = "+value)
		}
		if manySolvers {
			words = append(words, run.Solver)
		}
		return strings.Join(words, ", ")
	}
	position := func(runs []Run) float64 {
		x, err := strconv.ParseFloat(runs[0].Setting[last], 64)
		if err != nil {
			return math.NaN()
		}
		return x
	}
	for _, runs := range groupBy(s.Runs, seriesName) {
		series, points := display.Series{Name: seriesName(runs[0])}, groupBy(runs, bySetting)
		slices.SortStableFunc(points, func(a, b []Run) int { return cmp.Compare(position(a), position(b)) })
		for _, point := range points {
			series.X, series.Y = append(series.X, position(point)), append(series.Y, mean(point, figure))
			if isReport {
				series.Spread = append(series.Spread, errorOfMean(name)(point))
			}
		}
		plot.Series = append(plot.Series, series)
	}
	return plot
}

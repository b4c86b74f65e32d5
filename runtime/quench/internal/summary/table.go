package summary

import (
	"math"
	"slices"
	"strconv"

	"github.com/quench-mrf/quench/runtime/display"
)

// column is a figure of each row, and the digits that a reader wants of it.
type column struct {
	title  string
	digits int
	figure func(runs []Run) float64
	// keepsApart adds digits until figures that differ are printed differently.
	keepsApart bool
}

func (s Summary) columns(rows [][]Run) []column {
	lowest := s.lowest()
	share := func(holds func(Run) bool) func([]Run) float64 {
		return func(runs []Run) float64 { return 100 * float64(count(runs, holds)) / float64(len(runs)) }
	}
	of := func(statistic func([]Run, func(Run) float64) float64, figure func(Run) float64) func([]Run) float64 {
		return func(runs []Run) float64 { return statistic(runs, figure) }
	}
	columns := []column{
		{title: "seconds", digits: 3, figure: of(mean, func(r Run) float64 { return r.Seconds })},
		{title: "best %", digits: 4, figure: share(func(r Run) bool { return !r.Failed && reaches(r.Energy, lowest[r.Problem]) })},
		{title: "proved %", digits: 4, figure: share(func(r Run) bool { return r.Proved })},
	}
	if slices.ContainsFunc(s.Runs, func(r Run) bool { return r.EnergyError > 0 }) {
		columns = slices.Insert(columns, 0, column{title: "energy error", digits: 3, figure: of(mean, func(r Run) float64 { return r.EnergyError })})
	}
	if s.Infers() {
		columns = s.inferenceColumns(columns[0], share)
	}
	spreads := []column{{title: "energy sd", digits: 3, figure: of(deviation, energy)}}
	for _, name := range s.reports() {
		columns = append(columns, column{title: name, digits: 5, figure: of(mean, report(name)), keepsApart: true})
		if s.Infers() {
			columns = append(columns, column{title: name + " error", digits: 2, figure: errorOfMean(name)})
		}
		spreads = append(spreads, column{title: name + " sd", digits: 3, figure: of(deviation, report(name))})
	}
	if slices.ContainsFunc(s.Runs, failed) {
		columns = append(columns, column{title: "failed", digits: allDigits, figure: func(runs []Run) float64 { return float64(count(runs, failed)) }})
	}
	if slices.ContainsFunc(rows, func(runs []Run) bool { return len(runs) > 1 }) {
		columns = append(columns, spreads...)
	}
	return columns
}

// allDigits is as many as a table shows.
const allDigits = 10

// rounded never turns digits before the point into zeros. A figure that is kept apart keeps a decimal too.
func (c column) rounded(figures []float64) []float64 {
	for digits := c.digits; ; digits++ {
		shown, meant := make([]float64, len(figures)), map[float64]float64{}
		apart := true
		for i, x := range figures {
			least := len(strconv.FormatFloat(math.Trunc(math.Abs(x)), 'f', 0, 64))
			if c.keepsApart {
				least++
			}
			shown[i], _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', max(digits, least), 64), 64)
			if other, taken := meant[shown[i]]; taken && math.Abs(other-x) > tolerance*math.Abs(x) {
				apart = false
			}
			meant[shown[i]] = x
		}
		if apart || !c.keepsApart || digits >= allDigits {
			return shown
		}
	}
}

// Table has a row for each setting and solver. Unless it is exact, figures other than energies are rounded for reading.
func (s Summary) Table(exact bool) display.Table {
	table := display.Table{Header: slices.Concat(s.Params, []string{"solver", "runs", "energy"})}
	if s.Infers() {
		table.Header[len(s.Params)] = "method"
	}
	var rows [][]Run
	for _, setting := range groupBy(s.Runs, bySetting) {
		solvers := groupBy(setting, bySolver)
		for i, meanEnergy := range meanEnergies(solvers) {
			if s.Infers() { // no mean energy is the best
				meanEnergy = mean(solvers[i], energy)
			}
			var cells []any
			for _, value := range setting[0].Setting {
				cells = append(cells, value)
			}
			table.Rows = append(table.Rows, append(cells, solvers[i][0].Solver, len(solvers[i]), meanEnergy))
		}
		rows = append(rows, solvers...)
	}
	for _, c := range s.columns(rows) {
		figures := make([]float64, len(rows))
		for i, runs := range rows {
			figures[i] = c.figure(runs)
		}
		if !exact {
			figures = c.rounded(figures)
		}
		table.Header = append(table.Header, c.title)
		for i, figure := range figures {
			table.Rows[i] = append(table.Rows[i], figure)
		}
	}
	return table
}

// meanEnergies returns a cell for each solver, with the lowest in bold. A mean that lacks some runs does not compete.
func meanEnergies(solvers [][]Run) []any {
	most := 0
	for _, runs := range solvers {
		most = max(most, len(runs))
	}
	competes := func(runs []Run) bool { return len(solvers) > 1 && len(runs)-count(runs, failed) == most }
	best := math.Inf(1)
	for _, runs := range solvers {
		if competes(runs) {
			best = min(best, mean(runs, energy))
		}
	}
	cells := make([]any, len(solvers))
	for i, runs := range solvers {
		value := mean(runs, energy)
		if cells[i] = value; competes(runs) && reaches(value, best) {
			cells[i] = display.Bold{Value: value}
		}
	}
	return cells
}

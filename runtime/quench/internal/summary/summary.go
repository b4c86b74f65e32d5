// Package summary turns the runs of a sweep into the table and the plots that papers print.
package summary

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/quench-mrf/quench/runtime/display"
)

// tolerance is the relative difference below which two energies are equal: sums in another order differ by less.
const tolerance = 1e-9

// Run is what the summary needs of one run.
type Run struct {
	Problem int      // runs with the same number minimise the same energy
	Trial   int      // which of the seeds
	Setting []string // the value of each varied param
	Solver  string

	Failed  bool // if so, nothing below is set
	Energy  float64
	Proved  bool
	Seconds float64
	Reports map[string]float64
	Trace   []display.Point
}

// Summary is the runs of a sweep, and the names of the params that their settings give values to.
type Summary struct {
	Params []string
	Runs   []Run
}

// lowest returns the best energy that any run found for each problem.
func (s Summary) lowest() map[int]float64 {
	lowest := map[int]float64{}
	for _, run := range s.Runs {
		if best, found := lowest[run.Problem]; !run.Failed && (!found || run.Energy < best) {
			lowest[run.Problem] = run.Energy
		}
	}
	return lowest
}

func reaches(energy, best float64) bool {
	return !math.IsInf(energy, 1) && energy <= best+tolerance*math.Abs(best)
}

// groupBy splits runs by a key, in the order in which the keys first come.
func groupBy(runs []Run, key func(Run) string) (groups [][]Run) {
	places := map[string]int{}
	for _, run := range runs {
		name := key(run)
		if _, found := places[name]; !found {
			places[name], groups = len(groups), append(groups, nil)
		}
		groups[places[name]] = append(groups[places[name]], run)
	}
	return groups
}

func bySolver(run Run) string { return run.Solver }

func bySetting(run Run) (key string) {
	for _, value := range run.Setting {
		key += value + "\x00"
	}
	return key
}

// mean averages a figure over the finished runs that have it. It is NaN where none does.
func mean(runs []Run, figure func(Run) float64) float64 {
	sum, count := 0.0, 0.0
	for _, run := range runs {
		if value := figure(run); !run.Failed && !math.IsNaN(value) {
			sum, count = sum+value, count+1
		}
	}
	return sum / count
}

func count(runs []Run, holds func(Run) bool) (n int) {
	for _, run := range runs {
		if holds(run) {
			n++
		}
	}
	return n
}

func failed(run Run) bool    { return run.Failed }
func energy(run Run) float64 { return run.Energy }

// Table has a row for each setting and solver. Unless it is exact, figures other than energies are rounded for reading.
func (s Summary) Table(exact bool) display.Table {
	round := func(x float64, digits int) float64 {
		if !exact {
			x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64)
		}
		return x
	}
	share := func(runs []Run, holds func(Run) bool) float64 {
		return round(100*float64(count(runs, holds))/float64(len(runs)), 4)
	}
	lowest, reports := s.lowest(), s.reports()
	table := display.Table{Header: slices.Concat(s.Params, []string{"solver", "runs", "energy", "seconds", "best %", "proved %"}, reports)}
	anyFailed := slices.ContainsFunc(s.Runs, failed)
	if anyFailed {
		table.Header = append(table.Header, "failed")
	}
	for _, setting := range groupBy(s.Runs, bySetting) {
		solvers := groupBy(setting, bySolver)
		for i, meanEnergy := range meanEnergies(solvers) {
			runs := solvers[i]
			var row []any
			for _, value := range runs[0].Setting {
				row = append(row, value)
			}
			row = append(row, runs[0].Solver, len(runs), meanEnergy,
				round(mean(runs, func(r Run) float64 { return r.Seconds }), 3),
				share(runs, func(r Run) bool { return !r.Failed && reaches(r.Energy, lowest[r.Problem]) }),
				share(runs, func(r Run) bool { return r.Proved }))
			for _, name := range reports {
				row = append(row, round(mean(runs, report(name)), 5))
			}
			if anyFailed {
				row = append(row, count(runs, failed))
			}
			table.Rows = append(table.Rows, row)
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

func (s Summary) reports() []string {
	names := map[string]float64{}
	for _, run := range s.Runs {
		maps.Copy(names, run.Reports)
	}
	return slices.Sorted(maps.Keys(names))
}

func report(name string) func(Run) float64 {
	return func(run Run) float64 {
		if value, found := run.Reports[name]; found {
			return value
		}
		return math.NaN()
	}
}

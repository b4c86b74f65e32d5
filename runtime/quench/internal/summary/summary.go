// Package summary turns the runs of a sweep into the table and the plots that papers print.
package summary

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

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

	// Of an inference, whose Energy and Reports are expectations, and whose Proved means exact: log Z, and the standard
	// error of each report. A solve has no Errors.
	LogZ       float64
	IsDoubtful bool // its sampler did not mix
	Errors     map[string]float64
	// EnergyError is the standard error of an energy that is an estimate.
	EnergyError float64 `json:",omitempty"`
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

// deviation is the sample standard deviation of a figure over the finished runs that have it. It is NaN for fewer than two.
func deviation(runs []Run, figure func(Run) float64) float64 {
	var values []float64
	for _, run := range runs {
		if value := figure(run); !run.Failed && !math.IsNaN(value) {
			values = append(values, value)
		}
	}
	if len(values) < 2 {
		return math.NaN()
	}
	floats.AddConst(-values[0], values) // so that equal values give exactly 0
	return stat.StdDev(values, nil)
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

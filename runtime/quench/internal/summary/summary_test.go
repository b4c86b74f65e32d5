package summary

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/quench-mrf/quench/runtime/display"
)

// trace takes pairs of seconds and energy.
func trace(numbers ...float64) (points []display.Point) {
	for i := 0; i < len(numbers); i += 2 {
		points = append(points, display.Point{Seconds: numbers[i], Energy: numbers[i+1]})
	}
	return points
}

// contest has two problems, whose best energies are 10 and -4.
func contest() Summary {
	return Summary{Runs: []Run{
		{Problem: 0, Solver: "slow", Energy: 10, Proved: true, Seconds: 4, Trace: trace(1, 20, 4, 10), Reports: map[string]float64{"r": 1}},
		{Problem: 0, Solver: "fast", Energy: 10 + 1e-12, Seconds: 2, Trace: trace(2, 10+1e-12)},
		{Problem: 0, Solver: "frail", Failed: true},
		{Problem: 1, Solver: "slow", Energy: -4, Seconds: 8, Trace: trace(8, -4), Reports: map[string]float64{"r": math.NaN()}},
		{Problem: 1, Solver: "fast", Energy: -2, Seconds: 1, Trace: trace(1, -2)},
		{Problem: 1, Solver: "frail", Energy: -3, Seconds: 5, Trace: trace(5, -3)},
	}}
}

func TestTable(t *testing.T) {
	const want = `| solver | runs | energy | seconds | best % | proved % | r | failed | energy sd | r sd |
|:---|---:|---:|---:|---:|---:|---:|---:|---:|---:|
| slow | 2 | **3** | 6 | 100 | 50 | 1 | 0 | 9.9 | - |
| fast | 2 | 4 | 1.5 | 50 | 0 | - | 0 | 8.49 | - |
| frail | 2 | -3 | 5 | 0 | 0 | - | 1 | - | - |
`
	if diff := cmp.Diff(want, contest().Table(false).Markdown()); diff != "" {
		t.Error(diff)
	}
}

func TestPlots(t *testing.T) {
	s := contest()
	s.Runs = append(s.Runs, Run{Problem: 2, Solver: "slow", Failed: true})
	var got [][]float64
	for _, series := range append(s.Anytime().Series, s.Profile().Series...) {
		got = append(got, series.X, series.Y)
	}
	want := [][]float64{
		{1, 4, 8}, {75, 50, smallestGap}, {1, 2, 8}, {75, 25, 25}, {5, 8}, {62.5, 62.5},
		{1, 1, 2, 2.4}, {0, 50, 100, 100}, {1, 1, 2.4}, {0, 50, 50}, {1, 2.4}, {0, 0},
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-9)); diff != "" {
		t.Error(diff)
	}
}

func TestThinnedKeepsTheLastGain(t *testing.T) {
	got := Thinned(trace(0.5, math.Inf(1), 1, 9, 1.001, 8, 2, 7, 3, 7))
	if diff := cmp.Diff(trace(1.001, 8, 2, 7), got); diff != "" {
		t.Error(diff)
	}
}

func TestReportsThatDifferArePrintedDifferently(t *testing.T) {
	for _, test := range []struct{ reports, want []float64 }{
		{[]float64{1234815, 1234773.5}, []float64{1234815, 1234773.5}},
		{[]float64{1.0 / 3, 2.0 / 3}, []float64{0.33333, 0.66667}},
		{[]float64{0.99999912, 0.99999871}, []float64{0.9999991, 0.9999987}},
		{[]float64{0.1 + 1e-16, 0.1}, []float64{0.1, 0.1}},
	} {
		var s Summary
		for i, value := range test.reports {
			s.Runs = append(s.Runs, Run{Solver: string(rune('a' + i)), Reports: map[string]float64{"r": value}})
		}
		for i, row := range s.Table(false).Rows {
			if row[len(row)-1] != test.want[i] {
				t.Errorf("%v is shown as %v", test.reports[i], row[len(row)-1])
			}
		}
	}
}

package dual

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/quench-mrf/quench/solvers/mrf"
)

func TestSeparableMinimaMatchTheWholeTable(t *testing.T) {
	const labels = 4 * 5 * 6
	rng := rand.New(rand.NewPCG(3, 3))
	for name, test := range map[string]struct {
		cost func(x, y, z float64) float64
		axes int
	}{
		"ramps":       {func(x, y, z float64) float64 { return 0.3 + 0.1*math.Abs(x) + min(math.Abs(y), 2) + z*z/7 }, 3},
		"under a cap": {func(x, y, z float64) float64 { return min(x*x+y*y+z*z, 11) }, 3},
		"lopsided":    {func(x, y, z float64) float64 { return max(x, -2*x) + math.Hypot(y, z) }, 2},
		"walls":       {func(x, y, z float64) float64 { return math.Abs(x) + y*y + math.Log(1/max(0, min(1, 2-math.Abs(z)))) }, 3},
		"Euclidean":   {func(x, y, z float64) float64 { return math.Sqrt(x*x + y*y + z*z) }, 0},
		"rewarding":   {func(x, y, z float64) float64 { return x + y + z }, 0},
	} {
		table, theirs := mrf.Table{Rows: labels, Cols: labels}, make([]float64, labels)
		for a := range labels {
			theirs[a] = 20 * rng.Float64()
			for b := range labels {
				table.Values = append(table.Values, test.cost(float64(a%4-b%4), float64(a/4%5-b/4%5), float64(a/20-b/20)))
			}
		}
		s := table.Separate()
		if s == nil && test.axes == 0 {
			continue
		}
		if s == nil || len(s.Axes) != test.axes {
			t.Errorf("%s: the axes are %+v, want %d", name, s, test.axes)
			continue
		}
		for _, column := range []bool{false, true} {
			var w worker
			l, got, want := &link{weight: 1.5, column: column}, make([]float64, labels), make([]float64, labels)
			w.separableMinima(got, s, l, theirs)
			w.edgeMinima(want, &table, l, theirs)
			for label := range got {
				if math.Abs(got[label]-want[label]) > 1e-12 {
					t.Fatalf("%s: label %d gets %v, want %v", name, label, got[label], want[label])
				}
			}
		}
	}
}

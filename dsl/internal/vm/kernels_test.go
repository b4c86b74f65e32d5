package vm

import (
	"math"
	"slices"
	"testing"

	"github.com/quench-mrf/quench/dsl/internal/ir"
)

// awkward returns two columns that pair each awkward number with each.
func awkward() (a, b []float64) {
	numbers := []float64{0, math.Copysign(0, -1), 1, -1, 2, 2.5, -7, 1e18, 1e-300, math.MaxFloat64, math.Inf(1), math.Inf(-1), math.NaN()}
	for _, x := range numbers {
		for _, y := range numbers {
			a, b = append(a, x), append(b, y)
		}
	}
	return padded(a), padded(b)
}

func padded(column []float64) []float64 {
	return append(make([]float64, 0, len(column)+spareLanes), column...)
}

func same(x, y float64) bool { return x == y || math.IsNaN(x) && math.IsNaN(y) }

func TestKernelsAgreeWithScalar(t *testing.T) {
	a, b := awkward()
	out := padded(a)
	for op := ir.Check; op <= ir.ShiftRight; op++ {
		if op > ir.Check && op < ir.Neg {
			continue
		}
		for _, k := range []kernel{kernelOf(&ir.Node{Op: op}), portableKernel(op)} {
			k(out, a, b)
			for i := range out {
				if want := ir.Scalar(op, a[i], b[i]); !same(out[i], want) {
					t.Errorf("operation %d of %v and %v gives %v, want %v", op, a[i], b[i], out[i], want)
				}
			}
		}
	}
	if got := ir.Scalar(ir.Div, 1, math.Copysign(0, -1)); got < 0 {
		t.Errorf("1 / -0 is %v, want the same as 1 / 0", got)
	}
}

func TestChooseAndLookUp(t *testing.T) {
	a, b := awkward()
	got, want := padded(a), padded(a)
	choose(got, a, b, a)
	portableChoose(want, a, b, a)
	for i := range got {
		if !same(got[i], want[i]) {
			t.Errorf("if %v then %v else %v gives %v, want %v", a[i], b[i], a[i], got[i], want[i])
		}
	}
	indexes, nan := padded([]float64{0, 2, 1, 0, 1, 3, -1, 1e18, math.NaN()}), math.NaN()
	lookUpFloats(got[:len(indexes)], indexes, []float64{10, 11, 12, 13, 14, 15, 16}, 2, 1)
	for i, x := range []float64{11, 15, 13, 11, 13, nan, nan, nan, nan} {
		if !same(got[i], x) {
			t.Errorf("index %v gives %v, want %v", indexes[i], got[i], x)
		}
	}
}

func TestLookUpInts(t *testing.T) {
	a, _ := awkward()
	indexes := padded(slices.DeleteFunc(a, func(x float64) bool { return x == 2.5 || x == 1e-300 }))
	got, want, entries := padded(indexes), padded(indexes), []int32{-1, 7, 1 << 30, 4, 5, 6}
	lookUpInts(got, indexes, entries, 2, 1)
	lookUp(want, indexes, entries, 2, 1)
	if !slices.EqualFunc(got, want, same) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTally(t *testing.T) {
	numbers := slices.Repeat([]float64{1e18, 0.125, -1e18, 3, -0.5}, 21)
	var vector, portable Tally
	vector.Add(numbers)
	portable.portableAdd(numbers)
	if cost := vector.Cost(); vector != portable || cost.Value() != 21*2.625 || cost.Magnitude != 42e18 {
		t.Errorf("got %v and %v", vector, portable)
	}
}

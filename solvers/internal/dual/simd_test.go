package dual

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func TestMinimaMatchThePortableForm(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	random := func(n int) []float64 {
		numbers := make([]float64, n)
		for i := range numbers {
			if numbers[i] = rng.NormFloat64(); rng.IntN(4) == 0 {
				numbers[i] = math.Inf(1)
			}
		}
		return numbers
	}
	for shape := range 14 * 14 {
		own, theirs := 1+shape/14, 1+shape%14
		costs, values := random(theirs), random(own*theirs)
		got, want := make([]float64, 2*own), make([]float64, 2*own)
		ColumnMinima(got[:own], costs, values, 0.3)
		RowMinima(got[own:], costs, values, 0.3)
		columnMinima(want[:own], costs, values, 0.3)
		rowMinima(want[own:], costs, values, 0.3)
		if !slices.Equal(got, want) {
			t.Fatalf("%d by %d: got %v, want %v", own, theirs, got, want)
		}
	}
}

// randomStrips has costs up to the largest allowed, so that sums saturate.
func randomStrips(seed uint64) *Strips {
	rng := rand.New(rand.NewPCG(seed, 2))
	height, width, labels := 1+rng.IntN(40), 1+rng.IntN(30), 1+rng.IntN(9)
	s := NewStrips(height, width, labels)
	s.Reach = 1 + rng.IntN(4)
	for pixel := range height * width {
		y, x := pixel/width, pixel%width
		step, lane := s.Locate(y, x)
		for a := range labels {
			s.Unary[step*labels+a][lane] = int16(rng.IntN(4*LargestCap + 2))
		}
		for axis, next := range [2][2]int{{y, x + 1}, {y + 1, x}} {
			if next[0] < height && next[1] < width {
				limit := int16(rng.IntN(LargestCap + 1))
				other, otherLane := s.Locate(next[0], next[1])
				from, to := &s.Ahead[step][axis], &s.Behind[other][axis]
				from.Slope[lane], from.Cap[lane] = limit/int16(s.Reach), limit
				to.Slope[otherLane], to.Cap[otherLane] = from.Slope[lane], limit
			}
		}
	}
	return s
}

func TestStripsMatchThePortableForm(t *testing.T) {
	for seed := range uint64(30) {
		fast, plain := randomStrips(seed), randomStrips(seed)
		first, steps := fast.Period, len(fast.Picks)-2*fast.Period
		beliefs := [2][]Vector{make([]Vector, steps*fast.Labels), make([]Vector, steps*fast.Labels)}
		for range 3 {
			got := [2]int{fast.Pass(first, steps, 1, beliefs[0][:fast.Labels]), fast.Pass(first+steps-1, steps, -1, beliefs[0])}
			want := [2]int{
				plain.pass(plain.Ahead, first, steps, 1, beliefs[1][:fast.Labels]),
				plain.pass(plain.Behind, first+steps-1, steps, -1, beliefs[1]),
			}
			fast.Pick(first, steps)
			plain.pick(first, steps)
			if got != want || !slices.Equal(beliefs[0], beliefs[1]) || !reflect.DeepEqual(fast, plain) {
				t.Fatalf("seed %d: the forms differ; their totals are %v and %v", seed, got, want)
			}
		}
	}
}

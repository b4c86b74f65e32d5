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

// randomStrips has costs up to the largest allowed, so that sums saturate. A third are the grids that have one kernel.
func randomStrips(seed uint64) *Strips {
	rng := rand.New(rand.NewPCG(seed, 2))
	rows, width, sizes := 1+rng.IntN(40), 1+rng.IntN(30), [2]int{1 + rng.IntN(9), 1 + rng.IntN(3)}
	if seed%5 == 0 {
		rows, sizes[0] = 1+rows/2, 16+sizes[0] // enough labels for a band
	}
	labels := sizes[0] * sizes[1]
	var bonds []Bond
	for _, offset := range []Offset{{0, 1}, {1 + rng.IntN(20), rng.IntN(5) - 2}, {1, -1}, {0, 2}}[:2+seed%3] {
		b := Bond{Offset: offset, Stages: []Stage{NewStage(labels, labels, 1, nil)}}
		if seed%3 > 0 {
			b.Stages = []Stage{NewStage(labels, sizes[0], 1, randomCosts(rng, sizes[0])), NewStage(labels, sizes[1], sizes[0], randomCosts(rng, sizes[1]))}
		}
		bonds = append(bonds, b)
	}
	s := NewStrips(rows, width, labels, bonds)
	for site := range rows * width {
		row, column := site/width, site%width
		step, lane := s.Locate(row, column)
		for a := range labels - 1 {
			s.Unary[step*labels+a][lane] = int16(rng.IntN(4*LargestCap + 2))
		}
		for k, b := range bonds {
			if row+b.Rows < rows && uint(column+b.Columns) < uint(width) {
				edge, limit := s.Edges(&s.Bonds[k], row, column), int16(rng.IntN(LargestCap+1))
				edge.RaiseLimit(0, limit)
				for stage := range b.Stages {
					edge.SetStage(0, stage, limit/int16(1+rng.IntN(4)), limit)
				}
			}
		}
	}
	s.FindJoined()
	return s
}

// randomCosts returns a table with many entries at its highest, or nil for a ramp.
func randomCosts(rng *rand.Rand, size int) *Costs {
	if rng.IntN(3) == 0 {
		return nil
	}
	values := make([]uint16, size*size)
	for i := range values {
		values[i] = uint16(min(rng.IntN(16*LargestCap), 4*LargestCap))
	}
	if size >= 2*bandLabels && rng.IntN(4) > 0 {
		values[0] = 0
		for i := size; i < len(values); i++ {
			values[i] = values[max(i/size-i%size, i%size-i/size)]
		}
	}
	return NewCosts(size, values)
}

func TestStripsMatchThePortableForm(t *testing.T) {
	defer func() { portable = false }()
	for seed := range uint64(45) {
		var grids [2]*Strips
		var figures [2][]int
		for i := range grids {
			portable, grids[i] = i == 1, randomStrips(seed)
			s := grids[i]
			w := s.NewWorkspace(s.Steps)
			for range 3 {
				for strip := range s.NumStrips() {
					figures[i] = append(figures[i], s.Pass(w, s.FirstStep(strip), s.Steps, Ahead, false))
				}
				for strip := s.NumStrips() - 1; strip >= 0; strip-- {
					figures[i] = append(figures[i], s.Pass(w, s.FirstStep(strip)+s.Steps-1, s.Steps, Behind, true))
					for _, mark := range w.NearBest(s.Line(w.Beliefs, s.Steps/2), LargestCap) {
						figures[i] = append(figures[i], int(mark))
					}
				}
			}
			for strip := range s.NumStrips() {
				s.Pick(w, s.FirstStep(strip), s.Steps)
			}
		}
		if !slices.Equal(figures[0], figures[1]) || !reflect.DeepEqual(grids[0], grids[1]) {
			t.Fatalf("seed %d: the forms differ; their figures are %v", seed, figures)
		}
	}
}

package bk

import (
	"errors"
	"testing"
)

func skipIfMissing(t *testing.T, err error) {
	t.Helper()
	if errors.Is(err, ErrMissing) {
		t.Skip(ErrMissing)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestMinCut(t *testing.T) {
	cut, err := MinCut(&Graph{Source: []float64{5, 1}, Sink: []float64{0.5, 7}, Edges: []Edge{{0, 1, 2, 9}}}, 2)
	skipIfMissing(t, err)
	if cut.Value != 3.5 {
		t.Errorf("the cut is %v, want 3.5", cut.Value)
	}
}

func TestExpand(t *testing.T) {
	points, err := Expand(&Metric{
		Labels: 3,
		Unary:  []float64{9, 0, 9, 1, 2, 3, 9, 9, 0},
		Table:  []float64{0, 1, 2, 1, 0, 1, 2, 1, 0},
		Pairs:  []Pair{{0, 1, 2}, {1, 2, 2}},
	}, []int32{0, 0, 0})
	skipIfMissing(t, err)
	if got := points[len(points)-1].Energy; got != 4 {
		t.Errorf("the energy is %v, want 4", got)
	}
}

func TestDescend(t *testing.T) {
	for _, warm := range []bool{false, true} {
		end, err := Descend(&Convex{
			Unary:    []float64{0, 5, 10, 15, 15, 10, 5, 0},
			Profiles: []float64{9, 4, 1, 0, 1, 4, 9},
			Terms:    []Term{{U: 0, V: 1, Zero: 3, Least: -3, Greatest: 3, Weight: 2}},
		}, []int32{3, 0}, 2, warm)
		skipIfMissing(t, err)
		if end.Energy != 12 {
			t.Errorf("the energy is %v, want 12", end.Energy)
		}
	}
}

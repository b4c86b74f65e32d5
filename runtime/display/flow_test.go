package display

import (
	"slices"
	"strings"
	"testing"

	"github.com/quench-mrf/quench/dsl/array"
)

func vectorLabeling(shape ...int) Labeling {
	width := shape[len(shape)-1]
	l := Labeling{Name: "f", Values: array.New(shape...), Vectors: [][]float64{slices.Repeat([]float64{-2}, width), slices.Repeat([]float64{2}, width)}}
	for i := range l.Values.Data {
		l.Values.Data[i] = float64(i%5 - 2)
	}
	return l
}

func TestVectorLabelsShowInEveryShape(t *testing.T) {
	for want, shape := range map[string][]int{
		"f = [-2, -1]":                              {2},
		"f = [[-2, -1], [0, 1]]":                    {2, 2},
		"f[100]: vectors in [-2..2, -2..2]":         {100, 2},
		"f[9, 11]: vectors in [-2..2, -2..2]":       {9, 11, 2},
		"f[3, 9, 11]: vectors in [-2..2, -2..2]":    {3, 9, 11, 2},
		"f[9, 9]: vectors in [-2..2, -2..2, -2..2]": {9, 9, 3},
	} {
		bundle, err := Summary{Labelings: []Labeling{vectorLabeling(shape...)}}.Display()
		if err != nil || !strings.Contains(bundle[MIMEText], want) {
			t.Errorf("shape %v shows as %q, %v; want %q", shape, bundle[MIMEText], err, want)
		}
	}
	misfit := vectorLabeling(9, 11, 2)
	misfit.Vectors = [][]float64{{1}}
	if _, err := misfit.Display(); err == nil {
		t.Error("vectors of another length are shown")
	}
}

func TestFlowColoursGoByDirectionAndLength(t *testing.T) {
	l := vectorLabeling(1, 5, 2)
	l.Values.Data, l.Mask = []float64{0, 0, 0, 2, 0, 1, 2, 0, 2, 2}, []bool{true, true, true, true, false}
	want := []float64{255, 255, 255, 255, 0, 0, 255, 128, 128, 255, 229, 0, 0, 0, 0}
	if got := l.FlowColours(); !slices.Equal(got.Data, want) {
		t.Errorf("rest, right, half right, down and a masked site have the colours %v", got.Data)
	}
}

// Package stereo builds the energy of examples/stereo.mrf on the Middlebury pairs, for benchmarks.
package stereo

import (
	"fmt"
	"math"
	"path/filepath"

	"github.com/quench-mrf/quench/bench/internal/bk"
	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/runtime/data"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Pair is a pair of images and the number of disparities that covers its scene.
type Pair struct {
	Name        string
	Disparities int
}

// Pairs returns the pairs in the data folder, smallest first.
func Pairs() []Pair {
	return []Pair{{"tsukuba", 16}, {"venus", 20}, {"teddy", 60}, {"motorcycle", 64}}
}

// Model reads the pair from the data folder and returns its energy. If an image is missing, the error is fs.ErrNotExist.
func (p Pair) Model(dataDir string) (*mrf.Model, error) { return p.Truncated(dataDir, 2) }

// Truncated is Model with another limit on the cost of a jump.
func (p Pair) Truncated(dataDir string, truncation int) (*mrf.Model, error) {
	left, _, err := data.Read(filepath.Join(dataDir, "stereo", p.Name+"_left.png"))
	if err != nil {
		return nil, err
	}
	right, _, err := data.Read(filepath.Join(dataDir, "stereo", p.Name+"_right.png"))
	if err != nil {
		return nil, err
	}
	if len(left.Data) != len(right.Data) {
		return nil, fmt.Errorf("the images of %s differ in size", p.Name)
	}
	height, width, labels := left.Shape[0], left.Shape[1], p.Disparities
	counts := make([]int32, height*width)
	for v := range counts {
		counts[v] = int32(labels)
	}
	b := mrf.NewBuilder(counts)
	b.SetShape(height, width)
	jump := make([]float64, labels*labels)
	for i := range jump {
		jump[i] = min(math.Abs(float64(i/labels-i%labels)), float64(truncation))
	}
	table, costs := b.AddTable(int32(labels), int32(labels), jump), b.Unaries(0, int32(len(counts)))
	smooth := func(u, v int) float64 {
		weight := 20.0
		if _, largest := differ(left, u, left, v); largest <= 8 {
			weight *= 2
		}
		return weight
	}
	across, down := make([]float64, len(counts)), make([]float64, len(counts))
	for v := range counts {
		for d := range labels {
			sum, _ := differ(left, v, right, v-min(d, v%width))
			costs[v*labels+d] = min(sum, 60)
		}
		if v%width+1 < width {
			across[v] = smooth(v, v+1)
		}
		if v+width < len(counts) {
			down[v] = smooth(v, v+width)
		}
	}
	bonds := []mrf.Bond{{Offset: []int{0, 1}, Table: table, Weights: across}, {Offset: []int{1, 0}, Table: table, Weights: down}}
	b.AddStencil(mrf.NewStencil(mrf.Stencil{Shape: []int{height, width}, Bonds: bonds}, 1))
	return b.Build()
}

// differ returns the sum and the largest of the differences in the three colours of two pixels.
func differ(a array.Array, p int, b array.Array, q int) (sum, largest float64) {
	for c := range 3 {
		d := math.Abs(a.Data[3*p+c] - b.Data[3*q+c])
		sum, largest = sum+d, max(largest, d)
	}
	return sum, largest
}

// Baseline runs standard expansion over Boykov-Kolmogorov on a model with one metric table, such as Pair.Model's.
// It returns the energy after each move. A nil start is all zeros, as is usual for that algorithm.
func Baseline(m *mrf.Model, start []int32) ([]bk.Point, error) {
	metric := bk.Metric{Labels: m.MaxLabels(), Table: m.Tables()[0].Values}
	for v := range int32(m.NumVariables()) {
		metric.Unary = append(metric.Unary, m.Unary(v)...)
	}
	edges := m.Edges()
	for e, u := range edges.U {
		metric.Pairs = append(metric.Pairs, bk.Pair{U: u, V: edges.V[e], Weight: edges.Weight[e]})
	}
	if start == nil {
		start = make([]int32, m.NumVariables())
	}
	return bk.Expand(&metric, start)
}

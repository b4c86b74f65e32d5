package quench

import (
	"errors"
	"fmt"
	"slices"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/runtime/quench/internal/arrays"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Builder makes a model without the language. Sites are numbered in row-major order, and labels from 0. Its methods
// copy their arguments and remember the first mistake, which Model returns.
type Builder struct {
	host   *Host
	inner  *mrf.Builder
	labels int
	shape  []int
	curves map[string]int32 // potentials by their numbers, so that equal cliques share one
	err    error
}

// NewBuilder is the function NewBuilder.
func (h *Host) NewBuilder(labels int, shape ...int) *Builder {
	b := &Builder{host: h, labels: labels, shape: slices.Clone(shape), curves: map[string]int32{}}
	if b.err = arrays.CheckShape(shape); b.err == nil && (labels < 1 || labels > arrays.MaxElements) {
		b.err = fmt.Errorf("a variable has from 1 to %d labels, not %d", arrays.MaxElements, labels)
	}
	if b.err != nil {
		b.labels, b.shape = 1, []int{0}
	}
	b.inner = mrf.NewBuilder(slices.Repeat([]int32{int32(b.labels)}, array.Size(b.shape)))
	b.inner.SetShape(b.shape...)
	return b
}

// Unary adds a cost for each label of one site.
func (b *Builder) Unary(site int, costs ...float64) {
	b.inner.AddUnary(narrowed([]int{site})[0], costs)
}

// Unaries adds costs to every site, from an array with the model's shape and one more axis for the labels.
func (b *Builder) Unaries(costs any) {
	if a, ok := b.array("Unaries", costs, append(slices.Clone(b.shape), b.labels)); ok {
		for site := range array.Size(b.shape) {
			b.inner.AddUnary(int32(site), a.Data[site*b.labels:][:b.labels])
		}
	}
}

// Table adds a square table of costs for edges to share, and returns its number.
func (b *Builder) Table(costs any) int {
	a, ok := b.array("Table", costs, []int{b.labels, b.labels})
	if !ok {
		return -1
	}
	return int(b.inner.AddTable(int32(b.labels), int32(b.labels), a.Data))
}

// Potts adds the table that costs 1 where two labels differ, and returns its number.
func (b *Builder) Potts() int { return int(b.inner.AddPotts(int32(b.labels), int32(b.labels), 0, 1)) }

// Edge adds weight times a table, whose rows are the labels of p.
func (b *Builder) Edge(p, q, table int, weight float64) {
	ends := narrowed([]int{p, q, table})
	b.inner.AddEdge(ends[0], ends[1], ends[2], weight)
}

// Grid joins each site to the next one along an axis. The weight is a number, or an array of the model's shape that
// gives it at the first site of each pair.
func (b *Builder) Grid(axis, table int, weight any) {
	weights, ok := b.array("Grid", weight, b.shape, []int{})
	if ok && (axis < 0 || axis >= len(b.shape)) {
		b.fail(fmt.Errorf("there is no axis %d in the shape %s", axis, array.FormatShape(b.shape)))
	} else if ok {
		bond := mrf.Bond{Offset: make([]int, len(b.shape)), Table: narrowed([]int{table})[0]}
		bond.Offset[axis] = 1
		if len(weights.Data) == 1 {
			bond.Weight = weights.Data[0]
		} else {
			bond.Weights = slices.Clone(weights.Data)
		}
		b.inner.AddStencil(mrf.NewStencil(mrf.Stencil{Shape: b.shape, Bonds: []mrf.Bond{bond}}, 1))
	}
}

// Clique adds a cost for each configuration of a few sites, with the last site running fastest.
func (b *Builder) Clique(sites []int, costs []float64) {
	b.inner.AddFactor(narrowed(sites), slices.Clone(costs))
}

// Count adds costs[k], where k of the sites have the label. It suits cliques of any size.
func (b *Builder) Count(sites []int, label int, costs []float64) {
	if label < 0 || label >= b.labels || len(costs) != len(sites)+1 {
		b.fail(fmt.Errorf("a count of %d sites takes a label in 0..%d and %d costs, not %d and %d",
			len(sites), b.labels-1, len(sites)+1, label, len(costs)))
		return
	}
	key := fmt.Sprint(label, hashNumbers(costs))
	potential, shared := b.curves[key]
	if !shared {
		curves := append(make([]mrf.Curve, label), mrf.CountCurve(slices.Clone(costs)))
		potential = b.inner.AddPotential(mrf.Potential{Name: "count", Kind: mrf.Summed, Curves: curves})
		b.curves[key] = potential
	}
	b.inner.AddClique(mrf.Clique{Members: narrowed(sites), Weight: 1, Potential: potential})
}

// Model ends the building and returns the model, whose variable is x.
func (b *Builder) Model() (*Model, error) {
	if b.err != nil {
		return nil, b.err
	}
	m, err := b.inner.Build()
	if err != nil {
		return nil, err
	}
	// A model is immutable, so later calls must not reach its memory.
	b.inner, b.err = mrf.NewBuilder(nil), errors.New("this builder has already made its model")
	return b.host.FromMRF("built", m), nil
}

// array converts an argument that must have one of these shapes.
func (b *Builder) array(method string, value any, shapes ...[]int) (Array, bool) {
	a, err := ToArray(value)
	if err == nil && !slices.ContainsFunc(shapes, func(shape []int) bool { return slices.Equal(shape, a.Shape) }) {
		err = fmt.Errorf("the array has the shape %s, not %s", array.FormatShape(a.Shape), array.FormatShape(shapes[0]))
	}
	if err != nil {
		b.fail(fmt.Errorf("%s: %w", method, err))
	}
	return a, b.err == nil
}

func (b *Builder) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

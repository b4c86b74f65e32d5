package main

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// grid is a 4-connected model whose arrays are ready to be filled.
type grid struct {
	*mrf.Builder
	costs []float64
	edges mrf.Edges
	next  int
}

func newGrid(height, width, labels int) *grid {
	b := mrf.NewBuilder(slices.Repeat([]int32{int32(labels)}, height*width))
	b.SetShape(height, width)
	return &grid{Builder: b, costs: b.Unaries(0, int32(height*width)), edges: b.AddEdges(2*height*width - height - width)}
}

func (g *grid) join(p, q int, table int32, weight float64) {
	g.edges.U[g.next], g.edges.V[g.next], g.edges.Table[g.next], g.edges.Weight[g.next] = int32(p), int32(q), table, weight
	g.next++
}

func stereo(left, right array.Array, labels int) (*mrf.Model, error) {
	height, width := left.Shape[0], left.Shape[1]
	g, jump := newGrid(height, width, labels), make([]float64, labels*labels)
	for i := range jump {
		jump[i] = min(math.Abs(float64(i/labels-i%labels)), 2)
	}
	table := g.AddTable(int32(labels), int32(labels), jump)
	weight := func(a, b []float64) float64 {
		if max(math.Abs(a[0]-b[0]), math.Abs(a[1]-b[1]), math.Abs(a[2]-b[2])) <= 8 {
			return 40
		}
		return 20
	}
	for i := range height {
		for j := range width {
			p := i*width + j
			a, costs := left.Data[3*p:][:3], g.costs[p*labels:][:labels]
			for d := range costs {
				b := right.Data[3*(p-min(d, j)):][:3]
				costs[d] = min(math.Abs(a[0]-b[0])+math.Abs(a[1]-b[1])+math.Abs(a[2]-b[2]), 60)
			}
			if j+1 < width {
				g.join(p, p+1, table, weight(a, left.Data[3*(p+1):][:3]))
			}
			if i+1 < height {
				g.join(p, p+width, table, weight(a, left.Data[3*(p+width):][:3]))
			}
		}
	}
	return g.Build()
}

func contrast(prob, image array.Array) (*mrf.Model, error) {
	height, width := prob.Shape[0], prob.Shape[1]
	g := newGrid(height, width, 2)
	table := g.AddPotts(2, 2, 0, 1)
	weight := func(p, q int) float64 {
		a, b := image.Data[3*p:][:3], image.Data[3*q:][:3]
		red, green, blue := a[0]-b[0], a[1]-b[1], a[2]-b[2]
		return 2 * math.Exp(-(red*red+green*green+blue*blue)/800)
	}
	for i := range height {
		for j := range width {
			p := i*width + j
			g.costs[2*p], g.costs[2*p+1] = -math.Log(1-prob.Data[p]), -math.Log(prob.Data[p])
			if j+1 < width {
				g.join(p, p+1, table, weight(p, p+1))
			}
			if i+1 < height {
				g.join(p, p+width, table, weight(p, p+width))
			}
		}
	}
	return g.Build()
}

func ising(field, coupling array.Array) (*mrf.Model, error) {
	height, width := field.Shape[0], field.Shape[1]
	g := newGrid(height, width, 2)
	table := g.AddPotts(2, 2, 1, -1)
	for i := range height {
		for j := range width {
			p := i*width + j
			g.costs[2*p], g.costs[2*p+1] = field.Data[p], -field.Data[p]
			if j+1 < width {
				g.join(p, p+1, table, -coupling.Data[2*p])
			}
			if i+1 < height {
				g.join(p, p+width, table, -coupling.Data[2*p+1])
			}
		}
	}
	return g.Build()
}

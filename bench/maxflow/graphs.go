package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/quench-mrf/quench/bench/internal/bk"
	"github.com/quench-mrf/quench/dsl/array"
)

// family makes graphs of about a given number of nodes. Smoothing is the weight of the edges at one node,
// against terminal capacities of about 1.
type family struct {
	name       string
	smoothings []smoothing
	make       func(nodes int, smoothing float64) *bk.Graph
}

type smoothing struct {
	name   string
	weight float64
}

type offset struct{ x, y, z int }

// lattice joins each cell of a box to the cells at the offsets, more weakly where their values differ.
// The terminal capacities are the values plus noise.
func lattice(size offset, offsets []offset, smoothing float64, value func(x, y, z float64) float64) *bk.Graph {
	n := size.x * size.y * size.z
	cell := func(v int) offset { return offset{v % size.x, v / size.x % size.y, v / size.x / size.y} }
	values := make([]float64, n)
	for v := range values {
		at := cell(v)
		values[v] = value(float64(at.x)/float64(size.x), float64(at.y)/float64(size.y), float64(at.z)/float64(size.z))
	}
	g := noisy(values)
	g.Edges = make([]bk.Edge, 0, n*len(offsets))
	for v := range n {
		at := cell(v)
		for _, step := range offsets {
			if x, y, z := at.x+step.x, at.y+step.y, at.z+step.z; x >= 0 && x < size.x && y < size.y && z < size.z {
				length := math.Sqrt(float64(step.x*step.x + step.y*step.y + step.z*step.z))
				join(g, values, v, (z*size.y+y)*size.x+x, smoothing/float64(2*len(offsets))/length)
			}
		}
	}
	return g
}

func noisy(values []float64) *bk.Graph {
	rng := rand.New(rand.NewPCG(1, 2))
	g := &bk.Graph{Source: make([]float64, len(values)), Sink: make([]float64, len(values))}
	for v, value := range values {
		evidence := value + rng.NormFloat64()
		g.Source[v], g.Sink[v] = max(evidence, 0), max(-evidence, 0)
	}
	return g
}

func join(g *bk.Graph, values []float64, u, v int, weight float64) {
	step := values[u] - values[v]
	weight *= 0.2 + 0.8*math.Exp(-20*step*step)
	g.Edges = append(g.Edges, bk.Edge{U: int32(u), V: int32(v), Forward: weight, Backward: weight})
}

// image segments a photograph, scaled to the wanted size, into its darker and its lighter half.
func image(photo array.Array, offsets []offset) func(int, float64) *bk.Graph {
	height, width := photo.Shape[0], photo.Shape[1]
	grey := make([]float64, height*width)
	for i := range grey {
		grey[i] = (photo.Data[3*i] + photo.Data[3*i+1] + photo.Data[3*i+2]) / 3
	}
	median := slices.Sorted(slices.Values(grey))[len(grey)/2]
	return func(nodes int, smoothing float64) *bk.Graph {
		side := int(math.Round(math.Sqrt(float64(nodes))))
		return lattice(offset{side, side, 1}, offsets, smoothing, func(x, y, _ float64) float64 {
			return (grey[int(y*float64(height))*width+int(x*float64(width))] - median) / 100
		})
	}
}

// blobs is a smooth random field on the unit cube, of about unit size.
func blobs() func(x, y, z float64) float64 {
	rng := rand.New(rand.NewPCG(3, 4))
	var waves [6][4]float64
	for i := range waves {
		waves[i] = [4]float64{8 * rng.NormFloat64(), 8 * rng.NormFloat64(), 8 * rng.NormFloat64(), 7 * rng.Float64()}
	}
	return func(x, y, z float64) (value float64) {
		for _, w := range waves {
			value += math.Sin(w[0]*x+w[1]*y+w[2]*z+w[3]) / 3
		}
		return value
	}
}

func volume(nodes int, smoothing float64) *bk.Graph {
	side := int(math.Round(math.Cbrt(float64(nodes))))
	return lattice(offset{side, side, side}, []offset{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, smoothing, blobs())
}

// irregular joins random points of a square that lie close together, about eight to a point.
// The points are numbered from top to bottom, as a scanner would meet them.
func irregular(nodes int, smoothing float64) *bk.Graph {
	rng, field := rand.New(rand.NewPCG(5, 6)), blobs()
	radius := math.Sqrt(8 / math.Pi / float64(nodes))
	xs, ys, values := make([]float64, nodes), make([]float64, nodes), make([]float64, nodes)
	for v := range nodes {
		xs[v], ys[v] = rng.Float64(), (float64(v)+rng.Float64())/float64(nodes)
		values[v] = field(xs[v], ys[v], 0)
	}
	g := noisy(values)
	columns := make([][]int, int(1/radius)+3)
	for v := range nodes {
		own := int(xs[v]/radius) + 1
		for _, column := range columns[own-1 : own+2] {
			for i := len(column) - 1; i >= 0 && ys[v]-ys[column[i]] < radius; i-- {
				if u := column[i]; math.Hypot(xs[u]-xs[v], ys[u]-ys[v]) < radius {
					join(g, values, u, v, smoothing/8)
				}
			}
		}
		columns[own] = append(columns[own], v)
	}
	return g
}

// seeded has no evidence but a disc that must be on the source's side and a frame that must be on the sink's,
// so all flow travels far.
func seeded(photo array.Array) func(int, float64) *bk.Graph {
	base := image(photo, []offset{{1, 0, 0}, {0, 1, 0}})
	return func(nodes int, smoothing float64) *bk.Graph {
		g := base(nodes, smoothing)
		side := math.Sqrt(float64(len(g.Source)))
		for v := range g.Source {
			x, y := math.Mod(float64(v), side)/side-0.5, math.Floor(float64(v)/side)/side-0.5
			g.Source[v], g.Sink[v] = 0, 0
			if math.Hypot(x, y) < 0.15 {
				g.Source[v] = 1e9
			} else if max(math.Abs(x), math.Abs(y)) > 0.45 {
				g.Sink[v] = 1e9
			}
		}
		return g
	}
}

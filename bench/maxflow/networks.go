package main

// Flow networks, most of them after the families of the first DIMACS challenge. Scale multiplies the number of nodes.

import (
	"math"
	"math/rand/v2"
)

// A network's source is node 0, and its sink is the last node.
type network struct {
	nodes int
	arcs  []arc
}

type arc struct{ from, to, capacity int }

func (n *network) add(from, to, capacity int) { n.arcs = append(n.arcs, arc{from, to, capacity}) }

func (n *network) sink() int { return n.nodes - 1 }

type generator func(scale float64, rng *rand.Rand) *network

func scaled(size int, scale float64) int { return max(int(float64(size)*scale), 2) }

// matching joins each node on the left to some on the right, at random, with unit capacities.
func matching(nodes, degree int) generator {
	return func(scale float64, rng *rand.Rand) *network {
		half := scaled(nodes/2, scale)
		n := &network{nodes: 2*half + 2}
		for v := 1; v <= half; v++ {
			n.add(0, v, 1)
			for range degree {
				n.add(v, half+1+rng.IntN(half), 1)
			}
			n.add(half+v, n.sink(), 1)
		}
		return n
	}
}

// genrmf is Goldfarb and Grigoriadis's stack of square frames. Arcs within a frame are wide, and narrow ones lead to
// a random permutation of the next frame.
func genrmf(side, frames int) generator {
	return func(scale float64, rng *rand.Rand) *network {
		const widest = 1000
		area := side * side
		n := &network{nodes: area * scaled(frames, scale)}
		for first := 0; first < n.nodes; first += area {
			for i, next := range rng.Perm(area) {
				for _, step := range [][2]int{{0, 1}, {0, -1}, {1, 0}, {-1, 0}} {
					row, column := i/side+step[0], i%side+step[1]
					if min(row, column) >= 0 && max(row, column) < side {
						n.add(first+i, first+row*side+column, widest*area)
					}
				}
				if first+area < n.nodes {
					n.add(first+i, first+area+next, 1+rng.IntN(widest))
				}
			}
		}
		return n
	}
}

// levels is Washington's random level graph: each node has arcs to three random nodes of the next level.
func levels(count, width int) generator {
	return func(scale float64, rng *rand.Rand) *network {
		const widest = 10000
		count, width := count, width
		if count > width {
			count = scaled(count, scale)
		} else {
			width = scaled(width, scale)
		}
		n := &network{nodes: count*width + 2}
		for v := 1; v <= width; v++ {
			n.add(0, v, 3*widest)
			n.add(n.sink()-v, n.sink(), 3*widest)
		}
		for v := range (count - 1) * width {
			for range 3 {
				n.add(1+v, 1+(v/width+1)*width+rng.IntN(width), 1+rng.IntN(widest))
			}
		}
		return n
	}
}

// line is Washington's line graph: each node has arcs to random nodes that lie a little way ahead.
func line(nodes, width, degree int) generator {
	return func(scale float64, rng *rand.Rand) *network {
		const widest = 10000
		n := &network{nodes: scaled(nodes, scale) + 2*width}
		for v := 1; v <= width; v++ {
			n.add(0, v, degree*widest)
			n.add(n.sink()-v, n.sink(), degree*widest)
		}
		for v := 1; v < n.sink(); v++ {
			for range degree {
				if to := v + 1 + rng.IntN(width*degree); to < n.sink() {
					n.add(v, to, 1+rng.IntN(widest))
				}
			}
		}
		return n
	}
}

// ak is Cherkassky and Goldberg's network, on which push-relabel and Dinitz's algorithm take quadratic time.
func ak(size int) generator {
	return func(scale float64, _ *rand.Rand) *network {
		k := scaled(size, scale)
		n := &network{nodes: 4*k + 6}
		upper, lower, path := 1, k+2, 2*k+3
		for i := range k {
			n.add(upper+i, upper+i+1, k-i+1)
			n.add(upper+i, lower, 1)
			n.add(lower+i, lower+i+1, k+1)
		}
		n.add(upper+k, lower, 1)
		n.add(upper+k, lower+k, 1)
		for i := range 2*k + 1 {
			n.add(path+i, path+i+1, k)
		}
		for i := range k {
			n.add(path+i, path+2*k+1-i, 1)
		}
		for _, ends := range [][2]int{{0, upper}, {0, path}, {lower + k, n.sink()}, {path + 2*k + 1, n.sink()}} {
			n.add(ends[0], ends[1], 4*k)
		}
		return n
	}
}

// closure is an open pit: a block of ore pays, a block of waste costs, and each needs the five above it removed.
func closure(side, depth int) generator {
	return func(scale float64, rng *rand.Rand) *network {
		const unbounded = 1 << 26
		side := scaled(side, math.Sqrt(scale))
		n := &network{nodes: side*side*depth + 2}
		for v := range side * side * depth {
			x, y, z := v%side, v/side%side, v/side/side
			grade := math.Sin(9*float64(x)/float64(side))*math.Sin(7*float64(y)/float64(side)) + float64(z)/float64(depth)
			if value := int(40*grade+60*rng.NormFloat64()) - 30; value > 0 {
				n.add(0, 1+v, value)
			} else {
				n.add(1+v, n.sink(), 1-value)
			}
			for _, step := range [][2]int{{0, 0}, {0, 1}, {0, -1}, {1, 0}, {-1, 0}} {
				if u, w := x+step[0], y+step[1]; z > 0 && min(u, w) >= 0 && max(u, w) < side {
					n.add(1+v, 1+((z-1)*side+w)*side+u, unbounded)
				}
			}
		}
		return n
	}
}

// mesh joins random points of a square that lie close together, about eight to a point, numbered from top to bottom.
// Its terminal arcs are a smooth signal plus noise, or else hold only a disc and a frame.
func mesh(nodes int, seeded bool) generator {
	return func(scale float64, rng *rand.Rand) *network {
		const unit = 100
		points := scaled(nodes, scale)
		n := &network{nodes: points + 2}
		radius := math.Sqrt(8 / math.Pi / float64(points))
		xs, ys := make([]float64, n.nodes), make([]float64, n.nodes)
		columns := make([][]int, int(1/radius)+3)
		for v := 1; v <= points; v++ {
			xs[v], ys[v] = rng.Float64(), (float64(v)-rng.Float64())/float64(points)
			own := int(xs[v]/radius) + 1
			for _, column := range columns[own-1 : own+2] {
				for i := len(column) - 1; i >= 0 && ys[v]-ys[column[i]] < radius; i-- {
					if u := column[i]; math.Hypot(xs[u]-xs[v], ys[u]-ys[v]) < radius {
						capacity := unit/2 + rng.IntN(2*unit)
						n.add(u, v, capacity)
						n.add(v, u, capacity)
					}
				}
			}
			columns[own] = append(columns[own], v)
			evidence := int(unit * (math.Sin(9*xs[v]+5*ys[v])*math.Sin(11*ys[v])/2 + rng.NormFloat64()))
			if seeded {
				evidence = 100 * unit * discAndFrame(xs[v]-0.5, ys[v]-0.5)
			}
			if evidence > 0 {
				n.add(0, v, evidence)
			} else if evidence < 0 {
				n.add(v, n.sink(), -evidence)
			}
		}
		return n
	}
}

func discAndFrame(x, y float64) int {
	switch {
	case math.Hypot(x, y) < 0.15:
		return 1
	case max(math.Abs(x), math.Abs(y)) > 0.45:
		return -1
	}
	return 0
}

// columns is Ishikawa's graph for denoising a generated picture with a linear cost of jumps, with no trace of its grid.
func columns(side, labels int) generator {
	return func(scale float64, rng *rand.Rand) *network {
		const unbounded, smoothing = 1 << 24, 20
		side, layers := scaled(side, math.Sqrt(scale)), labels-1
		n := &network{nodes: side*side*layers + 2}
		for p := range side * side {
			x, y, first := p%side, p/side, 1+p*layers
			seen := float64(labels)*(0.5+0.4*math.Sin(float64(x/12+y/20))) + 2*rng.NormFloat64()
			cost := func(label int) int { return int(min(15*math.Abs(float64(label)-seen), 60)) + rng.IntN(10) }
			n.add(0, first, cost(0))
			n.add(first+layers-1, n.sink(), cost(layers))
			for v := first; v < first+layers; v++ {
				if v > first {
					n.add(v-1, v, cost(v-first))
					n.add(v, v-1, unbounded)
				}
				if x > 0 {
					n.add(v-layers, v, smoothing)
					n.add(v, v-layers, smoothing)
				}
				if y > 0 {
					n.add(v-side*layers, v, smoothing)
					n.add(v, v-side*layers, smoothing)
				}
			}
		}
		return n
	}
}

package sosmnp

// Wolfe, "Finding the nearest point in a polytope". A visit takes one major step: the rest of the sum moves between
// visits, so more would be wasted. With k points in the corral it costs O(k × size), and one greedy vertex.

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/quench-mrf/quench/internal/buffer"
	"github.com/quench-mrf/quench/internal/memory"
	"github.com/quench-mrf/quench/solvers/internal/submodular"
)

// maxCorralNumbers bounds the memory of a corral. A full one starts afresh from its base.
const maxCorralNumbers = 1 << 18

// mostPoints returns how many points each corral may hold, so that all stay within a quarter of the memory limit.
func mostPoints(members int) int {
	const fewest = 4
	return max(memory.Limit()/4/(8*max(members, 1)), fewest)
}

// isFull reports whether the corral of a term of n members, among so many in all, has used its share of the memory.
func (c *Corral) isFull(n, members int) bool {
	points := len(c.points)
	if points > max(32, maxCorralNumbers/n) {
		return true
	}
	return 8*points*members >= memory.Small && points > mostPoints(members)
}

// Corral is a term's base as a convex combination of affinely independent bases. The zero value is ready.
type Corral struct {
	origin  []float64 // the points are measured from here
	points  [][]float64
	weights []float64
	// factor is the lower Cholesky factor of the points' products plus lift, which stands for an extra coordinate.
	factor [][]float64
	lift   float64
}

// Wolfe is the scratch memory of one goroutine. The zero value is ready.
type Wolfe struct {
	x, vertex, pull, ones []float64
	sorter                submodular.Sorter
}

// Project moves a term's base to the one that gives X the least norm, unless it is halted first.
func (w *Wolfe) Project(p *submodular.Problem, t *submodular.Term, c *Corral, halted func() bool) {
	const (
		tolerance    = 1e-12 // Wolfe's own, as a share of the squared norm
		stepsForEach = 20    // member; he needs one or two, but rounding or a full corral could keep him going
	)
	members, _ := p.Of(t)
	for range stepsForEach * len(members) {
		if gain := w.step(p, t, c); gain <= tolerance*floats.Dot(w.x, w.x) || halted() {
			return
		}
	}
}

// Step moves a term's base towards the one that gives X the least norm.
func (w *Wolfe) Step(p *submodular.Problem, t *submodular.Term, c *Corral) { w.step(p, t, c) }

// step returns how far the vertex that it admitted lay below the base, or 0 if it admitted none.
func (w *Wolfe) step(p *submodular.Problem, t *submodular.Term, c *Corral) (gain float64) {
	members, y := p.Of(t)
	n := len(members)
	if len(c.points) == 0 || c.isFull(n, len(p.Members)) {
		*c = Corral{origin: slices.Clone(y), points: [][]float64{make([]float64, n)}, weights: []float64{1}}
	}
	w.x, w.vertex = buffer.Resized(w.x, n), buffer.Resized(w.vertex, n)
	for i, v := range members {
		w.x[i] = p.X[v]
	}
	w.settle(c, y)
	p.Vertex(t, w.sorter.Order(w.x), w.vertex)
	for i, x := range w.x {
		gain += (x - w.x[0]) * (y[i] - w.vertex[i])
	}
	floats.Sub(w.vertex, c.origin)
	if gain > 0 && w.admit(c) {
		w.settle(c, y)
	} else {
		gain = 0
	}
	for i, v := range members {
		p.X[v] = w.x[i]
	}
	return gain
}

// admit adds w.vertex to the corral, unless it lies in the affine hull.
func (w *Wolfe) admit(c *Corral) bool {
	length := floats.Dot(w.vertex, w.vertex)
	if len(c.factor) == 0 {
		if length == 0 {
			return false
		}
		c.lift, c.factor = length, [][]float64{{math.Sqrt(length)}}
	}
	row := make([]float64, len(c.points), len(c.points)+1)
	for k, point := range c.points {
		row[k] = floats.Dot(point, w.vertex) + c.lift
	}
	c.solveLower(row)
	rest := length + c.lift - floats.Dot(row, row)
	if rest <= 1e-13*(length+c.lift) {
		return false
	}
	c.factor = append(c.factor, append(row, math.Sqrt(rest)))
	c.points, c.weights = append(c.points, slices.Clone(w.vertex)), append(c.weights, 0)
	return true
}

// settle runs the minor cycles: it heads for the best point of the affine hull, and drops each point that runs out of weight.
func (w *Wolfe) settle(c *Corral, y []float64) {
	for len(c.points) > 1 {
		change := w.affineStep(c)
		share, spent := 1.0, -1
		for k, weight := range c.weights {
			if change[k] < 0 && weight <= -share*change[k] {
				share, spent = -weight/change[k], k
			}
		}
		for k := range c.weights {
			c.weights[k] = max(c.weights[k]+share*change[k], 0)
		}
		if spent >= 0 {
			c.drop(spent)
		}
		floats.Scale(1/floats.Sum(c.weights), c.weights)
		copy(w.vertex, c.origin)
		for k, point := range c.points {
			floats.AddScaled(w.vertex, c.weights[k], point)
		}
		for i, value := range w.vertex {
			w.x[i], y[i] = w.x[i]+(value-y[i]), value
		}
		if spent < 0 {
			return
		}
	}
}

// affineStep returns the change of weights, with sum 0, that minimises the norm. Solving for the change and not for
// the weights corrects the rounding of earlier visits.
func (w *Wolfe) affineStep(c *Corral) []float64 {
	w.pull, w.ones = buffer.Resized(w.pull, len(c.points)), buffer.Resized(w.ones, len(c.points))
	for k, point := range c.points {
		w.pull[k], w.ones[k] = -floats.Dot(point, w.x), 1
	}
	floats.AddConst(-w.pull[0], w.pull)
	c.solveLower(w.pull)
	c.solveLower(w.ones)
	floats.AddScaled(w.pull, -floats.Dot(w.pull, w.ones)/floats.Dot(w.ones, w.ones), w.ones)
	for k := len(w.pull) - 1; k >= 0; k-- {
		w.pull[k] /= c.factor[k][k]
		floats.AddScaled(w.pull[:k], -w.pull[k], c.factor[k][:k])
	}
	return w.pull
}

func (c *Corral) solveLower(b []float64) {
	for k, row := range c.factor {
		b[k] = (b[k] - floats.Dot(row[:k], b[:k])) / row[k]
	}
}

// drop removes a point, and rotates the factor back to a triangle.
func (c *Corral) drop(gone int) {
	c.points, c.weights, c.factor = slices.Delete(c.points, gone, gone+1), slices.Delete(c.weights, gone, gone+1), slices.Delete(c.factor, gone, gone+1)
	for k := gone; k < len(c.factor); k++ {
		length := math.Hypot(c.factor[k][k], c.factor[k][k+1])
		cos, sin := c.factor[k][k]/length, c.factor[k][k+1]/length
		for _, row := range c.factor[k:] {
			row[k], row[k+1] = cos*row[k]+sin*row[k+1], cos*row[k+1]-sin*row[k]
		}
		c.factor[k] = c.factor[k][:k+1]
	}
}

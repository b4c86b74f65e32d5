package trws

import (
	"context"
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/dual"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// clip is the unary cost, above a pixel's least, that four edges cannot make up for. No larger cost need be told apart.
const clip = 4*dual.LargestCap + 1

// IsGrid reports whether the solver has its fast path for the model: an image whose edges join neighbours, once each,
// by Potts or truncated linear costs.
func IsGrid(m *mrf.Model) bool {
	_, _, ok := measureGrid(m)
	return ok
}

// measureGrid returns the most by which an edge's costs differ, and the distance at which they do.
func measureGrid(m *mrf.Model) (largest float64, reach int, ok bool) {
	const fewestPixels = 1024
	shape, labels := m.Shape(), int32(m.MaxLabels())
	if len(shape) != 2 || min(shape[0], shape[1]) < dual.Lanes/2 || m.NumVariables() < fewestPixels || m.NumCliques() > 0 ||
		labels > math.MaxInt16 || slices.Min(m.LabelCounts()) != labels {
		return 0, 0, false
	}
	width, joined := int32(shape[1]), make([]uint8, m.NumVariables())
	for edge := range m.EachEdge() {
		t, weight := &m.Tables()[edge.Table], edge.Weight
		u, v, way := min(edge.U, edge.V), max(edge.U, edge.V), uint8(1)
		if v-u == width {
			way = 2
		} else if v-u != 1 || v%width == 0 {
			return 0, 0, false
		}
		slope, height, isRamp := t.Ramp(weight)
		if !isRamp || t.HasInf {
			return 0, 0, false
		}
		distance := 1
		if slope < height {
			distance = int(math.Ceil(height/slope - 1e-9))
		}
		isRepeated, reachDiffers := joined[u]&way != 0, reach > 0 && distance != reach
		if isRepeated || reachDiffers {
			return 0, 0, false
		}
		joined[u], largest, reach = joined[u]|way, max(largest, height), distance
	}
	return largest, reach, largest > 1e-290 && largest < 1e290
}

// newGrid returns nil for a model that is no grid.
func newGrid(ctx context.Context, m *mrf.Model, threads int) *grid {
	largest, reach, ok := measureGrid(m)
	if !ok {
		return nil
	}
	g := &grid{level: newLevel(m.Shape()[0], m.Shape()[1], m.MaxLabels(), threads), labels: make([]int32, m.NumVariables())}
	// With a whole scale, whole costs lose nothing.
	g.Reach, g.scale = reach, dual.LargestCap/largest
	if g.scale >= 1 {
		g.scale = math.Floor(g.scale)
	}
	floors := make([]mrf.Sum, 8*g.strips()) // a cache line apart
	g.eachPixel(ctx, func(strip, y, x int) {
		floors[8*strip].Add(g.quantisePixel(y, x, m.Unary(int32(y*g.width+x))))
	})
	floor := g.quantiseEdges(m)
	for _, part := range floors {
		floor.Add(part.Value())
	}
	g.floor = floor.Value()
	g.startCoarsely(ctx)
	return g
}

// quantiseEdges returns the constant and what the edges cost at least.
func (g *grid) quantiseEdges(m *mrf.Model) (floor mrf.Sum) {
	floor.Add(m.Constant())
	for edge := range m.EachEdge() {
		t, weight := &m.Tables()[edge.Table], edge.Weight
		slope, height, _ := t.Ramp(weight)
		u, v := min(edge.U, edge.V), max(edge.U, edge.V)
		g.setEdge(int(u)/g.width, int(u)%g.width, g.axis(u, v), int16(min(slope, height)*g.scale), int16(height*g.scale))
		floor.Add(weight * t.Same)
	}
	return floor
}

// quantisePixel returns the least of the costs.
func (g *grid) quantisePixel(y, x int, costs []float64) float64 {
	least, scale := slices.Min(costs), g.scale
	if unary, lane := g.line(g.Unary, y, x); least < math.Inf(1) {
		for label, cost := range costs[:len(unary)] {
			unary[label][lane%dual.Lanes] = int16(int32(min((cost-least)*scale, clip)))
		}
	}
	return least
}

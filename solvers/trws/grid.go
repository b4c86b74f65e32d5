package trws

// Message passing on a 4-connected grid, with one 16-bit message an edge.
//
// Invariant: every cost is rounded down to a whole number of quanta, and the arithmetic on those is exact, so what a
// pass takes off its messages is a true lower bound. Cost: 6 bytes for each pixel and label.

import (
	"context"
	"math"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/internal/dual"
	"github.com/quench-mrf/quench/solvers/internal/pace"
	"github.com/quench-mrf/quench/solvers/internal/simd"
	"github.com/quench-mrf/quench/solvers/internal/stop"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	// run is how many steps a strip takes before it tells the next strip.
	run = 48
	// slowGridGain is the share of the bound, above each pixel's cheapest label, that the last third of the iterations
	// must add for the bound not to have stalled.
	slowGridGain = 1e-4
)

type grid struct {
	*simd.Strips
	height, width int
	threads       int
	scale         float64 // quanta in a unit of energy
	floor         float64 // the energy that the quanta leave out
	total         int     // the bound, in quanta
	ascent        ascent
	labels        []int32
	ended         bool
}

func (g *grid) strips() int { return (g.height + simd.Lanes - 1) / simd.Lanes }

// isCoarse reports whether a quantum for each pixel adds up to a share of the bound that matters.
func (g *grid) isCoarse() bool { return g.total < 1000*len(g.labels) }

func (g *grid) advance(ctx context.Context) stop.Round {
	iterations := min(2+g.ascent.done()/4, 16)
	for range iterations {
		g.pass(ctx, 1)
		g.total = max(g.total, g.pass(ctx, -1))
	}
	g.inOrder(ctx, 1, func(first, steps int) int {
		g.Pick(first, steps)
		return 0
	})
	parallel.For(g.threads, g.height, func(_, y int) {
		step, lane := g.Locate(y, 0)
		for x := range g.width {
			g.labels[y*g.width+x] = int32(g.Picks[step+x][lane])
		}
	})
	gain := g.ascent.record(iterations, float64(g.total))
	return stop.Round{
		Labels:    g.labels,
		Bound:     g.floor + float64(g.total)/g.scale,
		Work:      int64(len(g.labels)) * int64(10+(2*iterations+1)*g.Labels/4),
		Stalled:   gain <= slowGridGain*float64(g.total),
		Exhausted: gain <= slowGridGain/30*float64(g.total),
	}
}

func (g *grid) pass(ctx context.Context, direction int) int {
	return g.inOrder(ctx, direction, func(first, steps int) int { return g.Pass(first, steps, direction) })
}

// inOrder calls do on every run of steps, and adds up what it returns. Each strip follows the one before it closely,
// so threads change the time but not the order.
func (g *grid) inOrder(ctx context.Context, direction int, do func(first, steps int) int) int {
	type counter struct {
		atomic.Int64
		_ [56]byte // keeps counters off each other's cache lines
	}
	strips, steps := g.strips(), g.Period-1
	taken := make([]counter, strips)
	var total atomic.Int64
	parallel.For(g.threads, strips, func(_, turn int) {
		defer taken[turn].Store(math.MaxInt64)
		start := (turn + 1) * g.Period
		if direction < 0 {
			start = (strips-turn)*g.Period + steps - 1
		}
		sum := 0
		for done := 0; done < steps && ctx.Err() == nil; done += run {
			for turn > 0 && taken[turn-1].Load() < int64(done+run+simd.Lanes) {
				runtime.Gosched()
			}
			sum += do(start+direction*done, min(run, steps-done))
			taken[turn].Store(int64(done + run))
		}
		total.Add(int64(sum))
	})
	return int(total.Load())
}

// seed hands a graph of the same model the messages of the last pass, which went up and to the left.
func (g *grid) seed(graph *dual.Graph, meter *pace.Meter) {
	for v := range int32(len(g.labels)) {
		graph.Seed(v, func(other int32, costs []float64) {
			if other < v {
				return
			}
			step, lane := g.Locate(int(other)/g.width, int(other)%g.width)
			for label, message := range g.Messages[g.axis(v, other)][step*g.Labels:][:g.Labels] {
				costs[label] = float64(message[lane]) / g.scale
			}
		})
		meter.Spend(50 + 10*g.Labels)
	}
}

// axis returns 0 for neighbours along a row, and 1 along a column.
func (g *grid) axis(u, v int32) int {
	if int(v-u) == g.width {
		return 1
	}
	return 0
}

// IsGrid reports whether the solver has its fast path for the model: an image whose edges join neighbours, once each,
// by Potts or truncated linear costs.
func IsGrid(m *mrf.Model) bool {
	_, _, ok := measureGrid(m)
	return ok
}

// measureGrid returns the most by which an edge's costs differ, and the distance at which they do.
func measureGrid(m *mrf.Model) (largest float64, reach int, ok bool) {
	const fewestPixels = 1024
	shape, edges, labels := m.Shape(), m.Edges(), int32(m.MaxLabels())
	if len(shape) != 2 || min(shape[0], shape[1]) < simd.Lanes/2 || m.NumVariables() < fewestPixels || m.NumCliques() > 0 ||
		labels > math.MaxInt16 || slices.Min(m.LabelCounts()) != labels {
		return 0, 0, false
	}
	width, joined := int32(shape[1]), make([]uint8, m.NumVariables())
	for e, index := range edges.Table {
		t, weight := &m.Tables()[index], edges.Weight[e]
		u, v, way := min(edges.U[e], edges.V[e]), max(edges.U[e], edges.V[e]), uint8(1)
		if v-u == width {
			way = 2
		} else if v-u != 1 || v%width == 0 {
			return 0, 0, false
		}
		height, distance := weight*(t.Apart-t.Same), 1
		if t.Kind == mrf.TruncatedLinear && weight > 0 {
			distance = int(math.Ceil((t.Apart-t.Same)/t.Slope - 1e-9))
		} else if t.Kind != mrf.Potts {
			return 0, 0, false
		}
		if joined[u]&way != 0 || t.HasInf || height < 0 || e > 0 && distance != reach {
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
	g := &grid{height: m.Shape()[0], width: m.Shape()[1], threads: threads, labels: make([]int32, m.NumVariables())}
	g.Strips = simd.NewStrips(g.height, g.width, m.MaxLabels())
	// With a whole scale, whole costs lose nothing.
	if g.Reach, g.scale = reach, simd.LargestCap/largest; g.scale >= 16 {
		g.scale = math.Floor(g.scale)
	}
	floors := make([]float64, 1+g.strips())
	parallel.For(threads, len(floors), func(_, job int) {
		if job == 0 {
			floors[job] = g.quantiseEdges(m)
		} else if ctx.Err() == nil {
			floors[job] = g.quantiseStrip(m, job-1)
		}
	})
	var floor mrf.Sum
	for _, part := range append(floors, m.Constant()) {
		floor.Add(part)
	}
	g.floor = floor.Value()
	return g
}

// quantiseEdges returns what the edges cost at least.
func (g *grid) quantiseEdges(m *mrf.Model) float64 {
	var floor mrf.Sum
	edges := m.Edges()
	for e, index := range edges.Table {
		t, weight := &m.Tables()[index], edges.Weight[e]
		limit := int16(weight * (t.Apart - t.Same) * g.scale)
		slope := limit
		if t.Kind == mrf.TruncatedLinear {
			slope = min(int16(weight*t.Slope*g.scale), limit)
		}
		u, v := min(edges.U[e], edges.V[e]), max(edges.U[e], edges.V[e])
		axis, y, x := g.axis(u, v), int(u)/g.width, int(u)%g.width
		step, lane := g.Locate(y, x)
		g.Ahead[step][axis].Slope[lane], g.Ahead[step][axis].Cap[lane] = slope, limit
		step, lane = g.Locate(y+axis, x+1-axis)
		g.Behind[step][axis].Slope[lane], g.Behind[step][axis].Cap[lane] = slope, limit
		floor.Add(weight * t.Same)
	}
	return floor.Value()
}

// quantiseStrip returns the sum of the least unary costs. A label that costs more above those than four edges can
// make up for is never chosen, so its cost is clipped.
func (g *grid) quantiseStrip(m *mrf.Model, strip int) float64 {
	const clip = 4*simd.LargestCap + 1
	var floor mrf.Sum
	for t := range g.Period {
		for lane := max(0, t-g.width+1); lane <= min(t, simd.Lanes-1, g.height-1-strip*simd.Lanes); lane++ {
			costs := m.Unary(int32((strip*simd.Lanes+lane)*g.width + t - lane))
			least, unary := slices.Min(costs), g.Unary[((strip+1)*g.Period+t)*g.Labels:][:len(costs)]
			if floor.Add(least); math.IsInf(least, 1) {
				continue
			}
			for label, cost := range costs {
				unary[label][lane%simd.Lanes] = int16(int32(min((cost-least)*g.scale, clip)))
			}
		}
	}
	return floor.Value()
}

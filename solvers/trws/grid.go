package trws

// Message passing on a 4-connected grid, with one 16-bit message an edge.
//
// Invariant: every cost is rounded down to a whole number of quanta, and the arithmetic on those is exact, so what a
// pass takes off its messages is a true lower bound. Cost: 6 bytes for each pixel and label.

import (
	"context"

	"github.com/quench-mrf/quench/solvers/internal/dual"
	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/internal/search"
)

const (
	// firstExpansion is the number of iterations before the first moves. Later ones come at doubling intervals.
	firstExpansion = 4
	// slowGridGain is the share of the bound, above each pixel's cheapest label, that the last third of the iterations
	// must add for the bound not to have stalled.
	slowGridGain = 1e-4
)

type grid struct {
	*level
	scale     float64 // quanta in a unit of energy
	floor     float64 // the energy that the quanta leave out
	total     int     // the bound, in quanta
	ascent    ascent
	labels    []int32
	picked    []int32 // the latest rounding
	crossover local.Crossover
	expansion
	nextExpansion int // the number of iterations before it
	ended         bool
}

func (g *grid) advance(ctx context.Context) search.Round {
	iterations := min(2+g.ascent.done()/4, 16)
	expands := g.ascent.done()+iterations >= max(g.nextExpansion, firstExpansion)
	for i := range iterations {
		g.pass(ctx, 1)
		if expands && i == iterations-1 {
			g.total = max(g.total, g.passAndList(ctx))
		} else {
			g.total = max(g.total, g.pass(ctx, -1))
		}
	}
	g.inOrder(ctx, 1, func(first, steps int, _ []dual.Vector) int {
		g.Pick(first, steps)
		return 0
	})
	work := len(g.labels) * (10 + (2*iterations+1)*g.Labels/3)
	if ctx.Err() != nil {
		return search.Round{Bound: search.NoBound()}
	}
	g.fuse()
	if expands {
		work += len(g.labels)*g.Labels + g.expand(ctx)
		g.nextExpansion = 2 * (g.ascent.done() + iterations)
	}
	gain := g.ascent.record(iterations, float64(g.total))
	return search.Round{
		Labels:    g.labels,
		Bound:     g.floor + float64(g.total)/g.scale,
		Work:      int64(work),
		Stalled:   gain <= slowGridGain*float64(g.total),
		Exhausted: gain <= slowGridGain/30*float64(g.total),
	}
}

// seed hands a graph of the same model the messages of the last pass, which went up and to the left.
func (g *grid) seed(graph *dual.Graph, meter *search.Meter) {
	if g.total < dual.LargestCap {
		return // an edge dwarfs the whole energy, and its messages would swallow the small costs
	}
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

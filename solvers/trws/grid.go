package trws

// Message passing on a grid, with one 16-bit message an edge.
//
// Invariant: every cost is rounded down to a whole number of quanta, and the arithmetic on those is exact, so what a
// pass takes off its messages is a true lower bound. Cost: for each site and label, 2 bytes and 2 more on each bond.

import (
	"context"

	"github.com/quench-mrf/quench/solvers/internal/dual"
	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/internal/search"
)

const (
	// firstExpansion is the number of iterations before the first moves. Later ones come at doubling intervals.
	firstExpansion = 4
	// slowGridGain is the share of the bound, above each site's cheapest label, that the last third of the iterations
	// must add for the bound not to have stalled.
	slowGridGain = 1e-4
)

type grid struct {
	*level
	layout    *layout
	scale     float64 // quanta in a unit of energy
	floor     float64 // the energy that the quanta leave out
	margin    int     // within which a belief nearly favours a label, in quanta
	work      int     // that no round has counted yet
	total     int     // the bound, in quanta
	ascent    ascent
	labels    []int32 // of the sites
	labeling  []int32 // the same, of the variables
	picked    []int32 // the latest rounding
	crossover local.Crossover
	expansion
	moves
	nextExpansion int // the number of iterations before it
	ended         bool
}

func (g *grid) advance(ctx context.Context) search.Round {
	iterations := min(2+g.ascent.done()/4, 16)
	expands := g.ascent.done()+iterations >= max(g.nextExpansion, firstExpansion)
	for i := range iterations {
		g.pass(ctx, dual.Ahead)
		if expands && i == iterations-1 {
			g.total = max(g.total, g.passAndList(ctx))
		} else {
			g.total = max(g.total, g.pass(ctx, dual.Behind))
		}
	}
	g.inOrder(ctx, dual.Ahead, func(_, first, steps int, w *dual.Workspace) int {
		g.Pick(w, first, steps)
		return 0
	})
	work := g.work + 5*len(g.Bonds)*len(g.labels) + (2*iterations+1)*g.passWork()
	g.work = 0
	if ctx.Err() != nil {
		return search.Round{Bound: search.NoBound()}
	}
	g.fuse()
	if expands {
		work += g.passWork() + g.expand(ctx)
		g.nextExpansion = 2 * (g.ascent.done() + iterations)
	}
	work += g.shift(ctx)
	g.layout.labeling(g.labeling, g.labels)
	gain := g.ascent.record(iterations, float64(g.total))
	return search.Round{
		Labels:    g.labeling,
		Bound:     g.floor + float64(g.total)/g.scale,
		Work:      int64(work),
		Stalled:   gain <= slowGridGain*float64(g.total),
		Exhausted: gain <= slowGridGain/30*float64(g.total),
	}
}

// seed hands a graph of the same model the messages of the last pass, which went to the side Behind.
func (g *grid) seed(graph *dual.Graph, meter *search.Meter) {
	if len(g.layout.layers) > 1 {
		return // the graph has other labels
	}
	if g.total < dual.LargestCap {
		return // an edge dwarfs the whole energy, and its messages would swallow the small costs
	}
	for v, from := range g.layout.places {
		var used uint32 // a bit for each bond, since two edges may join the same sites
		graph.Seed(int32(v), func(other int32, costs []float64) {
			to := g.layout.places[other]
			offset := dual.Offset{Rows: int(to.row - from.row), Columns: int(to.column - from.column)}
			for k := range g.Bonds {
				if g.Bonds[k].Offset != offset || used&(1<<k) != 0 {
					continue
				}
				used |= 1 << k
				step, lane := g.Locate(int(to.row), int(to.column))
				for label, message := range g.Line(g.Bonds[k].Messages, step) {
					costs[label] = float64(message[lane]) / g.scale
				}
				return
			}
		})
		meter.Spend(50 + 5*g.Labels*len(g.Bonds))
	}
}

// energy returns that of the labels in whole costs, as a part of the model's.
func (g *grid) energy() float64 {
	total := 0
	var e edge
	for v, label := range g.labels {
		s := g.siteAt(int32(v))
		total += s.unary(label)
		for way := int(dual.Ahead); way < g.ways(); way += 2 {
			if s.find(&e, way) {
				total += e.cost(label, g.labels[e.to])
			}
		}
	}
	return g.floor + float64(total)/g.scale
}

package trws

// A move offers some sites one other label each, and a minimum cut finds which of them should take it. Where an edge would
// rather have just one of its ends move, the cut overstates the cost of that, so a move never raises the energy.

import (
	"context"

	"github.com/quench-mrf/quench/solvers/internal/flow"
)

// mover is a site and the label that it is offered.
type mover struct{ site, label int32 }

// moves is the memory of the move in hand.
type moves struct {
	movers []mover
	nodes  []int32 // for each site, its place among the movers, plus 1
	graph  flow.Graph
}

func (g *grid) propose(v, label int32) {
	if g.labels[v] != label {
		g.movers = append(g.movers, mover{v, label})
		g.nodes[v] = int32(len(g.movers))
	}
}

// move decides on the proposals so far, and returns its effort.
func (g *grid) move(ctx context.Context) (work int) {
	halted := func() bool { return ctx.Err() != nil }
	g.graph.Reset(len(g.movers), len(g.Bonds)*len(g.movers))
	for _, m := range g.movers {
		g.addMover(m.site, m.label)
	}
	solved := g.graph.Solve(g.threads, halted) && !halted()
	for node, m := range g.movers {
		g.nodes[m.site] = 0
		if solved && g.graph.Side(int32(node)) == flow.Sink {
			g.labels[m.site] = m.label
		}
	}
	work, g.movers = 75*len(g.Bonds)*len(g.movers), g.movers[:0]
	return work
}

// addMover adds a site's costs, with the sink's side for taking the label. All are doubled, so that an edge between movers
// can be cut either way at the same whole cost.
func (g *grid) addMover(v, label int32) {
	old, node := g.labels[v], g.nodes[v]-1
	p := g.siteAt(v)
	change := 2 * (p.unary(label) - p.unary(old))
	var e edge
	for way := range g.ways() {
		if !p.find(&e, way) {
			continue
		}
		u := e.to
		now, mine := e.cost(old, g.labels[u]), e.cost(label, g.labels[u])
		if g.nodes[u] == 0 {
			change += 2 * (mine - now)
			continue
		}
		offered := g.movers[g.nodes[u]-1].label
		theirs, both := e.cost(old, offered), e.cost(label, offered)
		change += mine - theirs + both - now
		if apart := float64(mine + theirs - now - both); u > v && apart > 0 {
			g.graph.AddEdge(node, g.nodes[u]-1, apart, apart)
		}
	}
	g.graph.AddTerminal(node, float64(change), 0)
}

// shift offers every site the next label along each axis that has a table, and then the one before. Costs that rise
// smoothly with the distance let whole regions drift so, which no expansion can.
func (g *grid) shift(ctx context.Context) (work int) {
	for _, stage := range g.Bonds[0].Stages {
		if stage.Table == nil {
			continue
		}
		for _, by := range [...]int{1, -1} {
			for v, label := range g.labels {
				if uint(int(label)/stage.Stride%stage.Size+by) < uint(stage.Size) {
					g.propose(int32(v), label+int32(by*stage.Stride))
				}
			}
			work += g.move(ctx)
		}
	}
	return work
}

package flow

import (
	"github.com/quench-mrf/quench/internal/buffer"
	"github.com/quench-mrf/quench/internal/parallel"
)

// Connect is Reset, and then an edge of no capacity from each of us to its partner in vs, on several threads.
func (g *Graph) Connect(nodes int, us, vs []int32, threads int) {
	const leastShare = 1 << 14
	g.nodes, g.arcs = buffer.ResizedDense(g.nodes, nodes), buffer.ResizedDense(g.arcs, 2*len(us))
	g.Restart()
	// Each worker writes the arcs that leave its own nodes, so the lists do not depend on how many there are.
	share := nodes/parallel.Workers(threads, nodes/leastShare) + 1
	parallel.Spans(threads, nodes, share, func(from, to int) {
		all, own, arcs, vs := g.nodes, g.nodes[from:to], g.arcs, vs[:len(us)]
		for i := range own {
			own[i] = node{first: none, parent: none}
		}
		for e, u := range us {
			v := vs[e]
			_, _ = &all[u], &all[v] // the search relies on this check
			if i := uint(int(u) - from); i < uint(len(own)) {
				arcs[2*e], own[i].first = arc{head: v, next: own[i].first}, int32(2*e)
			}
			if i := uint(int(v) - from); i < uint(len(own)) {
				arcs[2*e+1], own[i].first = arc{head: u, next: own[i].first}, int32(2*e+1)
			}
		}
	})
}

// Restart drops the search trees and counts Flow from zero. Until the next Solve, SetEdge and SetExcess may
// overwrite capacities, from several goroutines if each has its own edges and nodes.
func (g *Graph) Restart() { g.flow, g.trees, g.touched = 0, noFlow, g.touched[:0] }

// Truncate is Restart, and removes all but the first nodes and edges. No edge that stays may end in a node that goes.
func (g *Graph) Truncate(nodes, edges int) {
	for a := len(g.arcs) - 1; a >= 2*edges; a-- {
		g.nodes[g.arcs[a^1].head].first = g.arcs[a].next
	}
	for _, n := range g.nodes[nodes:] {
		if n.first != none {
			panic("flow: Truncate would leave an edge without an end")
		}
	}
	g.nodes, g.arcs = g.nodes[:nodes], g.arcs[:2*edges]
	g.Restart()
}

// SetEdge overwrites the residual capacities of an edge, after Connect or Restart.
func (g *Graph) SetEdge(e int32, forward, backward float64) {
	pair := g.arcs[2*e:][:2]
	pair[0].residual, pair[1].residual = forward, backward
}

// SetExcess overwrites v's source capacity less its sink capacity, after Connect or Restart.
func (g *Graph) SetExcess(v int32, excess float64) { g.nodes[v].excess = excess }

package gc

import (
	"math"

	"github.com/quench-mrf/quench/internal/buffer"
	"github.com/quench-mrf/quench/solvers/internal/submodular"
)

// maxDirect is the most members of a count that exchange flow directly. A larger one gets hubs.
const maxDirect = 16

// unreachable is the label of a node that can reach no demand.
const unreachable = math.MaxInt32 - 1

// node is a variable. Its arcs and places end where those of the next node start.
type node struct {
	x              float64 // negative is excess, positive is demand
	arcs           int32
	direct, spokes int32 // where its places in small terms start, and those in large ones
	queued         bool
}

type arc struct {
	residual float64
	to, back int32
}

// place is a member of a term: of Problem.Terms if it is small, and otherwise of Network.large.
type place struct{ term, position int32 }

// Network is the flow network of a problem, in memory that it reuses. The zero value is ready.
// It treats a Function as its base, and so then minimises a lower bound.
type Network struct {
	p      *submodular.Problem
	nodes  []node  // and one more, which ends the last
	label  []int32 // a lower bound on the distance to a demand, of the variables and then of the hubs
	arcs   []arc
	places []place
	arcOf  []int32 // of each edge, from its U

	reach []uint16 // for each member of a small term, the members that it can send to
	slack []float64

	stars   submodular.Stars
	large   [][]int32 // the hubs of each large term
	largeOf []int32   // for each large term, its index into large
	unfound []int32   // for each large term, how many of its hubs relabelAll has yet to find
	hubs    []hub
	flows   []float64 // memory for the hubs

	queue, next []int32
	labels      []int32
	work        int // in visits of an arc
	halted      func() bool
}

// IsSmall reports whether the members of a term exchange flow directly. MinNorm takes only such terms.
func IsSmall(t *submodular.Term) bool {
	return t.Kind == submodular.Table || t.Kind == submodular.Count && t.Size <= maxDirect
}

// build lays out the network of a problem.
func (g *Network) build(p *submodular.Problem) {
	n := len(p.X)
	g.p, g.nodes, g.large, g.hubs, g.flows = p, buffer.Resized(g.nodes, n+1), g.large[:0], g.hubs[:0], g.flows[:0]
	g.label, g.labels, g.work = buffer.Resized(g.label, n), buffer.Resized(g.labels, n), 0
	nodes := g.nodes
	clear(nodes)
	for i := range p.Edges {
		nodes[p.Edges[i].U].arcs++
		nodes[p.Edges[i].V].arcs++
	}
	for i := range p.Terms {
		t := &p.Terms[i]
		members, _ := p.Of(t)
		for _, v := range members {
			if IsSmall(t) {
				nodes[v].direct++
			} else if isLarge(t) {
				nodes[v].spokes++
			}
		}
	}
	// Each cursor starts at the end of its run, and filling moves it to the start.
	var arcs, places int32
	for v := range nodes {
		node := &nodes[v]
		arcs += node.arcs
		node.arcs, node.direct, node.spokes = arcs, places+node.direct, places+node.direct+node.spokes
		places = node.spokes
	}
	for v, x := range p.X {
		nodes[v].x = x
	}
	g.arcs, g.places, g.arcOf = buffer.Resized(g.arcs, int(arcs)), buffer.Resized(g.places, int(places)), buffer.Resized(g.arcOf, len(p.Edges))
	for i := len(p.Edges) - 1; i >= 0; i-- {
		e := &p.Edges[i]
		nodes[e.U].arcs--
		nodes[e.V].arcs--
		out, in := nodes[e.U].arcs, nodes[e.V].arcs
		g.arcs[out], g.arcs[in], g.arcOf[i] = arc{e.Out, e.V, in}, arc{e.In, e.U, out}, out
	}
	g.placeTerms()
}

func (g *Network) placeTerms() {
	p := g.p
	g.reach, g.largeOf = buffer.Resized(g.reach, len(p.Members)), buffer.Resized(g.largeOf, len(p.Terms))
	g.stars.Reset(p, (*hubNetwork)(g))
	for i := range p.Terms {
		t := &p.Terms[i]
		members, _ := p.Of(t)
		switch {
		case (i%1024 == 0 || t.Size > 8) && g.halted():
			return
		case IsSmall(t):
			for position, v := range members {
				g.nodes[v].direct--
				g.places[g.nodes[v].direct] = place{int32(i), int32(position)}
			}
			g.findReach(t)
		case isLarge(t):
			for position, v := range members {
				g.nodes[v].spokes--
				g.places[g.nodes[v].spokes] = place{int32(len(g.large)), int32(position)}
			}
			g.largeOf[i], g.large = int32(len(g.large)), append(g.large, nil)
			g.stars.Activate(int32(i))
		}
	}
}

// Minimise finds a minimiser, which Labels then returns, and reports whether it did. After each stretch of counted
// work it passes its latest labeling and bound to report, unless that is nil, and gives up if that returns false or
// halted returns true. It changes the bases of small terms, so the problem is of no further use.
func (g *Network) Minimise(p *submodular.Problem, halted func() bool, report func(labels []int32, bound float64) bool) bool {
	g.halted = halted
	g.build(p)
	stretch := 16*p.Size() + 1<<18
	for due := stretch; !halted(); {
		g.relabelAll()
		if halted() {
			break
		}
		if len(g.queue) == 0 && !g.refine() {
			return !halted()
		}
		if g.work > due && report != nil {
			due = g.work + max(stretch, g.work/4)
			if !report(g.Labels(), g.Bound()) {
				return false
			}
		}
		g.discharge()
	}
	return false
}

// Labels gives label 1 to the variables that can reach no demand. It is valid until the network is next used.
func (g *Network) Labels() []int32 {
	for v := range g.labels {
		g.labels[v] = g.label[v] / unreachable
	}
	return g.labels
}

// Bound returns the lower bound that the flow proves.
func (g *Network) Bound() float64 {
	x := g.p.X
	for v := range x {
		x[v] = g.nodes[v].x
	}
	bound := g.p.Constant + submodular.NegativePart(x)
	for i := range g.hubs {
		bound += min(g.hubs[i].x, 0)
	}
	return bound
}

// writeBack leaves the flow in a problem that has only small terms.
func (g *Network) writeBack() {
	for v := range g.p.X {
		g.p.X[v] = g.nodes[v].x
	}
	for i, a := range g.arcOf {
		g.p.Edges[i].Out, g.p.Edges[i].In = g.arcs[a].residual, g.arcs[g.arcs[a].back].residual
	}
}

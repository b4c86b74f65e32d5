package flow

// Where flow travels far, the search's paths are long and carry little, and its work has no useful bound. So it has a
// budget, after which pseudoflow takes over the residual graph. The search then plants its trees on the result.
//
// Pseudoflow holds back what is over headroom times the flow so far. If that mattered, the flow has grown by that factor,
// so the range of float64 bounds the number of rounds.

import "math"

// The search's budget, in visits for each node and arc. Planting takes three, and a takeover costs about as much as eight.
const (
	longBudget  = 16
	shortBudget = 5 // for the forms that suit a Network, which a warm start may yet have made easy
)

// A path much longer than the side of a square picture marks a deep network, and its steps count this many times.
const longPathPenalty = 16

// leastBudget keeps small graphs, where no search takes long, from the cost of a takeover.
const leastBudget = 1 << 16

// problem describes the residual graph.
func (g *Graph) problem() Problem {
	return Problem{Nodes: len(g.nodes), Edges: g.Edges(), Excess: g.Excess, Arcs: g.residualArcs}
}

func (g *Graph) residualArcs(arcs []Arc, from, to int) []Arc {
	for a := 2 * from; a < 2*to; a++ {
		if residual := g.arcs[a].residual; residual > 0 {
			arcs = append(arcs, Arc{From: g.arcs[a^1].head, To: g.arcs[a].head, Capacity: residual, id: int32(a)})
		}
	}
	return arcs
}

// budget returns how many visits the search may make before pseudoflow takes over.
func (g *Graph) budget() int {
	size := len(g.nodes) + len(g.arcs)
	isLarge := len(g.nodes) >= 2*leastBlock && g.Edges() >= len(g.nodes)
	if g.trees == noFlow && isLarge {
		form := g.problem().Form()
		if s := g.survey(); form == OneWay && (s.isIdle || !s.isLocal) {
			return 0 // nothing like a picture
		}
		if form == OneWay || form == Seeded {
			return shortBudget * size
		}
	}
	return max(longBudget*size, leastBudget)
}

// canTakeOver reports whether there is room for a Network.
func (g *Graph) canTakeOver() bool {
	more := NetworkBytes(len(g.nodes), len(g.arcs)) - g.network.bytes()
	return len(g.arcs) <= MaxArcs && (g.Affords == nil || more <= 0 || g.Affords(more))
}

// takeOver runs pseudoflow on a graph with no trees, given the flow that this solve has found. It returns false if it is stopped.
func (g *Graph) takeOver(found float64, threads int, stop func() bool) bool {
	g.saturateHeld()
	if math.IsInf(g.flow, 1) {
		return true
	}
	p := &g.network
	if !p.load(g.problem(), threads, stop) {
		return false
	}
	sign := 1.0
	if p.reversed {
		sign = -1
	}
	// The network now holds every excess, and every arc between nodes that are not held.
	whole := true
	for a := 0; a < len(g.arcs); a += 2 {
		if there, back := &g.arcs[a], &g.arcs[a+1]; p.labels[there.head]|p.labels[back.head] == 0 {
			whole = whole && isWhole(there.residual) && isWhole(back.residual)
			there.residual, back.residual = 0, 0
		}
	}
	for v := range g.nodes {
		whole = whole && isWhole(g.nodes[v].excess)
		g.nodes[v].excess = 0
	}
	limit := min(headroom*found, p.safeShare(math.MaxFloat64))
	if whole { // sums are then exact up to 2^53
		limit = max(limit, p.safeShare(1<<53))
	}
	p.start(limit, func(v int32, excess float64) { g.nodes[v].excess = sign * excess })
	drained := p.drain(stop)
	for v := range p.nodes {
		b := &p.nodes[v]
		for _, l := range p.links[b.first:b.end] {
			g.arcs[l.id].residual += l.capacity
		}
		if b.up != none {
			g.arcs[b.id].residual += b.room
			g.arcs[b.id^1].residual += b.flow
		}
		g.nodes[v].excess += sign * b.excess
	}
	g.flow, g.visits = g.flow+p.flow, g.visits+p.work
	return drained
}

func isWhole(x float64) bool { return x == math.Trunc(x) }

// saturateHeld fills every arc that leaves a node of excess +Inf or enters one of -Inf. An infinite arc holds its other end too.
func (g *Graph) saturateHeld() {
	var held []int32
	for v := range g.nodes {
		if math.IsInf(g.nodes[v].excess, 0) {
			held = append(held, int32(v))
		}
	}
	for i := 0; i < len(held) && !math.IsInf(g.flow, 1); i++ {
		n := &g.nodes[held[i]]
		side := sideOf(n.excess)
		for a := n.first; a != none; a = g.arcs[a].next {
			w, along := g.arcs[a].head, a^side.outward()
			amount := g.arcs[along].residual
			if amount <= 0 || g.nodes[w].excess == n.excess {
				continue
			}
			if math.IsInf(amount, 1) {
				held = append(held, w)
			} else {
				g.arcs[along].residual = 0
				g.arcs[along^1].residual += amount
			}
			if side == Source {
				g.AddTerminal(w, amount, 0)
			} else {
				g.AddTerminal(w, 0, amount)
			}
		}
	}
}

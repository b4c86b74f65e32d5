package flow

// The margin of a node is how much more the cheapest cut costs that puts it on the other side. It is the flow that the node
// can still draw from the terminal of its own side (Kohli and Torr, "Measuring uncertainty in graph cut solutions").
//
// No flow is taken back. What a node has drawn stays with it as terminal capacity, which changes the value of no cut, and
// the next node draws it from there. Nodes are taken from neighbour to neighbour, so that paths stay short. A node that runs
// dry has found a cut, which caps the margin of every node within it.
//
// Invariant: the flow is a maximum one, and the two sides share no arc that matters, so they run in parallel.
// Cost: a few short paths for each node, and the size of each distinct cut.

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/quench-mrf/quench/internal/parallel"
)

// marginRounding is the share of a margin that may be missing, so that dust sends no search over a whole region.
const marginRounding = 1e-13

// shortSearch is the most nodes of a search that ends as soon as it may. A longer one shows that the surroundings are
// drained, so it goes on to twice its size, and brings all that it finds nearer.
const shortSearch = 100

// leastHalved is the number of nodes from which each half gets a copy of the graph. That does not depend on the threads,
// so they change no bit of a margin.
const leastHalved = 1 << 12

// hubDegree is the most arcs of a node that a search expands in its turn.
const hubDegree = 64

// Margins returns the margins of the first nodes after a finished Solve, where Free nodes count as on the sink's side. A
// margin is cut off at its cap, and the caps are overwritten. It returns false if it is stopped. The sides stay as they are.
func (g *Graph) Margins(caps []float64, threads int, stop func() bool) bool {
	g.trees = noTrees
	visits := make([]visit, len(g.nodes))
	for a := range g.arcs {
		visits[g.arcs[a].head].degree++
	}
	parts := []drawer{{memory: g.memory(), visits: visits, margins: caps, to: int32(len(caps))}}
	if len(caps) >= leastHalved {
		twin, half := &Graph{nodes: slices.Clone(g.nodes), arcs: slices.Clone(g.arcs)}, int32(len(caps)/2)
		parts = append(parts, drawer{memory: twin.memory(), visits: slices.Clone(visits), margins: caps, from: half, to: parts[0].to})
		parts[0].to = half
	}
	var stopped atomic.Bool
	parallel.For(threads, 2*len(parts), func(_, job int) {
		d, side := parts[job%len(parts)], job/len(parts)
		d.isSource, d.flip, d.sign = side == 1, int32(side), float64(2*side-1)
		if !d.drawAll(stop) {
			stopped.Store(true)
		}
	})
	return !stopped.Load()
}

// visit is what a drawer keeps for a node.
type visit struct {
	search int32 // the latest that reached the node
	arc    int32 // by which it did
	degree int32
	done   bool
}

// drawer finds the margins of one side, within a range of nodes.
type drawer struct {
	memory
	visits    []visit
	margins   []float64
	from, to  int32
	isSource  bool
	flip      int32   // what to xor with an arc to get the one whose capacity a search along it uses
	sign      float64 // of the excess on this side
	searches  int32
	reached   []int32
	postponed []int32 // hubs among those
	work      int
}

func (d *drawer) owns(v int32) bool { return (d.node(v).side == Source) == d.isSource }

func (d *drawer) isDue(v int32) bool {
	return d.from <= v && v < d.to && d.owns(v) && !d.visits[v].done
}

func (d *drawer) drawAll(stop func() bool) bool {
	for first := d.from; first < d.to; first++ {
		if !d.isDue(first) {
			continue
		}
		for v := first; v != none; v = d.nextAfter(v) {
			d.margins[v], d.visits[v].done = d.margin(v), true
			if d.work > pollWork {
				d.work = 0
				if stop() {
					return false
				}
			}
		}
	}
	return true
}

// nextAfter returns the lowest neighbour that is still to do, or none. On a grid that winds along the rows.
func (d *drawer) nextAfter(v int32) int32 {
	next := d.to
	for a := d.node(v).first; a != none; a = d.arc(a).next {
		if w := d.arc(a).head; w < next && d.isDue(w) {
			next = w
		}
	}
	if next == d.to {
		return none
	}
	return next
}

func (d *drawer) margin(v int32) float64 {
	n := d.node(v)
	alone := d.sign * n.excess
	for a := n.first; a != none; a = d.arc(a).next {
		if d.owns(d.arc(a).head) {
			alone += d.arc(a ^ d.flip).residual
		}
		d.work++
	}
	wanted := min(alone, d.margins[v])
	enough := wanted * (1 - marginRounding)
	for d.sign*n.excess < enough {
		if !d.draw(v, enough) {
			held := d.sign * n.excess
			for _, w := range d.reached {
				if d.isDue(w) {
					d.margins[w] = min(d.margins[w], held)
				}
			}
			return held
		}
	}
	return wanted
}

// draw searches breadth first from v, and takes the terminal capacity that it meets, until v holds enough or a path is full.
// It reports whether there was any.
func (d *drawer) draw(v int32, enough float64) (found bool) {
	if d.searches == math.MaxInt32 {
		d.forgetSearches()
	}
	d.searches++
	d.visits[v].search, d.reached, d.postponed = d.searches, append(d.reached[:0], v), d.postponed[:0]
	began, end := d.work, math.MaxInt
	for next, nextHub := 0, 0; next < min(len(d.reached), end) || nextHub < len(d.postponed) && !found; {
		// A hub waits until the search has cost as much as its arcs will.
		var u int32
		isHubDue := nextHub < len(d.postponed) && !found && (next == len(d.reached) || d.work-began > int(d.visits[d.postponed[nextHub]].degree))
		if isHubDue {
			u, began = d.postponed[nextHub], d.work
			nextHub++
		} else {
			u = d.reached[next]
			next++
			if next > 1 && d.visits[u].degree > hubDegree {
				d.postponed = append(d.postponed, u)
				continue
			}
		}
		for a := d.node(u).first; a != none; a = d.arc(a).next {
			d.work++
			w := d.arc(a).head
			if d.arc(a^d.flip).residual <= 0 || !d.owns(w) || d.visits[w].search == d.searches {
				continue
			}
			d.visits[w].search, d.visits[w].arc, d.reached = d.searches, a, append(d.reached, w)
			if d.node(w).excess == 0 {
				continue
			}
			found = true
			if !d.carry(v, w) || d.sign*d.node(v).excess >= enough {
				if len(d.reached) < shortSearch && d.visits[u].degree <= hubDegree {
					return true // a new search costs less than mending the tree
				}
				end = min(end, 2*len(d.reached))
			}
		}
	}
	return found
}

func (d *drawer) forgetSearches() {
	d.searches = 0
	for v := range int32(len(d.visits)) {
		if d.owns(v) {
			d.visits[v].search = 0
		}
	}
}

// carry moves all that w holds towards v, along the path by which the search reached it, and reports whether all arrived.
// What does not fit through an arc stays before it. That stocks the surroundings of v for the searches to come.
func (d *drawer) carry(v, w int32) (arrived bool) {
	amount := d.sign * d.node(w).excess
	d.node(w).excess, arrived = 0, true
	for w != v {
		a := d.visits[w].arc
		along := d.arc(a ^ d.flip)
		if along.residual <= amount {
			d.node(w).excess += d.sign * (amount - along.residual)
			amount, arrived = along.residual, false
		}
		along.residual -= amount
		d.arc(a ^ d.flip ^ 1).residual += amount
		w = d.arc(a ^ 1).head
		d.work++
	}
	d.node(v).excess += d.sign * amount
	return arrived
}

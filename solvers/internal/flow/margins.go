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

	"github.com/quench-mrf/quench/internal/parallel"
)

// marginRounding is the share of a margin that may be missing, so that dust sends no search over a whole region.
const marginRounding = 1e-13

// Margins returns the margins of the first nodes after a finished Solve, where Free nodes count as on the sink's side. A
// margin is cut off at its cap, and the caps are overwritten. It returns false if it is stopped. The sides stay as they are.
func (g *Graph) Margins(caps []float64, threads int, stop func() bool) bool {
	g.trees = noTrees
	var finished [2]bool
	visits := make([]visit, len(g.nodes))
	parallel.For(threads, 2, func(_, side int) {
		d := drawer{memory: g.memory(), visits: visits, margins: caps, isSource: side == 1, flip: int32(side), sign: float64(2*side - 1)}
		finished[side] = d.drawAll(stop)
	})
	return finished[0] && finished[1]
}

// visit is what a drawer keeps for a node.
type visit struct {
	search int32 // the latest that reached the node
	arc    int32 // by which it did
	done   bool
}

// drawer finds the margins of one side.
type drawer struct {
	memory
	visits   []visit
	margins  []float64
	isSource bool
	flip     int32   // what to xor with an arc to get the one whose capacity a search along it uses
	sign     float64 // of the excess on this side
	searches int32
	reached  []int32
	work     int
}

func (d *drawer) owns(v int32) bool { return (d.node(v).side == Source) == d.isSource }

func (d *drawer) drawAll(stop func() bool) bool {
	for first := range int32(len(d.margins)) {
		if !d.owns(first) || d.visits[first].done {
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
	next := int32(len(d.margins))
	for a := d.node(v).first; a != none; a = d.arc(a).next {
		if w := d.arc(a).head; w < next && d.owns(w) && !d.visits[w].done {
			next = w
		}
	}
	if int(next) == len(d.margins) {
		return none
	}
	return next
}

func (d *drawer) margin(v int32) float64 {
	n := d.node(v)
	held := d.sign * n.excess
	alone := held
	for a := n.first; a != none; a = d.arc(a).next {
		if d.owns(d.arc(a).head) {
			alone += d.arc(a ^ d.flip).residual
		}
		d.work++
	}
	wanted := min(alone, d.margins[v])
	enough := wanted * (1 - marginRounding)
	for held < enough {
		drawn := d.draw(v, wanted-held)
		if drawn == 0 {
			for _, w := range d.reached {
				if int(w) < len(d.margins) && !d.visits[w].done {
					d.margins[w] = min(d.margins[w], held)
				}
			}
			return held
		}
		held += drawn
		n.excess = d.sign * held
	}
	return wanted
}

// draw searches breadth first from v, and fills the path to each node with terminal capacity, up to an amount in all.
func (d *drawer) draw(v int32, amount float64) (drawn float64) {
	if d.searches == math.MaxInt32 {
		d.forgetSearches()
	}
	d.searches++
	d.visits[v].search, d.reached = d.searches, append(d.reached[:0], v)
	for i := 0; i < len(d.reached); i++ {
		for a := d.node(d.reached[i]).first; a != none; a = d.arc(a).next {
			d.work++
			w := d.arc(a).head
			if d.visits[w].search == d.searches || d.arc(a^d.flip).residual <= 0 || !d.owns(w) {
				continue
			}
			d.visits[w].search, d.visits[w].arc, d.reached = d.searches, a, append(d.reached, w)
			held := d.sign * d.node(w).excess
			if held <= 0 {
				continue
			}
			taken := d.fill(v, w, min(held, amount))
			drawn, amount = drawn+taken, amount-taken
			if taken < held || amount <= 0 {
				return drawn // the path is full, and a new search costs less than mending the tree
			}
		}
	}
	return drawn
}

func (d *drawer) forgetSearches() {
	d.searches = 0
	for v := range int32(len(d.visits)) {
		if d.owns(v) {
			d.visits[v].search = 0
		}
	}
}

// fill takes up to an amount from w, along the path by which the search from v reached it.
func (d *drawer) fill(v, w int32, amount float64) float64 {
	for u := w; u != v; u = d.arc(d.visits[u].arc ^ 1).head {
		amount = lesser(amount, d.arc(d.visits[u].arc^d.flip).residual)
		d.work++
	}
	for u := w; u != v; u = d.arc(d.visits[u].arc ^ 1).head {
		a := d.visits[u].arc ^ d.flip
		d.arc(a).residual -= amount
		d.arc(a ^ 1).residual += amount
	}
	d.node(w).excess -= d.sign * amount
	return amount
}

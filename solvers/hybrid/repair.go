package hybrid

// Repair during peeling. A variable whose X has the wrong sign for its class draws, along edges inside the class, on
// the nearest variables that have X to spare. If it can reach too little, all that it can reach moves to the Middle:
// the edges around that set are saturated already, so the move disturbs no edge.

import (
	"github.com/quench-mrf/quench/solvers/gc"
	"github.com/quench-mrf/quench/solvers/internal/sos"
)

// repairer is the memory of repairs. Half 2e is edge e seen from U, and half 2e+1 is seen from V.
type repairer struct {
	first, next []int32 // lists of halves, counted from 1
	tree        []branch
	budget      int // of visits
}

// branch is a variable that a search has reached.
type branch struct {
	variable, parent, half int32
	room                   float64 // of the edge from the parent
	spare, supply, wanted  float64 // its own; with that of its subtree; and what is asked of the subtree
}

// reached marks, in a class, the variables of the search in hand.
const reached sos.Class = 4

func (r *repairer) linkEdges(p *sos.Problem) {
	r.first, r.next = sos.Resized(r.first, len(p.X)), sos.Resized(r.next, 2*len(p.Edges))
	first, next := r.first, r.next
	clear(first)
	for i := range p.Edges {
		e := &p.Edges[i]
		next[2*i], next[2*i+1] = first[e.U], first[e.V]
		first[e.U], first[e.V] = int32(2*i+1), int32(2*i+2)
	}
}

// repair brings v's X to the margin, or moves v to the Middle. It returns how many variables have moved.
func (d *descent) repair(v int32, margin float64) int {
	x, class := d.p.X, d.classes[v]
	sign := float64(class) - 1
	for class != sos.Middle && sign*x[v] < 0 && d.budget > 0 {
		need := margin - sign*x[v]
		closed := d.search(v, need, margin)
		for _, b := range d.tree {
			d.classes[b.variable] = class
		}
		if !closed {
			d.draw(need, sign)
			continue
		}
		if d.patient && d.strikes[v] < uint8(gc.Knob[15]) {
			d.strikes[v]++
			d.moved[v] = 1
			d.pending++
			return 0
		}
		for _, b := range d.tree {
			d.classes[b.variable], d.moved[b.variable] = sos.Middle, 1
		}
		return len(d.tree)
	}
	return 0
}

// search grows a tree from v, breadth first, until it holds enough to spare. It reports whether it has found nothing
// to spare and can grow no further.
func (d *descent) search(v int32, need, margin float64) (closed bool) {
	x, edges, classes := d.p.X, d.p.Edges, d.classes
	class := classes[v]
	sign, found := float64(class)-1, 0.0
	tree := append(d.tree[:0], branch{variable: v})
	classes[v] |= reached
	for i := 0; i < len(tree) && found < need; i++ {
		for link := d.first[tree[i].variable]; link > 0; link = d.next[link-1] {
			half := link - 1
			e := &edges[half>>1]
			w := e.U ^ e.V ^ tree[i].variable
			// Flow leaves a High variable to raise its X, and enters a Low one to lower it.
			room := [2]float64{e.In, e.Out}[(half^int32(class>>1))&1]
			if classes[w] == class && room > 0 {
				spare := max(sign*x[w]-2*margin, 0)
				tree = append(tree, branch{variable: w, parent: int32(i), half: half, room: room, spare: spare, supply: spare})
				classes[w] |= reached
				found += spare
			}
		}
	}
	d.tree = tree
	d.budget -= len(tree)
	return found == 0
}

// draw moves as much of the need as the tree can carry to its root.
func (d *descent) draw(need, sign float64) {
	x, tree := d.p.X, d.tree
	for i := len(tree) - 1; i > 0; i-- {
		b := &tree[i]
		b.supply = min(b.supply, b.room)
		tree[b.parent].supply += b.supply
	}
	tree[0].wanted = need
	for i := 1; i < len(tree); i++ {
		b := &tree[i]
		parent := &tree[b.parent]
		amount := min(b.supply, parent.wanted)
		if amount <= 0 {
			continue
		}
		parent.wanted, b.wanted = parent.wanted-amount, amount-b.spare
		e, flow := &d.p.Edges[b.half>>1], sign*amount*float64(1-2*(b.half&1))
		x[e.U], x[e.V], e.Out, e.In = x[e.U]+flow, x[e.V]-flow, e.Out-flow, e.In+flow
	}
}

package hybrid

// Repair during peeling. A variable whose X has the wrong sign for its class draws, along edges inside the class, on
// the nearest variables that have X to spare. If it can reach too little, all that it can reach moves to the Middle:
// the edges around that set are saturated already, so the move disturbs no edge.

import (
	"github.com/quench-mrf/quench/internal/buffer"
	"github.com/quench-mrf/quench/solvers/internal/submodular"
)

// reached marks, in a class, the variables of the search in hand.
const reached submodular.Class = 4

// repairer repairs the variables of one range, and touches no others.
type repairer struct {
	*peeler
	from, to int32
	tree     []branch
	left     []int32 // variables that need a wider range
	budget   int     // of visits
	demoted  int     // how many variables it has moved to the Middle
	waiting  int     // how many it has left to their terms
	_        [64]byte
}

// branch is a variable that a search has reached.
type branch struct {
	variable, parent, half int32
	room                   float64 // of the edge from the parent
	spare, supply, wanted  float64 // its own; with that of its subtree; and what is asked of the subtree
}

// linkEdges lists the edges of each variable.
func (l *peeler) linkEdges() {
	p := l.p
	l.first, l.next = buffer.ResizedDense(l.first, len(p.X)), buffer.ResizedDense(l.next, 2*len(p.Edges))
	first, next := l.first, l.next
	l.ranges(len(first), func(_, from, to int) { clear(first[from:to]) })
	l.run(func(_ int, t *task) {
		for i := t.from; i < t.to && t.edges; i++ {
			e := &p.Edges[i]
			next[2*i], next[2*i+1] = first[e.U], first[e.V]
			first[e.U], first[e.V] = 2*i+1, 2*i+2
		}
	})
}

func (r *repairer) begin(l *peeler, from, to, budget int) {
	*r = repairer{peeler: l, from: int32(from), to: int32(to), tree: r.tree, left: r.left[:0], budget: budget}
}

// repairRange repairs each Low or High variable whose X has the wrong sign.
func (r *repairer) repairRange() {
	x, signs := r.p.X[r.from:r.to], [4]float64{submodular.Low: -1, submodular.High: 1}
	clear(r.marks[r.from:r.to])
	for i, class := range r.classes[r.from:r.to] {
		if signs[class&3]*x[i] < 0 && r.marks[int(r.from)+i] == unmarked {
			r.repair(r.from + int32(i))
		}
	}
}

// repair brings v's X to the margin, or moves v to the Middle, or leaves it for later.
func (r *repairer) repair(v int32) {
	x, class := r.p.X, r.classes[v]
	sign := float64(class) - 1
	for sign*x[v] < 0 {
		if r.budget <= 0 || r.halted() {
			r.left = append(r.left, v)
			return
		}
		need, found, closed := r.search(v)
		for _, b := range r.tree {
			r.classes[b.variable] = class
		}
		if !found {
			r.giveUp(v, sign, closed)
			return
		}
		r.draw(need, sign)
	}
}

// giveUp deals with a whole tree that cannot repair v, so that its other variables need not search it again.
func (r *repairer) giveUp(v int32, sign float64, closed bool) {
	demote := closed && r.retries[v] >= r.patience
	for _, b := range r.tree {
		switch w := b.variable; {
		case demote:
			r.classes[w], r.marks[w], r.demoted = submodular.Middle, moved, r.demoted+1
		case sign*r.p.X[w] >= 0 || r.marks[w] == moved:
		case closed:
			r.marks[w], r.retries[w], r.waiting = moved, r.patience, r.waiting+1
		case r.marks[w] == unmarked:
			r.marks[w], r.left = deferred, append(r.left, w)
		}
	}
}

// search grows a tree from v, breadth first, until it can spare what is needed: by v, and by the others of the wrong
// sign that it meets, which can then draw on v. It reports whether the tree can spare more than those others need,
// and whether it was never held back by the range.
func (r *repairer) search(v int32) (need float64, found, closed bool) {
	x, edges, classes := r.p.X, r.p.Edges, r.classes
	class, total := classes[v], 0.0
	sign, kept := float64(class)-1, 2*r.margin
	own, others := r.margin-sign*x[v], 0.0
	tree := append(r.tree[:0], branch{variable: v})
	classes[v], closed = class|reached, true
	for i := 0; i < len(tree) && total < own+others; i++ {
		for link := r.first[tree[i].variable]; link > 0; link = r.next[link-1] {
			half := link - 1
			e := &edges[half>>1]
			w := e.U ^ e.V ^ tree[i].variable
			// Flow leaves a High variable to raise its X, and enters a Low one to lower it.
			switch room := [2]float64{e.In, e.Out}[(half^int32(class>>1))&1]; {
			case room <= 0:
			case w < r.from || w >= r.to:
				closed = false
			case classes[w] == class:
				others -= min(sign*x[w], 0)
				spare := max(sign*x[w]-kept, 0)
				tree = append(tree, branch{variable: w, parent: int32(i), half: half, room: room, spare: spare, supply: spare})
				classes[w], total = class|reached, total+spare
			}
		}
	}
	r.tree, r.budget = tree, r.budget-len(tree)
	return own + others, total > others, closed
}

// draw moves as much of the need as the tree can carry to its root.
func (r *repairer) draw(need, sign float64) {
	x, tree := r.p.X, r.tree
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
		r.p.Edges[b.half>>1].Send(x, sign*amount*float64(1-2*(b.half&1)))
	}
}

package flow

// Hochbaum, "The pseudoflow algorithm: a new algorithm for the maximum-flow problem", highest label first, with the gap
// rule of Chandran and Hochbaum. The nodes form a forest in which only roots have excess. A tree with positive excess
// hangs itself on a node one label down, pushes its excess to the new root, and splits wherever that does not fit.
//
// Invariant: no residual arc leads more than one label down, labels never fall on the way down a tree, and a node of
// negative excess has label 0. So a tree above an empty label can never lose its excess.
// Cost: O(nm) merges, each of at most n steps.

import (
	"math"
	"unsafe"
)

// stuck is the label of a node that can reach no negative excess.
const stuck = math.MaxInt32

// choices is how many links a node compares before it merges along one.
const choices = 8

// link is an arc outside the forest. It carries no flow: a saturated arc is kept as the empty arc that leads back.
type link struct {
	capacity float64
	head, id int32
}

// branch is a node of the forest.
type branch struct {
	excess     float64
	room, flow float64 // the residual capacities to the parent and from it
	up, id     int32   // the parent or none, and the arc to it

	// Children form a ring, which starts with those that have their parent's label. A root's next is the root after it
	// on its level.
	child, next, prior int32

	first, end int32 // its links, with space after them for one from each arc that comes in
	current    int32 // the links before this one do not lead down
}

// level holds the number of nodes with one label, and a queue of the roots among them that have positive excess.
type level struct{ count, first, last int32 }

// at is &s[i] with no bounds check. Every index that it sees was checked when the network was loaded.
func at[T any](s []T, i int32) *T {
	var item T
	return (*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s)), uintptr(uint32(i))*unsafe.Sizeof(item)))
}

// drain moves excess until all that is left is stuck, and reports whether it got that far.
func (p *Network) drain(stop func() bool) bool {
	for poll := p.work + pollWork; p.highest >= 0; {
		l := &p.levels[p.highest]
		root := l.first
		if root == none {
			p.highest--
			continue
		}
		l.first = p.nodes[root].next
		p.advance(root, p.highest)
		if p.work > poll {
			if stop != nil && stop() {
				return false
			}
			poll = p.work + pollWork
		}
	}
	return true
}

func (p *Network) enqueue(root, label int32) {
	l := at(p.levels, label)
	at(p.nodes, root).next = none
	if l.first == none {
		l.first = root
	} else {
		at(p.nodes, l.last).next = root
	}
	l.last, p.highest = root, max(p.highest, label)
}

// advance walks the nodes of a tree that have its root's label, until one has a link that leads down.
// It raises those that have none, children before parents.
func (p *Network) advance(root, own int32) {
	labels, nodes, links := p.labels, p.nodes, p.links
	if int(own)+1 == len(p.levels) {
		p.levels = append(p.levels, level{first: none})
	}
	raised := int32(0)
	for v := root; ; {
		b := at(nodes, v)
		for a, end := b.current, b.end; a < end; a++ {
			if *at(labels, at(links, a).head) < own {
				p.recount(own, raised)
				p.merge(v, p.take(b, a, own))
				p.push(root)
				return
			}
		}
		b.current = b.end
		for b.child == none || *at(labels, b.child) != own {
			*at(labels, v), b.current = own+1, b.first
			raised++
			p.work += int(b.end - b.first)
			if v == root {
				p.recount(own, raised)
				p.rise(root, own)
				return
			}
			parent := at(nodes, b.up)
			parent.child, v, b = b.next, b.up, parent
		}
		v = b.child
	}
}

func (p *Network) recount(from, raised int32) {
	at(p.levels, from).count -= raised
	at(p.levels, from+1).count += raised
	p.work += 2 * int(raised)
}

// rise queues a tree that has left a level, unless that level is now empty.
func (p *Network) rise(root, left int32) {
	if p.levels[left].count > 0 {
		p.enqueue(root, left+1)
		return
	}
	for v := root; ; {
		b := &p.nodes[v]
		if b.child != none && p.labels[b.child] != stuck {
			v = b.child
			continue
		}
		p.levels[p.labels[v]].count--
		p.labels[v] = stuck
		if v == root {
			return
		}
		p.nodes[b.up].child, v = b.next, b.up
	}
}

// take removes a link that leads down, of which a is the first. It prefers the head with the least excess, which spreads
// the flow and saves up to a third of the merges.
func (p *Network) take(b *branch, a, own int32) link {
	best := at(p.links, a)
	least := at(p.nodes, best.head).excess
	for other := min(b.end, a+choices) - 1; other > a; other-- {
		if l := at(p.links, other); *at(p.labels, l.head) < own && at(p.nodes, l.head).excess < least {
			best, least = l, at(p.nodes, l.head).excess
		}
	}
	taken := *best
	b.current, b.end = a, b.end-1
	*best = *at(p.links, b.end)
	p.work += choices
	return taken
}

// merge makes v the root of its tree, and hangs that on the head of a link.
func (p *Network) merge(v int32, by link) {
	nodes := p.nodes
	up, id, room, flow := by.head, by.id, by.capacity, 0.0
	for {
		b, parent := at(nodes, v), at(nodes, up)
		old := b.up
		if old != none {
			p.detach(v, b)
		}
		b.up = up
		b.id, id = id, b.id^1
		b.room, b.flow, room, flow = room, flow, b.flow, b.room
		if parent.child == none {
			b.next, b.prior, parent.child = v, v, v
		} else {
			first := at(nodes, parent.child)
			b.next, b.prior = parent.child, first.prior
			at(nodes, first.prior).next, first.prior = v, v
			if up != by.head {
				parent.child = v
			}
		}
		if old == none {
			return
		}
		v, up = old, v
	}
}

func (p *Network) detach(v int32, b *branch) {
	parent := at(p.nodes, b.up)
	if b.next == v {
		parent.child = none
		return
	}
	at(p.nodes, b.prior).next, at(p.nodes, b.next).prior = b.next, b.prior
	if parent.child == v {
		parent.child = b.next
	}
}

// push sends a former root's excess to its new root. What does not fit through an arc stays below it, in a tree of its own.
func (p *Network) push(v int32) {
	nodes := p.nodes
	b := at(nodes, v)
	amount, length := b.excess, 0
	b.excess = 0
	for ; b.up != none && amount > 0; length++ {
		up := b.up
		parent := at(nodes, up)
		if b.room < amount {
			b.excess, amount = amount-b.room, b.room
			*at(p.links, parent.end) = link{b.flow + amount, v, b.id ^ 1}
			parent.end++
			p.detach(v, b)
			b.up = none
			p.enqueue(v, *at(p.labels, v))
		} else {
			b.room -= amount
			b.flow += amount
		}
		v, b = up, parent
	}
	p.work += length
	before := b.excess
	b.excess += amount
	if before <= 0 {
		p.flow += lesser(amount, math.Abs(before))
		if b.excess > 0 {
			p.enqueue(v, *at(p.labels, v))
		}
	}
}

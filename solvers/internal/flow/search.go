package flow

import "math"

const pollWork = 1 << 14

type search struct {
	nodes         []node
	arcs          []arc
	queue         []int32
	front, queued int
	orphans, lost []int32
	flow          float64
	work          int
	again         bool
	stop          func() bool
}

func (s *search) begin(g *Graph, stop func() bool) {
	*s = search{nodes: g.nodes, arcs: g.arcs, queue: g.queue, orphans: s.orphans[:0], lost: s.lost[:0], stop: stop}
}

// outward is what to xor with an arc to get the direction in which a tree of this side grows along it.
func (side Side) outward() int32 { return int32(side >> 1) }

func sideOf(excess float64) Side {
	switch {
	case excess > 0:
		return Source
	case excess < 0:
		return Sink
	}
	return Free
}

func (s *search) activate(v int32) {
	if n := &s.nodes[v]; !n.active {
		n.active = true
		at := s.front + s.queued
		if at >= len(s.queue) {
			at -= len(s.queue)
		}
		s.queue[at] = v
		s.queued++
	}
}

func (s *search) plant() {
	for v := range s.nodes {
		n := &s.nodes[v]
		*n = node{excess: n.excess, first: n.first, parent: none, side: sideOf(n.excess)}
		if n.side != Free {
			n.parent = root
			s.activate(int32(v))
		}
	}
}

func (s *search) repair(touched []int32) {
	for _, v := range touched {
		n := &s.nodes[v]
		n.touched = false
		side := sideOf(n.excess)
		switch {
		case side != Free:
			if n.side != side && n.side != Free {
				s.leave(v)
			}
			n.side, n.parent, n.depth = side, root, 0
		case n.parent == root, n.parent >= 0 && s.arcs[n.parent^1^n.side.outward()].residual == 0:
			s.abandon(v)
		}
		if n.side != Free {
			s.activate(v)
		}
	}
	s.adopt()
}

func (s *search) leave(v int32) {
	n := &s.nodes[v]
	for a := n.first; a != none; a = s.arcs[a].next {
		w := s.arcs[a].head
		if m := &s.nodes[w]; m.side == n.side {
			if m.parent == a^1 {
				s.abandon(w)
			}
			s.activate(w)
		}
	}
}

func (s *search) abandon(v int32) {
	s.nodes[v].parent = orphan
	s.orphans = append(s.orphans, v)
}

func (s *search) run() bool {
	for s.queued > 0 {
		v := s.queue[s.front]
		if !s.scan(v) {
			return false
		}
		s.nodes[v].active = false
		s.queued--
		if s.front++; s.front == len(s.queue) {
			s.front = 0
		}
		if s.work++; s.work > pollWork && s.stopped() {
			return false
		}
	}
	return true
}

func (s *search) stopped() bool {
	s.work = 0
	return s.stop != nil && s.stop()
}

func (s *search) scan(v int32) bool {
	nodes, arcs := s.nodes, s.arcs
	n := &nodes[v]
	side := n.side
	out := side.outward()
	for a := n.first; a != none && n.side != Free; {
		w := arcs[a].head
		m := &nodes[w]
		if m.side == side || arcs[a^out].residual == 0 {
			a = arcs[a].next
			continue
		}
		if m.side == Free {
			m.side, m.parent, m.depth = side, a^1, n.depth+1
			s.activate(w)
			a = arcs[a].next
			continue
		}
		if !s.augment(a ^ out) {
			return false
		}
		if s.adopt(); s.again {
			s.again, a = false, n.first
		}
		if s.work > pollWork && s.stopped() {
			return false
		}
	}
	return true
}

func (s *search) augment(bridge int32) bool {
	nodes, arcs := s.nodes, s.arcs
	amount := arcs[bridge].residual
	for out := range int32(2) {
		n := &nodes[arcs[bridge^1^out].head]
		for ; n.parent != root; n = &nodes[arcs[n.parent].head] {
			if r := arcs[n.parent^1^out].residual; r < amount {
				amount = r
			}
			s.work++
		}
		amount = min(amount, math.Abs(n.excess))
	}
	s.flow += amount
	if math.IsInf(amount, 1) {
		return false
	}
	arcs[bridge].residual -= amount
	arcs[bridge^1].residual += amount
	for out := range int32(2) {
		v := arcs[bridge^1^out].head
		for a := nodes[v].parent; a != root; a = nodes[v].parent {
			arcs[a^out].residual += amount
			if arcs[a^1^out].residual -= amount; arcs[a^1^out].residual == 0 {
				s.abandon(v)
			}
			v = arcs[a].head
		}
		n := &nodes[v]
		if n.excess -= math.Copysign(amount, n.excess); n.excess == 0 {
			s.abandon(v)
		}
	}
	return true
}

func (s *search) adopt() {
	nodes, arcs := s.nodes, s.arcs
	s.lost = s.lost[:0]
next:
	for i := 0; i < len(s.orphans); i++ {
		v := s.orphans[i]
		n := &nodes[v]
		if n.parent != orphan {
			continue
		}
		in := n.side.outward() ^ 1
		for a := n.first; a != none; a = arcs[a].next {
			if m := &nodes[arcs[a].head]; m.side == n.side && m.depth < n.depth && arcs[a^in].residual > 0 {
				n.parent = a
				continue next
			}
		}
		for a := n.first; a != none; a = arcs[a].next {
			if w := arcs[a].head; nodes[w].parent == a^1 {
				s.abandon(w)
			}
			s.work++
		}
		n.depth = math.MaxInt32
		s.lost = append(s.lost, v)
	}
	s.orphans = s.orphans[:0]
	for _, v := range s.lost {
		n := &nodes[v]
		in := n.side.outward() ^ 1
		parent, depth, open := int32(none), int32(math.MaxInt32), false
		for a := n.first; a != none; a = arcs[a].next {
			m := &nodes[arcs[a].head]
			if m.side == n.side && m.depth < depth && arcs[a^in].residual > 0 {
				parent, depth = a, m.depth
			}
			open = open || m.side == Free && arcs[a^in^1].residual > 0
		}
		if n.parent = parent; parent == none {
			n.side = Free
			continue
		}
		n.depth = depth + 1
		if open {
			s.again = s.again || v == s.queue[s.front]
			s.activate(v)
		}
	}
}

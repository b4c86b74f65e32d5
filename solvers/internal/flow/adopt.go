package flow

import "slices"

// slack is how much deeper a new parent may be than its orphan was. Freeing the orphan instead lets it grow
// back along a short path, which pays on volumes and other graphs where flow travels far.
const slack = 8

func (s *search) abandon(v int32) {
	n := s.node(v)
	n.parent, n.up = orphan, n.parent
	s.orphans = append(s.orphans, v)
}

// adopt finds each orphan a new parent, or frees it.
func (s *search) adopt() {
	s.clock++
	if s.clock == 0 {
		for v := range s.size {
			s.node(int32(s.from + v)).stamp = 0
		}
		s.clock++
	}
	slices.Reverse(s.orphans) // those nearer a root first
	for i := 0; i < len(s.orphans); i++ {
		v := s.orphans[i]
		if n := s.node(v); n.parent == orphan && !s.findParent(n) {
			s.uproot(v)
			n.parent, n.side = none, Free
		}
	}
	s.orphans = s.orphans[:0]
}

// findParent looks round an orphan's arcs for a neighbour that still hangs from a root.
func (s *search) findParent(n *node) bool {
	g, now := s.memory, s.clock
	in, start, work := n.side.outward()^1, n.up, 0
	if start < 0 {
		start = n.first
		if start == none {
			return false
		}
	}
	best, least := int32(none), n.depth+slack
	for a := start; least > n.depth; work++ {
		if w := g.arc(a).head; !s.outside(w) && g.node(w).side == n.side && g.arc(a^in).residual > 0 {
			// Depths found since the last push are stamped, which cuts later climbs short.
			depth, top := int32(0), g.node(w)
			for ; top.parent >= 0 && top.stamp != now; top = g.node(top.up) {
				depth++
			}
			work += int(depth)
			if top.parent != orphan {
				depth += top.depth
				if depth < least {
					best, least = a, depth
				}
				for m := g.node(w); m != top; m, depth = g.node(m.up), depth-1 {
					m.stamp, m.depth = now, depth
				}
			}
		}
		a = g.arc(a).next
		if a == none {
			a = n.first
		}
		if a == start {
			break
		}
	}
	s.work += work
	if best != none {
		n.parent, n.up, n.depth, n.stamp = best, g.arc(best).head, least+1, now
	}
	return best != none
}

// uproot prepares for v's leaving its tree: it abandons the children, and wakes the neighbours that could take v back.
func (s *search) uproot(v int32) {
	g := s.memory
	n := g.node(v)
	in := n.side.outward() ^ 1
	for a := n.first; a != none; a = g.arc(a).next {
		w := g.arc(a).head
		if s.outside(w) || g.node(w).side != n.side {
			continue
		}
		if g.arc(a^in).residual > 0 {
			s.activate(w)
		}
		if g.node(w).parent == a^1 {
			s.abandon(w)
		}
	}
}

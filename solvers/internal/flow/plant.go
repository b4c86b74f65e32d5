package flow

// A fresh block gets most of its flow and of its trees from two passes over its edges in memory order,
// which cost a few nanoseconds an edge and leave only the doubtful regions to the search.

import "math"

const signBit = 1 << 63

// plant makes a root of each node with excess, and queues the nodes that the search must look at.
func (s *search) plant(b *block) {
	for _, r := range b.runs {
		if s.sweeps {
			s.sweep(r, b)
		} else if int(s.size) < len(s.graph.nodes) {
			s.listBorder(r, b)
		}
		s.spend(int(r.to - r.from))
		if s.halted() {
			return
		}
	}
	for v := b.from; v < b.to; v++ {
		n := s.node(v)
		side := sideOf(n.excess)
		n.side, n.parent, n.depth, n.stamp, n.active, n.marked = side, none-int32(side+1)>>1, 0, 0, false, false
		if s.goal == sourceTree && side == Source {
			s.activate(v)
		}
	}
	if s.goal == sourceTree {
		return
	}
	for i := len(b.runs) - 1; i >= 0 && !s.halted(); i-- {
		s.graft(b.runs[i])
		s.spend(int(b.runs[i].to - b.runs[i].from))
	}
	for v := b.from; v < b.to; v++ {
		if n := s.node(v); n.marked {
			n.marked = false
			if n.side != Free {
				s.activate(v)
			}
		}
	}
}

func (s *search) listBorder(r run, b *block) {
	for a := r.from; a < r.to; a += 2 {
		if s.outside(s.arc(a).head) || s.outside(s.arc(a+1).head) {
			b.border = append(b.border, a)
		}
	}
}

// sweep moves excess of either sign from the earlier end of each edge to the later, as far as it fits, and lists the
// border. Noise cancels on the way, and what is left gathers in few nodes. Signs are bit masks, as branches on them
// would be mispredicted.
func (s *search) sweep(r run, b *block) {
	g := s.memory
	// Amounts far above the value of the cut would round small capacities away.
	flow, limit := 0.0, 64*s.flow
	for a := r.from; a < r.to; a += 2 {
		u, v := g.arc(a+1).head, g.arc(a).head
		if s.outside(u) || s.outside(v) {
			b.border = append(b.border, a)
			continue
		}
		n, m := g.node(min(u, v)), g.node(max(u, v))
		excess := math.Float64bits(n.excess)
		sign := excess & signBit
		along := a ^ int32(uint32(v-u)>>31) ^ int32(excess>>63)
		amount := lesser(math.Float64frombits(excess^sign), g.arc(along).residual)
		opposite := int64(math.Float64bits(m.excess) ^ sign ^ signBit)
		cancelled := lesser(amount, math.Float64frombits(uint64(opposite&^(opposite>>63))))
		if amount > limit {
			amount = cancelled
			if amount > math.MaxFloat64 {
				continue
			}
		}
		flow += cancelled
		g.arc(along).residual -= amount
		g.arc(along ^ 1).residual += amount
		amount = math.Float64frombits(math.Float64bits(amount) ^ sign)
		n.excess -= amount
		m.excess += amount
	}
	s.flow += flow
}

// graft goes back over the edges. It hangs free nodes on trees close to their roots, and marks
// the ends of every other edge that a tree might grow along.
func (s *search) graft(r run) {
	const deepest = 8 // beyond this, breadth-first growth gives much shorter paths
	g := s.memory
	for e := r.to - 2; e >= r.from; e -= 2 {
		u, v := g.arc(e+1).head, g.arc(e).head
		if s.outside(u) || s.outside(v) {
			continue
		}
		n, m, a := g.node(u), g.node(v), e
		if n.side&m.side != 0 {
			continue
		}
		if n.side == Free {
			n, m, u, a = m, n, v, a^1
		}
		if n.side != Free {
			if g.arc(a^n.side.outward()).residual <= 0 {
				continue
			}
			if m.side == Free && n.depth < deepest {
				m.side, m.parent, m.up, m.depth = n.side, a^1, u, n.depth+1
				continue
			}
		}
		n.marked, m.marked = true, true
	}
}

// repair brings the trees up to date with changes at the given nodes
// (Kohli and Torr, "Dynamic graph cuts for efficient inference in Markov random fields").
func (s *search) repair(touched []int32) {
	for _, v := range touched {
		n := s.node(v)
		n.marked = false
		switch side := sideOf(n.excess); {
		case side != Free:
			if n.side != side && n.side != Free {
				s.uproot(v)
			}
			n.side, n.parent, n.depth = side, root, 0
		case n.parent == root, n.parent >= 0 && s.arc(n.parent^1^n.side.outward()).residual <= 0:
			s.abandon(v)
		}
		if n.side != Free {
			s.activate(v)
		}
	}
	s.adopt()
}

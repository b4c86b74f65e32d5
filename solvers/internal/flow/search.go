package flow

// The search grows a forest from the nodes with positive excess and one from those with negative excess, and pushes
// flow wherever they meet (Boykov and Kolmogorov, "An experimental comparison of min-cut/max-flow algorithms").
// As in incremental breadth-first search (Goldberg et al.), an orphan resumes at its last arc, takes the first
// parent that keeps its depth, and refuses one that would make it much deeper.
//
// Invariant: a tree node with a residual arc out of its forest is active. Each push is a whole path's bottleneck,
// so it is at most the value of the cut. Cost: about linear on images. No polynomial bound is known, so it has a budget.

import (
	"math"
	"slices"
	"unsafe"
)

// pollWork is the work, in visits of an arc or a node, between calls of stop.
const pollWork = 1 << 15

// memory reaches nodes and arcs with no bounds checks. Every index that it sees was checked when its edge was added.
type memory struct{ nodes, arcs unsafe.Pointer }

func (g *Graph) memory() memory {
	return memory{unsafe.Pointer(unsafe.SliceData(g.nodes)), unsafe.Pointer(unsafe.SliceData(g.arcs))}
}

func (g memory) node(v int32) *node {
	return (*node)(unsafe.Add(g.nodes, uintptr(uint32(v))*unsafe.Sizeof(node{})))
}

func (g memory) arc(a int32) *arc {
	return (*arc)(unsafe.Add(g.arcs, uintptr(uint32(a))*unsafe.Sizeof(arc{})))
}

// task is what all workers of one solve share.
type task struct {
	graph  *Graph
	goal   trees
	sweeps bool
	budget int // of visits, for the whole graph
	stop   func() bool
}

// search is one worker. It reads and writes only the nodes of its block and the edges among them.
type search struct {
	task
	memory
	from, size   uint32
	queue, spare []int32
	orphans      []int32
	flow         float64
	clock        uint32
	work, polled int      // since the last poll, and before it
	allowed      int      // the most that those two may add up to
	ending       ending   // finished, until something cuts the search short
	_            [64]byte // keeps workers off each other's cache lines
}

func (s *search) begin(job task, b *block) *search {
	s.task = job
	s.memory = job.graph.memory()
	s.from, s.size, s.clock, s.flow, s.ending = uint32(b.from), uint32(b.to-b.from), b.clock, 0, finished
	s.queue, s.orphans, s.polled = s.queue[:0], s.orphans[:0], -s.work
	// A block gets more than its share, so that one hard spot does not decide for the whole graph.
	s.allowed = int(float64(job.budget)*math.Sqrt(float64(s.size)/float64(max(len(job.graph.nodes), 1)))) - b.visits
	return s
}

func (s *search) halted() bool { return s.ending != finished }

// finish scans active nodes, breadth first, until the goal is met.
func (s *search) finish(b *block) {
	isSource := func(v int32) bool { return s.node(v).side == Source }
	for len(s.queue) > 0 && !s.halted() && (s.goal == bothTrees || slices.ContainsFunc(s.queue, isSource)) {
		wave := s.queue
		s.queue, s.spare = s.spare[:0], wave
		for i := 0; i < len(wave) && !s.halted(); i++ {
			s.scan(wave[i])
		}
	}
	for _, v := range s.queue {
		s.node(v).active = false
	}
	b.flow, b.clock, b.ending = b.flow+s.flow, s.clock, s.ending
	b.visits += s.polled + s.work
}

func (s *search) outside(v int32) bool { return uint32(v)-s.from >= s.size }

// outward is what to xor with an arc to get the direction of the flow when a tree of this side grows along it.
func (side Side) outward() int32 { return int32(side >> 1) }

func sideOf(excess float64) Side {
	var source, sink Side
	if excess > 0 {
		source = Source
	}
	if excess < 0 {
		sink = Sink
	}
	return source | sink
}

// lesser is min for numbers that are not negative, without a branch.
func lesser(a, b float64) float64 {
	return math.Float64frombits(uint64(min(int64(math.Float64bits(a)), int64(math.Float64bits(b)))))
}

func (s *search) activate(v int32) {
	if n := s.node(v); !n.active {
		n.active = true
		s.queue = append(s.queue, v)
	}
}

func (s *search) spend(work int) {
	s.work += work
	if s.work > pollWork {
		s.poll()
	}
}

func (s *search) poll() {
	s.work, s.polled = 0, s.polled+s.work
	if s.stop != nil && s.stop() {
		s.ending = stopped
	}
}

// scan grows v's tree over its free neighbours, and saturates its arcs to the other forest.
func (s *search) scan(v int32) {
	g := s.memory
	n := g.node(v)
	n.active = false
	side := n.side
	if side == Free {
		return
	}
	out, work := side.outward(), 1
	for a := n.first; a != none; work++ {
		w := g.arc(a).head
		if !s.outside(w) && g.node(w).side != side && g.arc(a^out).residual > 0 {
			m := g.node(w)
			if m.side != Free {
				s.augment(a ^ out)
				s.adopt()
				s.spend(8)
				if s.polled+s.work > s.allowed {
					s.ending = max(s.ending, overBudget)
				}
				if n.side != side || s.halted() {
					return
				}
				continue
			}
			m.side, m.parent, m.up, m.depth = side, a^1, v, n.depth+1
			s.activate(w)
		}
		a = g.arc(a).next
	}
	s.spend(work)
}

// augment fills the path through an arc from the source's forest to the sink's.
func (s *search) augment(bridge int32) {
	g := s.memory
	tail, head := g.arc(bridge^1).head, g.arc(bridge).head
	amount, length := g.arc(bridge).residual, 0
	n, m := g.node(tail), g.node(head)
	// Climbing both trees at once overlaps their waits for memory.
	for ; n.parent|m.parent >= 0; n, m, length = g.node(n.up), g.node(m.up), length+2 {
		amount = lesser(amount, lesser(g.arc(n.parent^1).residual, g.arc(m.parent).residual))
	}
	for ; n.parent >= 0; n, length = g.node(n.up), length+1 {
		amount = lesser(amount, g.arc(n.parent^1).residual)
	}
	for ; m.parent >= 0; m, length = g.node(m.up), length+1 {
		amount = lesser(amount, g.arc(m.parent).residual)
	}
	amount = lesser(amount, lesser(n.excess, -m.excess))
	s.flow += amount
	s.work += length
	if length*length > 4*len(s.graph.nodes) {
		s.allowed -= longPathPenalty * length
	}
	if amount > math.MaxFloat64 {
		s.ending = stopped
		return
	}
	g.arc(bridge).residual -= amount
	g.arc(bridge ^ 1).residual += amount
	n.excess -= amount
	m.excess += amount
	s.carry(tail, 1, amount)
	s.carry(head, 0, amount)
}

// carry pushes flow between v and its root, down the tree if down is 1, and abandons the nodes that this cuts off.
func (s *search) carry(v, down int32, amount float64) {
	g := s.memory
	n := g.node(v)
	for n.parent >= 0 {
		a, up := n.parent^down, n.up
		g.arc(a ^ 1).residual += amount
		left := g.arc(a).residual - amount
		g.arc(a).residual = left
		if left <= 0 {
			s.abandon(v)
		}
		v, n = up, g.node(up)
	}
	if n.excess == 0 {
		s.abandon(v)
	}
}

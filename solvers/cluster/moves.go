package cluster

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/internal/buffer"
)

// An anneal is short, and starts at this share of the mean absolute pull.
const (
	annealSweeps = 15
	annealHeat   = 0.5
)

// mostVisits, per node, ends a descent. The two ends of a link sum its pull in different orders, so where it cancels
// to nothing they may disagree on its sign, and chase each other for ever.
const mostVisits = 30

// mover moves single nodes between clusters. It keeps no table of nodes by labels.
type mover struct {
	graph   *graph
	labels  []int32
	sizes   []int32 // by label
	unused  []int32 // labels that were empty when they were noted
	pulls   []float64
	touched []int32
	marked  []bool // by label: it is in touched
}

// move takes a node to a label, and gains the drop in cost.
type move struct {
	node, label int32
	gain        float64
	weight      float64 // the absolute pulls that the gain was summed from, which sets its rounding
}

// visitWork is what it takes to find the best move of a node.
func visitWork(g *graph, v int32) int64 { return int64(40 + 4*len(g.of(v))) }

// improve moves nodes until none near a change gains.
func (o *optimiser) improve(g *graph, labels []int32) {
	m := &o.mover
	m.reset(g, labels, min(o.limit, g.size()))
	queue, queued := o.shuffled(g.size()), slices.Repeat([]bool{true}, g.size())
	for head := 0; head < min(len(queue), mostVisits*g.size()); head++ {
		o.Spend(visitWork(g, queue[head]))
		queued[queue[head]] = false
		next := m.bestMove(queue[head])
		if next.gain <= 1e-12*next.weight {
			continue
		}
		m.apply(next)
		for _, l := range g.of(next.node) {
			if !queued[l.to] {
				queued[l.to], queue = true, append(queue, l.to)
			}
		}
	}
}

// anneal makes each node's best other move with the Metropolis probability while it cools, and then improves.
func (o *optimiser) anneal(g *graph, labels []int32) {
	m := &o.mover
	m.reset(g, labels, min(o.limit, g.size()))
	heat := 0.0
	for _, l := range g.links {
		heat += annealHeat * math.Abs(l.pull) / float64(len(g.links))
	}
	for sweep := annealSweeps; sweep > 0; sweep-- {
		temperature := heat * float64(sweep) / annealSweeps
		for v := range int32(g.size()) {
			o.Spend(visitWork(g, v))
			next := m.bestMove(v)
			if -next.gain < temperature*o.Rng.ExpFloat64() {
				m.apply(next)
			}
		}
	}
	o.improve(g, labels)
}

func (m *mover) reset(g *graph, labels []int32, limit int) {
	m.graph, m.labels = g, labels
	m.sizes, m.pulls, m.marked = buffer.Zeroed(m.sizes, limit), buffer.Zeroed(m.pulls, limit), buffer.Zeroed(m.marked, limit)
	m.unused = m.unused[:0]
	for _, label := range labels {
		m.sizes[label]++
	}
	for label, size := range m.sizes {
		if size == 0 {
			m.unused = append(m.unused, int32(label))
		}
	}
}

func (m *mover) apply(made move) {
	old := m.labels[made.node]
	m.labels[made.node] = made.label
	m.sizes[made.label]++
	m.sizes[old]--
	if m.sizes[old] == 0 {
		m.unused = append(m.unused, old)
	}
}

// bestMove returns the best move of v to another label. Its gain is -Inf where there is none.
func (m *mover) bestMove(v int32) move {
	own, links := m.labels[v], m.graph.of(v)
	m.touched, m.marked[own] = append(m.touched[:0], own), true
	for _, l := range links {
		label := m.labels[l.to]
		if !m.marked[label] {
			m.touched, m.marked[label] = append(m.touched, label), true
		}
		m.pulls[label] += l.pull
	}
	best := move{node: v, label: m.distantLabel(own), gain: math.Inf(-1)}
	if best.label >= 0 {
		best.gain = -m.pulls[own]
	}
	for _, label := range m.touched[1:] {
		if gain := m.pulls[label] - m.pulls[own]; gain > best.gain {
			best.label, best.gain = label, gain
		}
	}
	for _, l := range links {
		if label := m.labels[l.to]; label == own || label == best.label {
			best.weight += math.Abs(l.pull)
		}
	}
	for _, label := range m.touched {
		m.pulls[label], m.marked[label] = 0, false
	}
	return best
}

// distantLabel returns a label that no neighbour has, an empty one if possible, or -1 where such a move changes nothing.
func (m *mover) distantLabel(own int32) int32 {
	if m.pulls[own] == 0 {
		return -1
	}
	for n := len(m.unused); n > 0; n-- {
		if label := m.unused[n-1]; m.sizes[label] == 0 {
			return label
		}
		m.unused = m.unused[:n-1]
	}
	return int32(slices.Index(m.marked, false))
}

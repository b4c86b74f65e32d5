package cluster

import (
	"math"
	"slices"
)

const (
	chainDegree   = 16 // chains cost the square of the degree, so they pass only through nodes up to this one
	chainPatience = 3  // moves without a new best before a chain gives up
)

// mover moves single nodes between clusters. It keeps no table of nodes by labels.
type mover struct {
	graph   *graph
	labels  []int32
	sizes   []int32 // by label
	unused  []int32 // labels that were empty when they were noted
	pulls   []float64
	touched []int32
	marked  []bool // by label, for touched
	chained []bool // by node
	chain   []move
	options []move
	work    int64
}

// move takes a node to a label, and gains the drop in cost.
type move struct {
	node, label int32
	gain        float64
	weight      float64 // the absolute pulls that the gain was summed from, which sets its rounding
}

func (m move) pays() bool { return m.gain > 1e-12*m.weight }

// improve moves nodes, and short chains of them, until nothing near a change gains.
func (o *optimiser) improve(g *graph, labels []int32) {
	m := &o.mover
	m.reset(g, labels, min(o.limit, g.size()))
	queue, queued := o.shuffled(g.size()), slices.Repeat([]bool{true}, g.size())
	for head := 0; head < len(queue); head++ {
		if head%256 == 0 && o.ctx.Err() != nil {
			break
		}
		queued[queue[head]] = false
		for _, made := range m.chainFrom(queue[head]) {
			for _, l := range g.of(made.node) {
				if !queued[l.to] {
					queued[l.to], queue = true, append(queue, l.to)
				}
			}
		}
	}
	o.work += m.work
}

func (m *mover) reset(g *graph, labels []int32, limit int) {
	m.graph, m.labels, m.work = g, labels, 0
	m.sizes, m.pulls, m.marked = zeroed(m.sizes, limit), zeroed(m.pulls, limit), zeroed(m.marked, limit)
	m.chained, m.unused = zeroed(m.chained, g.size()), m.unused[:0]
	for _, label := range labels {
		m.sizes[label]++
	}
	for label, size := range m.sizes {
		if size == 0 {
			m.unused = append(m.unused, int32(label))
		}
	}
}

func zeroed[T any](s []T, n int) []T { return append(s[:0], make([]T, n)...) }

// chainFrom moves v, then always the best neighbour of what has moved, and keeps the best prefix, which it returns.
func (m *mover) chainFrom(v int32) []move {
	next, atBorder := m.bestMove(v)
	if !next.pays() && (!atBorder || len(m.graph.of(v)) > chainDegree) {
		return nil
	}
	m.chain, m.options = m.chain[:0], m.options[:0]
	var total, best move
	kept := 0
	for next.label >= 0 {
		total.gain, total.weight = total.gain+next.gain, total.weight+next.weight
		m.chain, m.chained[next.node] = append(m.chain, m.apply(next)), true
		if total.gain > best.gain && total.pays() {
			best, kept = total, len(m.chain)
		}
		if kept > 0 || len(m.chain) > chainPatience {
			break
		}
		next = m.bestNeighbour(next.node)
	}
	for i := len(m.chain) - 1; i >= 0; i-- {
		if m.chained[m.chain[i].node] = false; i >= kept {
			m.apply(m.chain[i])
		}
	}
	return m.chain[:kept]
}

// bestNeighbour adds the neighbours of a moved node to the chain's options, and returns the best of all the options.
func (m *mover) bestNeighbour(moved int32) move {
	for _, l := range m.graph.of(moved) {
		if !m.chained[l.to] && len(m.graph.of(l.to)) <= chainDegree {
			option, _ := m.bestMove(l.to)
			m.options = append(slices.DeleteFunc(m.options, func(old move) bool { return old.node == l.to }), option)
		}
	}
	best := move{label: -1, gain: math.Inf(-1)}
	for _, option := range m.options {
		if !m.chained[option.node] && option.gain > best.gain {
			best = option
		}
	}
	return best
}

// apply makes a move and returns the one that undoes it.
func (m *mover) apply(made move) move {
	old := m.labels[made.node]
	m.labels[made.node] = made.label
	m.sizes[made.label]++
	if m.sizes[old]--; m.sizes[old] == 0 {
		m.unused = append(m.unused, old)
	}
	return move{node: made.node, label: old}
}

// bestMove returns the best other label for v, or -1, and whether v has a neighbour in another cluster or repels one.
func (m *mover) bestMove(v int32) (best move, atBorder bool) {
	own, links := m.labels[v], m.graph.of(v)
	m.touched, m.marked[own] = append(m.touched[:0], own), true
	for _, l := range links {
		label := m.labels[l.to]
		if !m.marked[label] {
			m.touched, m.marked[label] = append(m.touched, label), true
		}
		m.pulls[label] += l.pull
		atBorder = atBorder || l.pull < 0
	}
	best = move{node: v, label: m.distantLabel(own), gain: math.Inf(-1)}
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
	m.work += int64(40 + 4*len(links))
	return best, atBorder || len(m.touched) > 1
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

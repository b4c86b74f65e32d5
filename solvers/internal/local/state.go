package local

import (
	"math"

	"github.com/quench-mrf/quench/internal/buffer"
)

// maxCached is the most conditional energies that a State keeps. Past it, they are computed when asked for.
const maxCached = 1 << 24

// State is a labeling that changes one variable at a time. The zero value is ready for Reset.
type State struct {
	// Cached, set before Reset, keeps every conditional energy up to date. Then a question costs a variable's labels, and
	// a move its edges times their labels. Without it, a question costs the latter, and a move only the edges.
	Cached bool

	p          *Problem
	labels     []int32
	change     float64
	violations int
	work       int64

	rows  []float64
	rowAt []int // -1 for a variable with no row; empty when nothing is cached

	cliques cliqueState

	costs   []float64
	options []int32
	slot    []int32 // for each label, its index in options plus 1, or 0
	spare   int32   // where the search for a label that no neighbour has goes on
	queue   queue

	crossover Crossover
	before    []int32 // the labels before a crossover
}

// Reset starts from a copy of the labels.
func (s *State) Reset(p *Problem, labels []int32) {
	s.p, s.labels, s.change, s.spare = p, append(s.labels[:0], labels...), 0, 0
	s.costs, s.slot = buffer.Zeroed(s.costs, p.model.MaxLabels()), buffer.Zeroed(s.slot, p.model.MaxLabels())
	s.violations, s.rowAt = 0, s.rowAt[:0]
	s.work += int64(len(labels) + p.model.NumEdges())
	s.queue.reset(len(labels))
	s.resetCliques()
	if p.model.HasInf() {
		s.countViolations()
	}
	if s.Cached {
		s.fillRows()
	}
}

// Labels returns the labeling. The caller must not change it, and the next move does.
func (s *State) Labels() []int32 { return s.labels }

// Change returns the sum of the moves' changes in energy since Reset.
func (s *State) Change() float64 { return s.change }

// Violations returns how many terms are infinite. Of two labelings, the better has fewer, or else the lower Change.
func (s *State) Violations() int { return s.violations }

// Options returns labels of v, and their conditional energies up to a constant. They are all its labels in order, unless
// v is sparse: then they are its own, its neighbours' and one other, which stands for the rest. The current label is at
// the index returned. The caller must not change the slices, and they are valid until the State is next used.
func (s *State) Options(v int32) (labels []int32, costs []float64, current int) {
	labels, costs, current = s.optionsOf(v)
	s.work += int64(len(costs)) // the caller's look at each cost
	return labels, costs, current
}

func (s *State) optionsOf(v int32) (labels []int32, costs []float64, current int) {
	p := s.p
	if p.sparse[v] {
		labels, costs = s.sparseOptions(v)
		s.work += int64(2*visitWork + 2*arcWork*len(p.Arcs(v)))
		return labels, costs, 0
	}
	count := p.counts[v]
	s.work += visitWork
	labels, costs, current = p.allLabels[:count], s.costs[:count], int(s.labels[v])
	switch {
	case len(s.rowAt) == 0:
		s.fillRow(v, costs)
	case !p.symbolic:
		return labels, s.rows[s.rowAt[v]:][:count], current
	default:
		copy(costs, s.rows[s.rowAt[v]:])
	}
	if p.symbolic {
		s.addSymbolic(v, labels, costs)
	}
	return labels, costs, current
}

// Best returns the label of v with the least conditional energy, and the change that it makes.
// The current label stays unless another gains more than rounding.
func (s *State) Best(v int32) (label int32, change float64) {
	labels, costs, current := s.Options(v)
	best, least := current, costs[current]-1e-14*math.Abs(costs[current])
	for i, cost := range costs {
		if cost < least {
			best, least = i, cost
		}
	}
	return labels[best], costs[best] - costs[current]
}

// Delta returns the change in energy if v took the label.
func (s *State) Delta(v, label int32) float64 {
	delta := s.plainDelta(v, label)
	if s.p.symbolic {
		var cost [1]float64
		s.addSymbolic(v, []int32{label}, cost[:])
		delta += cost[0]
	}
	return delta
}

// Move gives v the label, and returns the change in energy.
func (s *State) Move(v, label int32) float64 {
	old := s.labels[v]
	if label == old {
		return 0
	}
	delta := s.plainDelta(v, label)
	s.work += 2 * visitWork
	if s.p.model.HasInf() {
		s.work += int64(arcWork * len(s.p.Arcs(v)))
		if s.violations > 0 {
			s.violations -= s.violationsAt(v, old)
		}
		s.violations += s.violationsAt(v, label)
	}
	if len(s.rowAt) > 0 {
		s.shiftRows(v, old, label)
	}
	if s.p.places != nil {
		delta += s.moveInCliques(v, label)
	}
	s.labels[v] = label
	s.change += delta
	return delta
}

// plainDelta is Delta without the symbolic cliques.
func (s *State) plainDelta(v, label int32) float64 {
	p, old := s.p, s.labels[v]
	if len(s.rowAt) > 0 && s.rowAt[v] >= 0 {
		row := s.rows[s.rowAt[v]:]
		return row[label] - row[old]
	}
	s.work += int64(p.lookupWork()*len(p.Arcs(v)) + placeWork*len(p.Places(v)))
	delta := p.UnaryCost(v, label) - p.UnaryCost(v, old)
	for _, arc := range p.Arcs(v) {
		table, other := &p.sides[arc.side], s.labels[arc.To]
		delta += arc.weight * (table.at(label, other) - table.at(old, other))
	}
	for _, place := range p.Places(v) {
		if c := &s.cliques.all[place.Clique]; c.values != nil {
			index := c.index + int(label-old)*c.strides[place.Position]
			delta += p.soft.cost(c.weight*c.values[index]) - p.soft.cost(c.weight*c.values[c.index])
		}
	}
	return delta
}

// fillRow computes the conditional energies of v without the symbolic cliques.
func (s *State) fillRow(v int32, row []float64) {
	p := s.p
	s.work += int64(len(row) + len(p.Places(v))*(placeWork+tabulatedWork*len(row)))
	for label, cost := range p.model.Unary(v)[:len(row)] {
		row[label] = p.soft.cost(cost)
	}
	for _, arc := range p.Arcs(v) {
		table, other := &p.sides[arc.side], int(s.labels[arc.To])
		s.work += p.rowWork(table, len(row))
		switch {
		case table.values == nil:
			if other < len(row) {
				row[other] += arc.weight * (table.same - table.apart)
			}
		case table.along == 1 && len(row) < longRow:
			addWeighted(row, table.values[other*table.across:], arc.weight)
		case table.along == 1:
			addWeightedLong(row, table.values[other*table.across:], arc.weight)
		default:
			for label := range row {
				row[label] += arc.weight * table.values[other+label*table.along]
			}
		}
	}
	for _, place := range p.Places(v) {
		if c := &s.cliques.all[place.Clique]; c.values != nil {
			stride := c.strides[place.Position]
			first := c.index - int(s.labels[v])*stride
			for label := range row {
				row[label] += p.soft.cost(c.weight * c.values[first+label*stride])
			}
		}
	}
}

func (s *State) fillRows() {
	total := 0
	for v, count := range s.p.counts {
		if s.p.sparse[v] {
			s.rowAt = append(s.rowAt, -1)
			continue
		}
		s.rowAt = append(s.rowAt, total)
		total += int(count)
		if total > maxCached {
			s.rowAt = s.rowAt[:0]
			return
		}
	}
	s.rows = buffer.Zeroed(s.rows, total)
	for v, at := range s.rowAt {
		if at >= 0 {
			s.fillRow(int32(v), s.rows[at:][:s.p.counts[v]])
		}
	}
}

// shiftRows updates the rows of the neighbours of v.
func (s *State) shiftRows(v, old, label int32) {
	p := s.p
	for _, arc := range p.Arcs(v) {
		at := s.rowAt[arc.To]
		if at < 0 {
			continue
		}
		table, row := &p.sides[arc.side^1], s.rows[at:][:p.counts[arc.To]]
		s.work += 3 * p.rowWork(table, len(row)) / 2 // it reads two rows
		switch {
		case table.values == nil:
			step := arc.weight * (table.same - table.apart)
			if int(old) < len(row) {
				row[old] -= step
			}
			if int(label) < len(row) {
				row[label] += step
			}
		case table.along == 1 && len(row) < longRow:
			addDifference(row, table.values[int(label)*table.across:], table.values[int(old)*table.across:], arc.weight)
		case table.along == 1:
			addDifferenceLong(row, table.values[int(label)*table.across:], table.values[int(old)*table.across:], arc.weight)
		default:
			for i := range row {
				row[i] += arc.weight * (table.values[int(label)+i*table.along] - table.values[int(old)+i*table.along])
			}
		}
	}
}

func (s *State) sparseOptions(v int32) ([]int32, []float64) {
	p, count := s.p, s.p.counts[v]
	labels, costs := append(s.options[:0], s.labels[v]), append(s.costs[:0], 0)
	s.slot[s.labels[v]] = 1
	for _, arc := range p.Arcs(v) {
		table, other := &p.sides[arc.side], s.labels[arc.To]
		if other >= count {
			continue
		}
		if s.slot[other] == 0 {
			labels, costs = append(labels, other), append(costs, 0)
			s.slot[other] = int32(len(labels))
		}
		costs[s.slot[other]-1] += arc.weight * (table.same - table.apart)
	}
	// Going round the labels makes it unlikely that two distant groups come to share one.
	s.spare = (s.spare + 1) % count
	for s.slot[s.spare] != 0 {
		s.spare = (s.spare + 1) % count
	}
	for _, label := range labels {
		s.slot[label] = 0
	}
	s.options = append(labels, s.spare)
	return s.options, append(costs, 0)
}

func (s *State) countViolations() {
	m := s.p.model
	for v, label := range s.labels {
		s.violations += infinite(m.Unary(int32(v))[label])
	}
	edges := m.Edges()
	for e, u := range edges.U {
		s.violations += infinite(m.Tables()[edges.Table[e]].At(s.labels[u], s.labels[edges.V[e]])) // as in violationsAt
	}
}

// violationsAt counts the infinite costs of v's unary and edges if it had the label.
func (s *State) violationsAt(v, label int32) int {
	p := s.p
	count := infinite(p.model.Unary(v)[label])
	for _, arc := range p.Arcs(v) {
		// The softened table is at hand, and only its penalty can stand for +Inf.
		if table := &p.sides[arc.side]; table.hasInf && !(table.at(label, s.labels[arc.To]) < p.soft.penalty) {
			row, col := label, s.labels[arc.To]
			if arc.side&1 == 1 {
				row, col = col, row
			}
			count += infinite(p.model.Tables()[table.source].At(row, col))
		}
	}
	return count
}

func infinite(cost float64) int {
	if cost <= math.MaxFloat64 {
		return 0
	}
	return 1
}

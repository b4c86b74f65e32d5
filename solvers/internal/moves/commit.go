package moves

import (
	"math"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// balance is the effect of a change on the energy.
type balance struct {
	violations int
	sum        mrf.Sum
	scale      float64
}

func (b *balance) replace(before, after float64) {
	if before == after {
		return
	}
	if before > math.MaxFloat64 {
		b.violations, before = b.violations-1, 0
	}
	if after > math.MaxFloat64 {
		b.violations, after = b.violations+1, 0
	}
	b.sum.Add(after)
	b.sum.Add(-before)
	b.scale += math.Abs(before) + math.Abs(after)
}

func (b *balance) gains() bool {
	return b.violations < 0 || b.violations == 0 && b.sum.Value() < -1e-14*b.scale
}

// Commit makes the changes, of distinct variables, if together they gain something, and reports whether it did.
func (s *State) Commit(changes []Change) bool {
	m := s.Model
	adjacency, edges, tables := m.Adjacency(), m.Edges(), m.Tables()
	for i, change := range changes {
		s.node[change.Variable] = int32(i)
	}
	var effect balance
	for _, change := range changes {
		old, costs, arcs := s.Labels[change.Variable], m.Unary(change.Variable), adjacency.Of(change.Variable)
		effect.replace(costs[old], costs[change.Label])
		for _, arc := range arcs {
			t, weight, theirs := &tables[edges.Table[arc.Edge()]], edges.Weight[arc.Edge()], s.Labels[arc.To]
			switch j := s.node[arc.To]; {
			case j == outside && arc.FromV():
				effect.replace(weight*t.At(theirs, old), weight*t.At(theirs, change.Label))
			case j == outside:
				effect.replace(weight*t.At(old, theirs), weight*t.At(change.Label, theirs))
			case !arc.FromV(): // an edge between two changes counts once
				effect.replace(weight*t.At(old, theirs), weight*t.At(change.Label, changes[j].Label))
			}
		}
		s.Work += 5 * int64(1+len(arcs))
	}
	for _, change := range changes {
		s.node[change.Variable] = outside
	}
	touched := s.cliques.touch(s, changes)
	s.exchange(changes)
	for _, t := range touched {
		effect.replace(t.cost, s.cliques.cost(s, t.clique))
	}
	if !effect.gains() {
		s.exchange(s.undo)
		return false
	}
	s.Commits++
	return true
}

// exchange makes the changes, and lists in undo those that would take them back. They may be that list.
func (s *State) exchange(changes []Change) {
	s.undo = s.undo[:0]
	for _, change := range changes {
		v := change.Variable
		s.undo = append(s.undo, Change{v, s.Labels[v]})
		if s.cliques != nil {
			s.cliques.recount(s, v, change.Label)
		}
		s.Labels[v] = change.Label
	}
}

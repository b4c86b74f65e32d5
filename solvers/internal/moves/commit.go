package moves

import (
	"math"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// balance is the effect of a change on the energy.
type balance struct {
	violations int
	sum        mrf.Sum
	scale      float64
	arcs       int // that were looked at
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

func (b *balance) join(other *balance) {
	b.violations, b.scale, b.arcs = b.violations+other.violations, b.scale+other.scale, b.arcs+other.arcs
	b.sum.Join(other.sum)
}

func (b *balance) gains() bool {
	return b.violations < 0 || b.violations == 0 && b.sum.Value() < -1e-14*b.scale
}

// Commit makes the changes, of distinct variables, if together they gain something, and reports whether it did.
func (s *State) Commit(changes []Change) bool {
	for i, change := range changes {
		s.node[change.Variable] = int32(i)
	}
	const share = 1 << 11 // changes in one parallel job
	var effect balance
	if len(changes) <= share {
		effect, s.arcs = s.effectOf(changes, 0, len(changes), s.arcs)
	} else {
		effects := make([]balance, (len(changes)+share-1)/share)
		parallel.Spans(s.Threads, len(changes), share, func(from, to int) { effects[from/share], _ = s.effectOf(changes, from, to, nil) })
		for i := range effects {
			effect.join(&effects[i])
		}
	}
	s.Work += 5 * int64(len(changes)+effect.arcs)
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

// effectOf returns what some of the changes do to the unary and pairwise terms, and its scratch memory for arcs.
func (s *State) effectOf(changes []Change, from, to int, arcs []Arc) (effect balance, _ []Arc) {
	tables := s.Model.Tables()
	for _, change := range changes[from:to] {
		old, costs := s.Labels[change.Variable], s.Model.Unary(change.Variable)
		effect.replace(costs[old], costs[change.Label])
		arcs = s.Neighbours.AppendArcs(arcs[:0], change.Variable)
		for i := range arcs {
			arc := &arcs[i]
			t, weight, theirs := &tables[arc.Table], arc.Weight, s.Labels[arc.To]
			switch j := s.node[arc.To]; {
			case j == outside && arc.FromV:
				effect.replace(weight*t.At(theirs, old), weight*t.At(theirs, change.Label))
			case j == outside:
				effect.replace(weight*t.At(old, theirs), weight*t.At(change.Label, theirs))
			case !arc.FromV: // an edge between two changes counts once
				effect.replace(weight*t.At(old, theirs), weight*t.At(change.Label, changes[j].Label))
			}
		}
		effect.arcs += len(arcs)
	}
	return effect, arcs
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

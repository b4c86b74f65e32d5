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
	effect := s.effectOf(changes)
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
		s.WasExact = s.WasExact && effect.violations == 0 // or else the penalty was too small
		s.exchange(s.undo)
		return false
	}
	s.Commits++
	s.Gained -= effect.sum.Value()
	if effect.violations < 0 {
		s.Gained = math.Inf(1)
	}
	return true
}

// Force makes changes, whatever they gain.
func (s *State) Force(changes []Change) {
	if len(changes) > 0 {
		s.exchange(changes)
		s.Commits, s.Gained = s.Commits+1, math.Inf(1)
	}
}

// effectOf returns what the changes do to the unary and pairwise terms.
func (s *State) effectOf(changes []Change) (effect balance) {
	const share = 1 << 11 // changes in one parallel job
	if len(changes) <= share {
		part := &s.parts(1)[0]
		effect = s.effectOfSome(changes, changes, &part.pricer)
		s.Work += part.takeWork()
		return effect
	}
	effects := make([]balance, (len(changes)+share-1)/share)
	parts := s.parts(parallel.Workers(s.Threads, len(effects)))
	parallel.For(s.Threads, len(effects), func(worker, i int) {
		effects[i] = s.effectOfSome(changes[i*share:min((i+1)*share, len(changes))], changes, &parts[worker].pricer)
	})
	for i := range effects {
		effect.join(&effects[i])
	}
	for i := range parts {
		s.Work += parts[i].takeWork()
	}
	return effect
}

func (s *State) effectOfSome(some, changes []Change, p *pricer) (effect balance) {
	for i, change := range some {
		old, costs := s.Labels[change.Variable], s.Model.Unary(change.Variable)
		effect.replace(costs[old], costs[change.Label])
		p.arcs = s.Neighbours.AppendArcs(p.arcs[:0], change.Variable)
		for k := range p.arcs {
			arc := &p.arcs[k]
			j, theirs := s.node[arc.To], s.Labels[arc.To]
			if j != outside && arc.FromV { // an edge between two changes counts once
				continue
			}
			p.ask(arc, old, theirs)
			if j != outside {
				theirs = changes[j].Label
			}
			p.ask(arc, change.Label, theirs)
		}
		effect.arcs += len(p.arcs)
		if p.isFull() || i == len(some)-1 {
			for pairs := p.answer(); len(pairs) > 0; pairs = pairs[2:] {
				effect.replace(pairs[0], pairs[1])
			}
		}
	}
	return effect
}

// exchange makes the changes, and lists in undo those that would take them back. They may be that list.
func (s *State) exchange(changes []Change) {
	if cap(s.undo) < len(changes) {
		s.undo = make([]Change, 0, len(changes)+len(changes)/4)
	}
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

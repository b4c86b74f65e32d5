package local

import (
	"context"

	"github.com/quench-mrf/quench/internal/buffer"
)

// maxPasses ends a descent that rounding has sent round in a circle.
const maxPasses = 1000

// infeasiblePasses is how many passes a descent may make that mend no violation.
const infeasiblePasses = 4

// queue marks the variables and cliques that a descent has yet to look at again.
type queue struct {
	settled []bool
	changed []int32 // cliques in which a member has moved during this pass
	listed  []bool
}

func (q *queue) reset(variables int) { q.settled = buffer.Zeroed(q.settled, variables) }

// Pass gives each variable in turn its best label, as in Besag, "On the Statistical Analysis of Dirty Pictures". It skips
// those with no change around them since the last Pass, so there must be no other moves between two of them.
// It returns the number of moves, and what TakeWork would.
func (s *State) Pass(ctx context.Context) (moves int, work int64) {
	p, q := s.p, &s.queue
	q.changed, q.listed = q.changed[:0], buffer.Zeroed(q.listed, p.model.NumCliques())
	poll := s.work
	for v := range int32(len(s.labels)) {
		if q.settled[v] {
			continue
		}
		if s.work >= poll {
			if ctx.Err() != nil {
				break
			}
			poll = s.work + 1<<16
		}
		q.settled[v] = true
		if label, _ := s.Best(v); label != s.labels[v] {
			s.Move(v, label)
			s.requeueAround(v)
			moves++
		}
	}
	for _, c := range q.changed {
		for _, v := range p.model.Members(c) {
			q.settled[v] = false
		}
	}
	return moves, s.TakeWork() + int64(len(s.labels))
}

func (s *State) requeueAround(v int32) {
	q := &s.queue
	for _, arc := range s.p.Arcs(v) {
		q.settled[arc.To] = false
	}
	for _, place := range s.p.Places(v) {
		if !q.listed[place.Clique] {
			q.listed[place.Clique], q.changed = true, append(q.changed, place.Clique)
		}
	}
}

// Descend moves single variables until none gains, and returns its effort.
func (s *State) Descend(ctx context.Context) (work int64) {
	s.queue.reset(len(s.labels))
	for pass := range maxPasses {
		violations := s.violations
		moves, effort := s.Pass(ctx)
		work += effort
		// Beside a penalty, rounding makes moves seem to gain that go round in a circle.
		circles := pass >= infeasiblePasses && s.violations > 0 && s.violations >= violations
		if moves == 0 || circles {
			break
		}
	}
	return work
}

// Effort estimates the nanoseconds that computing the options of v takes.
func (p *Problem) Effort(v int32) int64 {
	arcs, labels := p.Arcs(v), int64(p.counts[v])
	if p.sparse[v] {
		return 20 + 5*int64(len(arcs))
	}
	perArc := 3 + labels/2
	if len(arcs) > 0 && p.sides[arcs[0].side].values == nil {
		perArc = 3
	}
	perPlace := 4 + labels
	if p.symbolic {
		perPlace = 25 * labels
	}
	return 10 + labels + perArc*int64(len(arcs)) + perPlace*int64(len(p.Places(v)))
}

package auto

import (
	"context"
	"math"

	"github.com/quench-mrf/quench/solvers/internal/portfolio"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// A prover is given up where doubling its work has not closed this much of the gap, or at the latest after mostProofWork.
const (
	closing       = 0.25
	mostProofWork = 4e9
)

// impatient says when a search that could go on for ever is unlikely to reach a proof.
type impatient struct {
	search.Search
	energyOf func(labels []int32) float64
	patience float64 // the work at which it is next judged

	work, energy, bound      float64
	earlier                  float64 // the bound at half the patience
	halfway, judged, stalled bool
}

func newImpatient(m *mrf.Model, inner search.Search, patience float64) *impatient {
	return &impatient{Search: inner, energyOf: m.Energy, patience: patience, energy: math.Inf(1), bound: search.NoBound()}
}

func (s *impatient) Offer(labels []int32, energy float64) {
	s.energy = min(s.energy, energy)
	s.Search.Offer(labels, energy)
}

func (s *impatient) Advance(ctx context.Context) search.Round {
	round := s.Search.Advance(ctx)
	s.work, s.bound = s.work+float64(round.Work), max(s.bound, round.Bound)
	if round.Labels != nil {
		s.energy = min(s.energy, s.energyOf(round.Labels))
	}
	if !s.halfway && 2*s.work >= s.patience {
		s.halfway, s.earlier = true, s.bound
	}
	if s.work >= s.patience {
		// With nothing feasible in hand, a prover is the best hope of an answer.
		hopeful := math.IsInf(s.energy, 1) || s.bound-s.earlier > closing*(s.energy-s.earlier)
		s.judged = true
		s.stalled, s.patience, s.earlier = !hopeful || s.work > mostProofWork, 2*s.work, s.bound
	}
	round.Stalled = round.Stalled || s.stalled
	return round
}

// Close frees the search at once.
func (s *impatient) Close() { portfolio.Close(s.Search) }

// A team's gain is weighed each time its work has grown by half, over the last two such intervals. It counts if it is
// above this share of the costs after a span of work, and the share grows with the square of the work.
const (
	leastGain  = 2e-4
	spanWork   = 1e9 // and spanPasses over the model
	spanPasses = 10
)

// progress says when a team has stopped gaining enough, although some lane has not stalled yet.
type progress struct {
	plan       *plan
	work, next float64
	energies   [2]float64 // at the last two weighings
	ended      bool
}

func (p *progress) hasEnded(t *portfolio.Team, work int64) bool {
	span := spanWork + spanPasses*p.plan.pass
	if p.work += float64(work); p.work < max(p.next, span/8) || t.Best() == nil {
		return p.ended
	}
	energy, magnitude := p.plan.model.Score(t.Best())
	if p.next == 0 {
		p.energies = [2]float64{math.Inf(1), math.Inf(1)}
	}
	spans := p.work / span
	p.ended = p.energies[0]-energy <= leastGain*spans*spans*magnitude // never while the energy is infinite
	if prover := p.plan.prover; prover != nil && !prover.stalled && (prover.judged || spans < 1) {
		p.ended = false
	}
	p.next, p.energies = 1.5*p.work, [2]float64{p.energies[1], energy}
	return p.ended
}

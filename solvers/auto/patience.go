package auto

import (
	"context"
	"math"

	"github.com/quench-mrf/quench/solvers/internal/stop"
)

// A prover is given up where doubling its work has not closed this much of the gap, or at the latest after mostProofWork.
const (
	closing       = 0.25
	mostProofWork = 4e9
)

// impatient says when a search that could go on for ever is unlikely to reach a proof.
type impatient struct {
	stop.Search
	energyOf func(labels []int32) float64
	patience float64 // the work at which it is next judged

	work, energy, bound float64
	earlier             float64 // the bound at half the patience
	stalled, halfway    bool
}

func (p *planner) impatient(search stop.Search, patience float64) stop.Search {
	return &impatient{Search: search, energyOf: p.model.Energy, patience: patience, energy: math.Inf(1), bound: stop.NoBound()}
}

func (s *impatient) Offer(labels []int32, energy float64) {
	s.energy = min(s.energy, energy)
	s.Search.Offer(labels, energy)
}

func (s *impatient) Advance(ctx context.Context) stop.Round {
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
		s.stalled, s.patience, s.earlier = !hopeful || s.work > mostProofWork, 2*s.work, s.bound
	}
	round.Stalled = round.Stalled || s.stalled
	return round
}

package packing

import (
	"math"
	"math/rand/v2"
	"slices"
)

// State is a choice of items, which remembers the best choice since its last Reset.
type State struct {
	// Losses holds what pushing each item would cost: the gains of its chosen rivals, less its own. It is +Inf for a
	// chosen item. Only the State changes it.
	Losses []float64
	// Gain is that of the chosen items, and BestGain the most that Keep has seen.
	Gain, BestGain float64

	p            *Problem
	chosen, best []bool
	evicted      []int32
	size         int
	work         int
}

// NewState returns a state that is ready for Reset.
func NewState(p *Problem) *State {
	return &State{p: p, Losses: make([]float64, p.Len()), chosen: make([]bool, p.Len()), best: make([]bool, p.Len())}
}

// Reset chooses items in a random order while they fit: those of a labeling, or any if that is nil.
func (s *State) Reset(labels []int32, rng *rand.Rand) {
	clear(s.chosen)
	s.Gain, s.BestGain, s.size = 0, math.Inf(-1), 0
	for i, it := range s.p.items {
		s.Losses[i] = -it.gain
	}
	for _, i := range rng.Perm(s.p.Len()) {
		it := &s.p.items[i]
		if s.Losses[i] == -it.gain && (labels == nil || labels[it.variable] == it.label) {
			s.Push(int32(i))
		}
	}
	s.work += 8 * s.p.Len()
	s.Keep()
}

// Push chooses an item that is not chosen. It returns the rivals that it has evicted, until the next call.
func (s *State) Push(i int32) (evicted []int32) {
	gain, losses, chosen, rivals := s.p.items[i].gain, s.Losses, s.chosen, s.p.rivalsOf(i)
	evicted = s.evicted[:0]
	for _, rival := range rivals {
		if chosen[rival] {
			evicted = append(evicted, rival)
		}
		losses[rival] += gain
	}
	chosen[i], losses[i] = true, math.Inf(1)
	for _, rival := range evicted {
		s.evict(rival, gain)
	}
	s.Gain, s.size, s.evicted = s.Gain+gain, s.size+1, evicted
	s.work += 25 + 2*len(rivals)/3
	return evicted
}

// evict takes the gain of the one chosen rival that the item has.
func (s *State) evict(i int32, rivalGain float64) {
	gain, losses, rivals := s.p.items[i].gain, s.Losses, s.p.rivalsOf(i)
	for _, rival := range rivals {
		losses[rival] -= gain
	}
	s.chosen[i], losses[i] = false, rivalGain-gain
	s.Gain, s.size = s.Gain-gain, s.size-1
	s.work += 15 + len(rivals)/2
}

// Keep remembers the choice if it is the best by more than rounding, and reports whether it is.
func (s *State) Keep() bool {
	if s.Gain-s.BestGain <= gainRounding*s.Gain {
		return false
	}
	s.BestGain = s.Gain
	copy(s.best, s.chosen)
	s.work += len(s.best) / 16
	return true
}

// Size returns the number of chosen items.
func (s *State) Size() int { return s.size }

// BestLabels returns the labeling of the best choice.
func (s *State) BestLabels() []int32 {
	labels := slices.Clone(s.p.neutral)
	for i, it := range s.p.items {
		if s.best[i] {
			labels[it.variable] = it.label
		}
	}
	return labels
}

// TakeWork returns the work that the state has done since the last call.
func (s *State) TakeWork() int64 {
	work := s.work
	s.work = 0
	return int64(work)
}

package mrf

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/internal/buffer"
)

// Ridge is the part of a binary Summed clique that depends on one sum: that of the weights of the members with label 1.
type Ridge struct {
	Members []int32   // distinct, each with two labels
	Weights []float64 // positive; empty where each is 1
	Total   float64   // of the weights

	weight  float64
	counted bool // every weight is 1
	parts   []ridgePart
}

// ridgePart is a bin whose sum is start plus step times the ridge's.
type ridgePart struct {
	curve       *Curve
	start, step float64
}

// Weight returns the weight of the member at a position.
func (r *Ridge) Weight(position int) float64 {
	if len(r.Weights) == 0 {
		return 1
	}
	return r.Weights[position]
}

// At returns the weighted cost of a sum in 0..Total. Tabulated curves are interpolated.
func (r *Ridge) At(sum float64) float64 {
	cost := 0.0
	for _, part := range r.parts {
		at := part.start + part.step*sum
		if sum == r.Total && math.Abs(at) <= 1e-12*part.start {
			at = 0 // the bin is empty, and a root would magnify the rounding
		}
		cost += part.curve.Between(at)
	}
	return r.weight * cost
}

// Function returns At in a form that outlives the ridge.
func (r *Ridge) Function() func(sum float64) float64 {
	own := &Ridge{Total: r.Total, weight: r.weight, parts: slices.Clone(r.parts)}
	return own.At
}

// RidgeSplitter cuts Summed cliques of binary models into ridges, in memory that it reuses. The zero value is ready.
type RidgeSplitter struct {
	bins   []Ridge
	ridges []Ridge
	starts []float64
	slot   []int32 // for each variable, its position in the bin in hand, plus 1
}

// CountRidge returns the ridge of a Summed clique with no scales, maps or offsets, as if its members were distinct
// and had two labels each.
func (s *RidgeSplitter) CountRidge(m *Model, c *Clique) *Ridge {
	total := float64(len(c.Members))
	ridge := &Ridge{Members: c.Members, Total: total, weight: c.Weight, counted: true}
	curves := m.potentials[c.Potential].Curves
	for bin := range min(len(curves), 2) {
		ridge.parts = append(ridge.parts, ridgePart{&curves[bin], float64(1-bin) * total, float64(2*bin - 1)})
	}
	for bin := 2; bin < len(curves); bin++ {
		ridge.parts = append(ridge.parts, ridgePart{curve: &curves[bin]})
	}
	return ridge
}

// Split returns ridges, valid until the next call, and a constant, whose sum is the clique. It reports false if some
// bin gains from one variable's label 1 and loses from another's.
func (s *RidgeSplitter) Split(m *Model, c *Clique) (ridges []Ridge, constant float64, ok bool) {
	curves := m.potentials[c.Potential].Curves
	s.distribute(m, c, curves)
	s.ridges, ok = s.ridges[:0], true
	for bin := range curves {
		ridge := &s.bins[bin]
		s.mergeRepeats(ridge)
		if len(ridge.Members) == 0 {
			constant += c.Weight * curves[bin].At(s.starts[bin])
			continue
		}
		step, oneSign := ridge.normalise()
		ok = ok && oneSign
		if !oneSign {
			continue
		}
		part := ridgePart{&curves[bin], s.starts[bin], step}
		if twin := s.parallelTo(ridge); twin != nil {
			part.step *= ridge.Weight(0) / twin.Weight(0)
			twin.parts = append(twin.parts, part)
			continue
		}
		ridge.weight, ridge.parts = c.Weight, append(slices.Grow(ridge.parts[:0], 2), part)
		s.ridges = append(s.ridges, *ridge)
	}
	return s.ridges, constant, ok
}

// distribute finds each bin's sum at label 0, and what each member's label 1 adds to it.
func (s *RidgeSplitter) distribute(m *Model, c *Clique, curves []Curve) {
	if missing := len(curves) - len(s.bins); missing > 0 {
		s.bins = append(s.bins, make([]Ridge, missing)...)
	}
	if len(s.slot) < len(m.counts) {
		s.slot = make([]int32, len(m.counts))
	}
	s.starts = buffer.Resized(s.starts, len(curves))
	clear(s.starts)
	copy(s.starts, c.Offsets)
	for bin := range curves {
		s.bins[bin].Members, s.bins[bin].Weights = s.bins[bin].Members[:0], s.bins[bin].Weights[:0]
	}
	for position, v := range c.Members {
		for label := range m.counts[v] {
			bin, amount := m.Contribution(c, position, label)
			if uint(bin) >= uint(len(curves)) || curves[bin].Scale == 0 {
				continue
			}
			if label == 0 {
				s.starts[bin] += amount
				amount = -amount
			}
			if ridge := &s.bins[bin]; m.counts[v] > 1 {
				ridge.Members, ridge.Weights = append(ridge.Members, v), append(ridge.Weights, amount)
			}
		}
	}
}

// mergeRepeats adds up the weights of each variable, and drops those that cancel.
func (s *RidgeSplitter) mergeRepeats(r *Ridge) {
	distinct := 0
	for position, v := range r.Members {
		weight := r.Weights[position]
		if slot := s.slot[v]; slot > 0 {
			r.Weights[slot-1] += weight
			if math.Abs(r.Weights[slot-1]) <= 1e-14*math.Abs(weight) {
				r.Weights[slot-1] = 0
			}
			continue
		}
		r.Members[distinct], r.Weights[distinct] = v, weight
		distinct++
		s.slot[v] = int32(distinct)
	}
	kept := 0
	for position, v := range r.Members[:distinct] {
		s.slot[v] = 0
		if r.Weights[position] != 0 {
			r.Members[kept], r.Weights[kept] = v, r.Weights[position]
			kept++
		}
	}
	r.Members, r.Weights = r.Members[:kept], r.Weights[:kept]
}

// normalise makes the weights positive, or drops them if they are equal, and returns the factor taken out.
func (r *Ridge) normalise() (step float64, oneSign bool) {
	first := r.Weights[0]
	if r.counted = !slices.ContainsFunc(r.Weights, func(w float64) bool { return w != first }); r.counted {
		r.Weights, r.Total = r.Weights[:0], float64(len(r.Members))
		return first, true
	}
	step, r.Total = math.Copysign(1, first), 0
	for i := range r.Weights {
		r.Weights[i] *= step
		if r.Weights[i] < 0 {
			return 0, false
		}
		r.Total += r.Weights[i]
	}
	return step, true
}

// parallelTo returns an earlier ridge with the same members and proportional weights, or nil.
func (s *RidgeSplitter) parallelTo(r *Ridge) *Ridge {
	for i := range s.ridges {
		twin := &s.ridges[i]
		if !slices.Equal(twin.Members, r.Members) {
			continue
		}
		ratio := r.Weight(0) / twin.Weight(0)
		if slices.EqualFunc(twin.Weights, r.Weights, func(a, b float64) bool { return nearlyEqual(ratio*a, b) }) {
			return twin
		}
	}
	return nil
}

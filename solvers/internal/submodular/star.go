package submodular

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/internal/buffer"
)

// This file puts the concave terms of a problem into a flow network, ever more exactly.
//
// The chords through a few of a term's sums lie below it, and take one hub for each corner. Whenever a minimum cut
// meets a term between corners, its sum becomes a corner too, and the new hub inherits the flow that its neighbours
// give up. A cut that meets every term at a corner is a true minimiser.

// HubNetwork is a flow network whose first nodes are the variables.
type HubNetwork interface {
	// AddHub adds a hub whose members already send these flows, and which has this X. It returns the hub's node.
	AddHub(hub *Hub, flows []float64, x float64) int32
	// Shrink keeps a share of a hub's range, flows and X. It adds the rest of the flows to freed, and returns the rest of X.
	Shrink(node int32, kept float64, freed []float64) float64
	// AddX adds an amount to the X of each member.
	AddX(members []int32, amounts []float64)
}

// Stars is the state of the terms of one problem in one network. The zero value is ready for Reset.
type Stars struct {
	p       *Problem
	network HubNetwork
	index   []int32 // of each term's star, plus 1
	stars   []star
	rest    []float64
	flows   []float64
}

type star struct {
	points []Point
	hubs   []int32 // the node of each inner point
}

// Reset leaves every term inactive: its base stands in for it, as a part of X.
func (s *Stars) Reset(p *Problem, network HubNetwork) {
	s.p, s.network, s.index, s.stars = p, network, buffer.Resized(s.index, len(p.Terms)), s.stars[:0]
	clear(s.index)
}

// IsActive reports whether a term is in the network.
func (s *Stars) IsActive(term int32) bool { return s.index[term] > 0 }

func (s *Stars) hub(term int32) Hub {
	t := &s.p.Terms[term]
	hub := Hub{Term: term}
	hub.Members, _ = s.p.Of(t)
	if t.Kind == Weighted {
		hub.Weights = s.p.Sums[t.From].Weights
	}
	return hub
}

func (s *Stars) point(t *Term, sum float64) Point {
	if t.Kind == Count {
		return Point{Sum: sum, Cost: t.Scale * s.p.Values[t.From+int32(sum)]}
	}
	return Point{Sum: sum, Cost: s.p.Sums[t.From].Cost(sum)}
}

// Activate gives a Count or a Weighted term its first hubs, and as much of its base as they can carry.
func (s *Stars) Activate(term int32) {
	s.stars = slices.Grow(s.stars, 1)[:len(s.stars)+1]
	s.index[term] = int32(len(s.stars))
	own, t, hub := &s.stars[len(s.stars)-1], &s.p.Terms[term], s.hub(term)
	own.points, own.hubs = s.firstPoints(t, own.points[:0]), own.hubs[:0]
	_, y := s.p.Of(t)
	last := own.points[len(own.points)-1]
	s.rest, s.flows = buffer.Resized(s.rest, len(y)), buffer.Resized(s.flows, len(y))
	for i, value := range y {
		s.rest[i] = value/hub.Weight(i) - last.Cost/last.Sum
	}
	for corner := 1; corner < len(own.points)-1; corner++ {
		rise, fall := tent(own.points, corner)
		hub.Low, hub.High = -fall, rise
		level, total := hub.waterLevel(s.rest, last.Sum), 0.0
		for i, wanted := range s.rest {
			s.flows[i] = min(max(wanted-level, hub.Low), hub.High)
			s.rest[i], total = wanted-s.flows[i], total+hub.Weight(i)*s.flows[i]
		}
		own.hubs = append(own.hubs, s.network.AddHub(&hub, s.flows, -total))
	}
	for i := range s.rest {
		s.rest[i] *= -hub.Weight(i)
	}
	s.network.AddX(hub.Members, s.rest)
}

// firstPoints takes every corner of a count that has few, and otherwise one near the middle.
func (s *Stars) firstPoints(t *Term, points []Point) []Point {
	const mostCorners = 3
	total, half := float64(t.Size), float64(t.Size/2)
	if t.Kind == Weighted {
		sum := &s.p.Sums[t.From]
		total, half = sum.Total, 0
		for i := 0; i < len(sum.Weights)-1 && half < total/2; i++ {
			half += sum.Weights[i]
		}
	} else if all, few := Corners(points, s.p.Costs(t), mostCorners); few {
		for i := range all {
			all[i].Cost *= t.Scale
		}
		return all
	}
	if half >= total {
		return append(points[:0], s.point(t, 0), s.point(t, total))
	}
	return append(points[:0], s.point(t, 0), s.point(t, half), s.point(t, total))
}

// waterLevel returns a level such that the values less it, cut off to the hub's range, nearly balance.
// It is Newton's method inside a bracket.
func (h *Hub) waterLevel(values []float64, weight float64) float64 {
	below, above, level := slices.Min(values)-h.High, slices.Max(values)-h.Low, 0.0
	for range 12 {
		sum, free := 0.0, 0.0
		for i, value := range values {
			flow := min(max(value-level, h.Low), h.High)
			sum += h.Weight(i) * flow
			if flow == value-level {
				free += h.Weight(i)
			}
		}
		switch {
		case math.Abs(sum) <= 1e-9*(h.High-h.Low)*weight:
			return level
		case sum > 0:
			below = level
		default:
			above = level
		}
		level += sum / free
		if !(below < level && level < above) {
			level = (below + above) / 2
		}
	}
	return level
}

// Refine adds a corner if a labeling meets an active term between corners, and reports whether it did.
func (s *Stars) Refine(term int32, labels []int32) bool {
	own, t, hub := &s.stars[s.index[term]-1], &s.p.Terms[term], s.hub(term)
	sum, count := 0.0, int32(0)
	for i, v := range hub.Members {
		sum, count = sum+float64(labels[v])*hub.Weight(i), count+labels[v]
	}
	if count == 0 || count == t.Size {
		return false
	}
	corner := 1
	for corner < len(own.points)-1 && own.points[corner].Sum < sum {
		corner++
	}
	before, after := own.points[corner-1], own.points[corner]
	if min(sum-before.Sum, after.Sum-sum) <= 1e-13*sum {
		return false
	}
	at := s.point(t, sum)
	below := before.Cost + (after.Cost-before.Cost)*(sum-before.Sum)/(after.Sum-before.Sum)
	if at.Cost-below <= rounding*(math.Abs(before.Cost)+math.Abs(after.Cost)) {
		return false
	}
	s.addCorner(own, &hub, corner, at)
	return true
}

func (s *Stars) addCorner(own *star, hub *Hub, corner int, at Point) {
	var rises [2]float64
	for side := range rises {
		if neighbour := corner - 1 + side; neighbour > 0 && neighbour < len(own.points)-1 {
			rises[side], _ = tent(own.points, neighbour)
		}
	}
	own.points = slices.Insert(own.points, corner, at)
	s.flows = buffer.Resized(s.flows, len(hub.Members))
	clear(s.flows)
	x := 0.0
	for side, old := range rises {
		if old > 0 {
			rise, _ := tent(own.points, corner-1+2*side)
			x += s.network.Shrink(own.hubs[corner-2+side], min(rise/old, 1), s.flows)
		}
	}
	rise, fall := tent(own.points, corner)
	hub.Low, hub.High = -fall, rise
	// Flows that were at their limit still are, but for rounding.
	near := rounding * (rise + fall)
	for i, flow := range s.flows {
		if flow > hub.High-near {
			s.flows[i] = hub.High
		} else if flow < hub.Low+near {
			s.flows[i] = hub.Low
		}
	}
	own.hubs = slices.Insert(own.hubs, corner-1, s.network.AddHub(hub, s.flows, x))
}

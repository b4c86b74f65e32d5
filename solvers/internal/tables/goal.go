package tables

import (
	"math"
	"slices"
)

// precision is the share of an energy by which another must be lower to count as better.
const precision = 2e-12

// Incumbent is the best labeling known for a network.
type Incumbent struct {
	Labels []int32 // nil while none is known
	Energy float64
	// Grain is a number of which every difference of energies is a multiple, or 0.
	Grain float64
	// Limit is the energy that a better labeling lies below.
	Limit float64
	// Bound is an energy below which no better labeling lies.
	Bound float64
}

// NewIncumbent returns an incumbent that seeks any labeling below the limit.
func NewIncumbent(limit, grain float64) *Incumbent {
	return &Incumbent{Energy: math.Inf(1), Grain: grain, Limit: limit}
}

// Slack returns by how much a labeling may beat one of this energy without counting as better.
func Slack(energy float64) float64 { return precision * math.Abs(energy) }

// Offer keeps the labeling, without copying it, if its energy is the lowest so far.
func (in *Incumbent) Offer(labels []int32, energy float64) {
	if energy < in.Energy {
		in.Labels, in.Energy = labels, energy
		in.Limit = min(in.Limit, in.Below(energy))
	}
}

// Below returns the energy that a labeling must lie below to be better than one of this energy.
func (in *Incumbent) Below(energy float64) float64 {
	return energy - max(Slack(energy), in.Grain-max(Slack(energy), 1e-6*in.Grain))
}

// Raise records a bound.
func (in *Incumbent) Raise(bound float64) { in.Bound = max(in.Bound, bound) }

// Goal is an incumbent as a search of a smaller network, with the same energies, sees it.
type Goal struct {
	*Incumbent
	// Found takes a labeling of the searched network, and may keep it.
	Found func(labels []int32)
}

// Goal returns the goal of a search of the incumbent's own network, which scores whatever is found.
func (in *Incumbent) Goal(n *Network) Goal {
	return Goal{in, func(labels []int32) { in.Offer(labels, n.Energy(labels)) }}
}

// Through returns the goal for the network at the end of some trails.
func (g Goal) Through(trails ...*Trail) Goal {
	return Goal{g.Incumbent, func(labels []int32) {
		for _, t := range slices.Backward(trails) {
			labels = t.Lift(labels)
		}
		g.Found(labels)
	}}
}

// Grain returns the greatest common divisor of the finite costs if they are all whole numbers, and otherwise 0.
func (n *Network) Grain() float64 {
	var grain int64
	divides := func(costs []float64) bool {
		for _, cost := range costs {
			if cost == 0 || math.IsInf(cost, 1) {
				continue
			}
			if cost != math.Floor(cost) || cost > 1<<62 {
				return false
			}
			for rest := int64(cost); grain != 1 && rest != 0; {
				grain, rest = rest, grain%rest
			}
		}
		return true
	}
	if slices.ContainsFunc(n.Unary, func(costs []float64) bool { return !divides(costs) }) ||
		slices.ContainsFunc(n.Factors, func(f Factor) bool { return !divides(f.Values) }) {
		return 0
	}
	return float64(grain)
}

// SolveParts runs solve on each component. All but the largest are solved outright, and the largest then works towards
// the goal. It reports false as soon as solve does.
func (n *Network) SolveParts(goal Goal, solve func(Part, Goal) bool) bool {
	labels, constant, parts := make([]int32, len(n.Counts)), n.Constant, n.Split()
	if constant >= goal.Limit {
		return true
	}
	if len(parts) == 0 {
		goal.Found(labels)
		return true
	}
	for _, part := range parts[:len(parts)-1] {
		part.Constant = constant
		best := NewIncumbent(goal.Limit, goal.Grain)
		if finished := solve(part, best.Goal(part.Network)); !finished || best.Energy >= goal.Limit {
			return finished
		}
		part.Place(labels, best.Labels)
		constant = best.Energy
	}
	last := parts[len(parts)-1]
	last.Constant = constant
	return solve(last, Goal{goal.Incumbent, func(found []int32) {
		last.Place(labels, found)
		goal.Found(slices.Clone(labels))
	}})
}

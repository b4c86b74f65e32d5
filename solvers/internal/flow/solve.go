package flow

import (
	"math"
	"slices"
)

// Solve finds a maximum flow on up to the given number of threads (0 means every core), which never changes
// the result. It calls stop, unless that is nil, about once a millisecond and from any of those threads.
// If stop returns true, Solve returns false: the sides then mean nothing, but Flow is still a bound, and
// a later Solve carries on from the flow so far.
func (g *Graph) Solve(threads int, stop func() bool) bool {
	if math.IsInf(g.flow, 1) {
		return true
	}
	g.queue = slices.Grow(g.queue[:0], len(g.nodes))[:len(g.nodes)]
	s := &g.search
	s.begin(g, stop)
	if g.planted {
		s.repair(g.touched)
	} else {
		s.plant()
	}
	g.touched = g.touched[:0]
	g.planted = s.run()
	g.flow += s.flow
	return g.planted || math.IsInf(g.flow, 1)
}

package local

// Partition crossover (Tinós, Whitley and Chicano, "Partition crossover for pseudo-Boolean optimization").
//
// The variables on which two labelings differ fall into connected regions. No edge joins two regions, so each can come
// from whichever labeling is better in it, and the child is at least as good as both. The cost is one pass over the
// variables, and one over the edges of those that differ.

import "github.com/quench-mrf/quench/internal/buffer"

// Crossover finds the regions, on any layout of a model. The zero value is ready, and reuses its memory.
type Crossover struct {
	pending []bool // the variable differs, and is in no region yet
	region  []int32
}

// Begin starts a crossover of n variables. The caller sets each entry to whether the labelings differ there.
func (c *Crossover) Begin(n int) (differs []bool) {
	c.pending = buffer.Resized(c.pending, n)
	return c.pending
}

// Run grows each region. It calls visit on each member, which calls Reach on its neighbours and returns its part of
// the change in energy. Then it calls decide with the region and the whole change.
func (c *Crossover) Run(visit func(v int32) (change float64), decide func(region []int32, change float64)) {
	for root := range c.pending {
		if !c.pending[root] {
			continue
		}
		c.region = c.region[:0]
		c.Reach(int32(root))
		change := 0.0
		for next := 0; next < len(c.region); next++ {
			change += visit(c.region[next])
		}
		decide(c.region, change)
	}
}

// Reach adds a neighbour to the region in hand, if it differs and is not in it yet.
func (c *Crossover) Reach(v int32) {
	if c.pending[v] {
		c.pending[v] = false
		c.region = append(c.region, v)
	}
}

// Cross takes each region in which another labeling is better. Cliques join no regions, and are weighed move by move.
func (s *State) Cross(other []int32) {
	s.before = append(s.before[:0], s.labels...)
	differs := s.crossover.Begin(len(other))
	for v, label := range s.labels {
		differs[v] = label != other[v]
	}
	violations := s.violations
	s.crossover.Run(func(v int32) float64 {
		for _, arc := range s.p.Arcs(v) {
			s.crossover.Reach(arc.To)
		}
		return s.Move(v, other[v])
	}, func(region []int32, change float64) {
		gains := s.violations < violations || s.violations == violations && change < 0
		if !gains {
			for _, v := range region {
				s.Move(v, s.before[v])
			}
		}
		violations = s.violations
	})
}

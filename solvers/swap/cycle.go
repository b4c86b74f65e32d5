package swap

import (
	"context"
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/moves"
)

// label is what a cycle knows about one label. Times are counts of commits.
type label struct {
	members []int32 // in increasing order
	touched int     // when its members, or the costs around them, last changed
	tried   int     // when its last pass over its partners began
	listed  bool    // among the partners
}

// cycle takes each label in use as alpha, and swaps it with the later labels and with the unused ones.
type cycle struct {
	state     *moves.State
	potts     bool // a swap's costs do not depend on the labels of other variables
	symmetric bool // labels are mere names, so one unused label is as good as another
	labels    []label
	alpha     int32
	since     int // when alpha's previous pass began
	partners  []int32
	choices   []moves.Choice
	merged    []int32
	arcs      []moves.Arc
}

func newCycle(state *moves.State) moves.Cycle {
	m := state.Model
	potts := m.NumCliques() == 0 && m.EdgesArePotts()
	return &cycle{state: state, potts: potts, symmetric: potts && m.LabelsAreAlike(), labels: make([]label, m.MaxLabels())}
}

func (c *cycle) Reset() {
	for i := range c.labels {
		c.labels[i] = label{members: c.labels[i].members[:0], tried: -1}
	}
	for v, own := range c.state.Labels {
		c.labels[own].members = append(c.labels[own].members, int32(v))
	}
	c.alpha, c.partners = -1, c.partners[:0]
}

func (c *cycle) Next(ctx context.Context) bool {
	if last := len(c.partners) - 1; last >= 0 {
		beta := c.partners[last]
		c.partners, c.labels[beta].listed = c.partners[:last], false
		if max(c.labels[c.alpha].touched, c.labels[beta].touched) > c.since {
			c.swap(ctx, c.alpha, beta)
		}
		return false
	}
	c.alpha++
	if int(c.alpha) == len(c.labels) {
		c.alpha = -1
		return true
	}
	own := &c.labels[c.alpha]
	c.since, own.tried = own.tried, c.state.Commits
	if len(own.members) > 0 {
		c.listPartners()
	}
	return false
}

// listPartners lists, last first, the labels to swap with alpha.
func (c *cycle) listPartners() {
	list := func(beta int32) {
		if other := &c.labels[beta]; !other.listed && (beta > c.alpha || len(other.members) == 0) {
			other.listed, c.partners = true, append(c.partners, beta)
		}
	}
	if unused := c.spare(); unused >= 0 {
		// A label that no neighbour has could only split alpha, and the unused one does that too.
		list(unused)
		for _, v := range c.labels[c.alpha].members {
			for _, arc := range c.state.Model.Adjacency().Of(v) {
				list(c.state.Labels[arc.To])
			}
		}
	} else {
		for beta := range c.labels {
			list(int32(beta))
		}
	}
	slices.Sort(c.partners)
	slices.Reverse(c.partners)
}

// spare returns an unused label that stands for all of them, or -1.
func (c *cycle) spare() int32 {
	for i := len(c.labels) - 1; c.symmetric && i >= 0; i-- {
		if len(c.labels[i].members) == 0 {
			return int32(i)
		}
	}
	return -1
}

func (c *cycle) swap(ctx context.Context, alpha, beta int32) {
	state := c.state
	first, second := &c.labels[alpha], &c.labels[beta]
	c.merged, c.choices = merge(c.merged[:0], first.members, second.members), c.choices[:0]
	for _, v := range c.merged {
		costs, other := state.Model.Unary(v), alpha+beta-state.Labels[v]
		if int(other) < len(costs) && (!math.IsInf(costs[other], 1) || math.IsInf(costs[state.Labels[v]], 1)) {
			c.choices = append(c.choices, moves.Choice{Variable: v, Labels: [2]int32{alpha, beta}})
		}
	}
	state.Work += 3 * int64(len(c.merged))
	if len(c.choices) == 0 {
		return
	}
	changes := state.Choose(ctx, c.choices)
	if len(changes) == 0 {
		return
	}
	first.members, second.members = first.members[:0], second.members[:0]
	for _, v := range c.merged {
		own := &c.labels[state.Labels[v]]
		own.members = append(own.members, v)
	}
	first.touched, second.touched = state.Commits, state.Commits
	c.touchAround(changes)
}

// touchAround marks the labels whose swaps the changes may have altered.
func (c *cycle) touchAround(changes []moves.Change) {
	switch state := c.state; {
	case c.potts:
	case state.Model.NumCliques() > 0:
		for i := range c.labels {
			c.labels[i].touched = state.Commits
		}
	default:
		for _, change := range changes {
			c.arcs = state.Neighbours.AppendArcs(c.arcs[:0], change.Variable)
			for _, arc := range c.arcs {
				c.labels[state.Labels[arc.To]].touched = state.Commits
			}
		}
	}
}

// merge appends two increasing lists to an empty one, in increasing order.
func merge(into, a, b []int32) []int32 {
	for len(a) > 0 && len(b) > 0 {
		if a[0] > b[0] {
			a, b = b, a
		}
		into, a = append(into, a[0]), a[1:]
	}
	return append(append(into, a...), b...)
}

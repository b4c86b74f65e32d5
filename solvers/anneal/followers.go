package anneal

// A warehouse cannot close while a customer uses it, and opening one gains nothing until customers come, so single moves
// are stuck. But no two customers share an edge, and each takes its best label once the warehouses have theirs. So only
// the leaders are annealed, and a move is judged with every follower at its best.
//
// A leader's move is kept as the few costs of followers that it shifts. Invariant: each follower knows its two best
// labels, so judging a move takes about one step for each shift (after Michel and Van Hentenryck, "A simple tabu search
// for warehouse location").

import (
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	// A leader has at most so many labels, and a follower has more.
	leaderLabels = 4
	// mostShifts is the most costs that the moves of a leader may shift, on average, for each of its edges to followers.
	mostShifts = 16
	// followerDegree is the least mean number of a follower's edges. With fewer, presolve and elimination do better.
	followerDegree = 4
)

// hierarchy is a model split into leaders and followers.
type hierarchy struct {
	problem   *local.Problem
	leaders   []leader
	followers []int32
	rowAt     []int32 // for each follower, and one more, where the costs of its labels start
}

type leader struct {
	variable int32
	peers    []local.Arc // to other leaders
	// shifts lists, for each label, how the followers' costs differ from those under label 0. The lists have the same places.
	places []place
	shifts [][]float64
}

// place is a label of a follower. Those of one follower are adjacent.
type place struct {
	follower, at int32 // at is an index into the rows
	run          int32 // how many places the follower has from here on
}

// HasFollowers reports whether most edges join variables of few labels to an independent set of variables with many.
func HasFollowers(setup search.Setup) bool { return sharedHierarchy(setup) != nil }

func sharedHierarchy(setup search.Setup) *hierarchy {
	return search.Shared(setup, func() *hierarchy {
		follows := followersOf(setup.Model)
		if follows == nil {
			return nil
		}
		return newHierarchy(local.SharedProblem(setup), follows)
	})
}

// followersOf marks the variables that have more than two labels, and more than the fewest that any has. It returns nil
// unless those are independent, and hold most edges.
func followersOf(m *mrf.Model) []bool {
	counts := m.LabelCounts()
	if m.NumCliques() > 0 || m.IsBinary() || slices.Min(counts) > leaderLabels {
		return nil
	}
	fewest := max(slices.Min(counts), 2)
	follows, followers, links := make([]bool, len(counts)), 0, 0
	for v, count := range counts {
		if count > fewest {
			follows[v], followers = true, followers+1
		}
	}
	edges := m.Edges()
	for e, u := range edges.U {
		switch v := edges.V[e]; {
		case follows[u] && follows[v]:
			return nil
		case follows[u] || follows[v]:
			links++
		}
	}
	if followers == 0 || links < followerDegree*followers || float64(links) < leastShare*float64(edges.Len()) {
		return nil
	}
	return follows
}

// newHierarchy returns nil if the tables are not nearly constant.
func newHierarchy(p *local.Problem, follows []bool) *hierarchy {
	m := p.Model()
	h, index := &hierarchy{problem: p, rowAt: []int32{0}}, make([]int32, len(follows))
	for v, count := range m.LabelCounts() {
		if follows[v] {
			index[v] = int32(len(h.followers))
			h.followers, h.rowAt = append(h.followers, int32(v)), append(h.rowAt, h.rowAt[index[v]]+count)
		}
	}
	varying, room := map[[2]uint64][]int32{}, mostShifts*m.NumEdges()
	for v, count := range m.LabelCounts() {
		if follows[v] {
			continue
		}
		l := leader{variable: int32(v), shifts: make([][]float64, count)}
		arcs := slices.Clone(p.Arcs(int32(v)))
		slices.SortStableFunc(arcs, func(a, b local.Arc) int { return int(a.To - b.To) })
		for _, arc := range arcs {
			if !follows[arc.To] {
				l.peers = append(l.peers, arc)
				continue
			}
			labels, known := varying[arc.Key()]
			if !known {
				labels = varyingLabels(p, arc, count)
				varying[arc.Key()] = labels
			}
			for _, label := range labels {
				l.addShift(p, arc, label, place{follower: index[arc.To], at: h.rowAt[index[arc.To]] + label})
			}
		}
		room -= len(l.places)
		if room < 0 {
			return nil
		}
		l.countRuns()
		h.leaders = append(h.leaders, l)
	}
	return h
}

// varyingLabels returns the labels at the far end of an arc whose cost depends on the label at the near end.
func varyingLabels(p *local.Problem, arc local.Arc, count int32) (labels []int32) {
	for label := range p.Model().LabelCounts()[arc.To] {
		for own := int32(1); own < count; own++ {
			if p.ArcCost(arc, own, label) != p.ArcCost(arc, 0, label) {
				labels = append(labels, label)
				break
			}
		}
	}
	return labels
}

func (l *leader) addShift(p *local.Problem, arc local.Arc, label int32, to place) {
	// An earlier edge to the same follower may have the place already.
	i := len(l.places) - 1
	for i >= 0 && l.places[i].follower == to.follower && l.places[i].at != to.at {
		i--
	}
	if i < 0 || l.places[i].at != to.at {
		i, l.places = len(l.places), append(l.places, to)
		for own := range l.shifts {
			l.shifts[own] = append(l.shifts[own], 0)
		}
	}
	for own := range l.shifts {
		l.shifts[own][i] += p.ArcCost(arc, int32(own), label) - p.ArcCost(arc, 0, label)
	}
}

func (l *leader) countRuns() {
	for i := len(l.places) - 1; i >= 0; i-- {
		l.places[i].run = 1
		if i+1 < len(l.places) && l.places[i+1].follower == l.places[i].follower {
			l.places[i].run += l.places[i+1].run
		}
	}
}

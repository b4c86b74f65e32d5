package alternatives

// The best labelings. Small regions around the best one fill the list, whose last energy then narrows the core.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/treesearch"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// The regions around the best labeling start with so many changes, and grow by this factor.
const firstChanges, growth = 12, 4

func (q *query) listBest(flips []float64) {
	q.enough = q.list.limit()
	defer func() { q.enough = math.Inf(1) }()
	if q.bounds.values != nil {
		q.rankAround(q.bounds.values)
	}
	core := restrict(q.model, q.core(q.list.limit()))
	if core == nil {
		return
	}
	isProved := q.rank(core.Model, core.lift)
	if !isProved && q.wantsPartition() {
		isProved = q.partition(core)
	}
	if isProved {
		q.list.isProved = true
		q.raise(q.energy)
	} else {
		q.rankAround(flips)
	}
}

// findFlips is flipCosts of the best labeling as a stage, whose cheapest it offers. It returns nil if the query has ended.
func (q *query) findFlips() []float64 {
	var flips []float64
	labels := q.labels
	if !q.stage(func(meter *search.Meter) { flips = flipCosts(q.model, labels, meter) }) {
		return nil
	}
	q.offerChanges(flips)
	return flips
}

// flipCosts returns about what each literal adds to the energy of a labeling, if no other variable changes.
func flipCosts(m *mrf.Model, labels []int32, meter *search.Meter) []float64 {
	var problem local.Problem
	var state local.State
	problem.ResetExact(m)
	state.Reset(&problem, labels)
	first := firstLiterals(m)
	flips := slices.Repeat([]float64{math.Inf(1)}, first[len(labels)])
	for v := range int32(len(labels)) {
		options, costs, current := state.Options(v)
		for i, label := range options {
			flips[first[v]+int(label)] = costs[i] - costs[current]
		}
		meter.Spend(len(options))
	}
	return flips
}

// offerFlips offers the best labelings that differ in one label from the best.
func (q *query) offerFlips() {
	if !slices.Equal(q.flipped, q.labels) {
		q.offerChanges(flipCosts(q.model, q.labels, new(search.Meter)))
	}
}

func (q *query) offerChanges(flips []float64) {
	q.flipped = q.labels
	if q.Apart > 1 {
		return // none is far enough
	}
	for _, c := range cheapestChanges(q.model, q.flipped, flips, q.Solutions-1) {
		labels := slices.Clone(q.flipped)
		labels[c.variable] = c.label
		q.offer(labels)
	}
}

// rankAround ranks ever larger regions of the changes with the lowest scores, while they are thin and smaller than the core.
func (q *query) rankAround(scores []float64) {
	const mostChanges, perSolution = 1024, 8
	centre := q.labels
	changes := cheapestChanges(q.model, centre, scores, mostChanges+perSolution*q.Solutions)
	for count := firstChanges; len(changes) > 0; count *= growth {
		count = min(count, len(changes))
		if !q.isCoreLargerThan(count, q.list.limit()) {
			return
		}
		allowed := marked(changes[:count], len(scores))
		allow(allowed, q.model, centre)
		r := restrict(q.model, allowed)
		if r == nil || !q.rank(r.Model, r.lift) || count == len(changes) {
			return
		}
	}
}

// rank offers the best labelings of a thin model, and reports whether no other of it can change the list.
func (q *query) rank(m *mrf.Model, lift func([]int32) []int32) bool {
	const repeats = 16 // how often hidden variables may bring each labeling again
	limit, wanted, most := q.below(q.list.limit()), q.Solutions, q.Solutions
	if m.NumCliques() > 0 {
		most *= repeats
	}
	var best ranking
	isDone := false
	isThin := q.eliminate(m, func(e *treesearch.Eliminated) {
		seen := 0
		for labels, energy := range e.Ranked(most) {
			seen++
			if m.NumCliques() > 0 {
				best.insert(mrf.Solution{Labels: labels, Energy: m.Energy(labels)})
			} else {
				best.insert(mrf.Solution{Labels: labels, Energy: energy})
			}
			if energy >= limit || len(best.solutions) == wanted {
				isDone = true
				return
			}
		}
		isDone = seen < most
	})
	if !isThin {
		return false
	}
	for _, s := range best.solutions {
		q.offer(lift(s.Labels))
	}
	return isDone
}

package alternatives

// Labelings that are far apart, one after another: each is the best that differs enough from all before it (Batra,
// Yadollahpour, Guzman-Rivera and Shakhnarovich, "Diverse M-best solutions in Markov random fields"). The distances are
// constraints, which solvers take like any other. A small region around the best labeling gives a first answer, and its
// energy narrows the core.
//
// Invariant: a place in the list is settled only by a proof on the core, once all places before it are settled.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// changesPerLabel is the size of the first region, for each label that must differ.
const changesPerLabel = 4

func (q *query) listApart(flips []float64) {
	l := &q.list
	if q.isOptimal() {
		l.settled = max(l.settled, 1)
	}
	if q.Apart > q.model.NumVariables() {
		l.isProved = true
		return
	}
	// Bounds with a gap say little of which changes are cheap, but under constraints a single change may say nothing.
	scores := [][]float64{q.bounds.values}
	if !q.bounds.isExact {
		scores = [][]float64{flips, q.bounds.values}
	}
	for place := max(l.settled, 1); place < l.length && place <= len(l.chosen) && q.continues(); place++ {
		for _, score := range scores {
			if q.searchAround(place, score) {
				break
			}
		}
		if q.round == quickRound && place < len(l.chosen) && q.isCoreLargerThan(changesPerLabel*q.Apart*place, l.energyAt(place)) {
			continue
		}
		core := q.core(l.energyAt(place))
		if place < len(l.chosen) {
			allow(core, q.model, l.chosen[place].Labels)
		}
		status := q.solveApart(place, core)
		if (status == mrf.Optimal || status == mrf.Infeasible) && l.settled == place {
			l.settled = min(place+1, len(l.chosen))
			l.isProved = l.settled == l.length || l.settled == place
		}
	}
}

// searchAround solves for a place among the changes with the lowest scores. It takes more until some labeling is far enough,
// and reports whether one was, or whether the core is small enough to take whole.
func (q *query) searchAround(place int, scores []float64) bool {
	for count := changesPerLabel * q.Apart * place; count < len(scores)/2 && q.continues(); count *= growth {
		if q.round > quickRound && !q.isCoreLargerThan(count, q.list.energyAt(place)) {
			return true
		}
		status := q.solveApart(place, marked(cheapestChanges(q.model, q.labels, scores, count), len(scores)))
		if status == mrf.Optimal || status == mrf.Feasible {
			return true
		}
	}
	return false
}

// solveApart offers the best labeling for a place that has only these literals, or those of the list before it.
func (q *query) solveApart(place int, allowed []bool) mrf.Status {
	chosen := q.list.chosen
	if place > len(chosen) {
		return mrf.Unknown // a better labeling has displaced several
	}
	for _, s := range chosen[:place] {
		allow(allowed, q.model, s.Labels)
	}
	r := restrict(q.model, allowed)
	if r == nil {
		return mrf.Unknown
	}
	b := r.Rebuild()
	for _, s := range chosen[:place] {
		keepAway(b, r.LabelCounts(), r.project(s.Labels), q.Apart)
	}
	constrained, err := b.Build()
	if err != nil {
		q.err = err
		return mrf.Unknown
	}
	var start []int32
	if place < len(chosen) {
		start = r.project(chosen[place].Labels)
	}
	result := q.solve(constrained, start, nil)
	if result == nil {
		return mrf.Unknown
	}
	if !math.IsInf(result.Energy, 1) {
		q.offer(r.lift(result.Labels))
	}
	return result.Status
}

// keepAway forbids the labelings that differ from one in fewer than so many labels.
func keepAway(b *mrf.Builder, counts, labels []int32, least int) {
	costs := append(slices.Repeat([]float64{math.Inf(1)}, least), 0)
	distance := mrf.Potential{Name: "apart", Kind: mrf.Summed, Curves: []mrf.Curve{mrf.CountCurve(costs)}}
	clique := mrf.Clique{Weight: 1, Potential: b.AddPotential(distance)}
	maps := map[[2]int32]int32{}
	for v, label := range labels {
		key := [2]int32{counts[v], label}
		if _, isKnown := maps[key]; !isKnown {
			bins := make([]int32, counts[v])
			bins[label] = -1
			maps[key] = b.AddLabelMap(mrf.LabelMap{Bin: bins})
		}
		clique.Members, clique.Maps = append(clique.Members, int32(v)), append(clique.Maps, maps[key])
	}
	b.AddClique(clique)
}

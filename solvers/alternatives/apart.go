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

func (q *query) listApart() {
	l := &q.list
	if q.isOptimal() {
		l.settled = max(l.settled, 1)
	}
	if q.Apart > q.model.NumVariables() {
		l.isProved = true
		return
	}
	scores := [][]float64{q.bounds.values}
	if !q.bounds.isExact {
		scores = append(scores, q.findFlips())
	}
	for place := max(l.settled, 1); place < l.length && place <= len(l.chosen) && q.continues(); place++ {
		for _, score := range scores {
			q.searchAround(place, score)
		}
		if q.round == quickRound && place < len(l.chosen) {
			continue
		}
		isProved := q.solveApart(place, q.core(l.energyAt(place)))
		if isProved && l.settled == place {
			l.settled = min(place+1, len(l.chosen))
			l.isProved = l.settled == l.length || l.settled == place
		}
	}
}

// searchAround solves for a place among the changes with the lowest scores. It takes more until the place is filled.
func (q *query) searchAround(place int, scores []float64) {
	const changesPerLabel = 4 // for each that must differ
	for count := changesPerLabel * q.Apart * place; count < len(scores)/2 && q.continues(); count *= growth {
		q.solveApart(place, marked(cheapestChanges(q.model, q.labels, scores, count), len(scores)))
		if place < len(q.list.chosen) {
			return
		}
	}
}

// solveApart offers the best labeling for a place that has only these literals, or those of the list up to there. It
// reports whether that is proved.
func (q *query) solveApart(place int, allowed []bool) bool {
	chosen := q.list.chosen
	if place > len(chosen) {
		return false // a better labeling has displaced several
	}
	for _, s := range chosen[:min(place+1, len(chosen))] {
		allow(allowed, q.model, s.Labels)
	}
	r := restrict(q.model, allowed)
	if r == nil {
		return false
	}
	b := r.Rebuild()
	for _, s := range chosen[:place] {
		keepAway(b, r.LabelCounts(), r.project(s.Labels), q.Apart)
	}
	constrained, err := b.Build()
	if err != nil {
		q.err = err
		return false
	}
	var start []int32
	if place < len(chosen) {
		start = r.project(chosen[place].Labels)
	}
	result := q.solve(constrained, start, nil)
	if result == nil {
		return false
	}
	if !math.IsInf(result.Energy, 1) {
		q.offer(r.lift(result.Labels))
	}
	return result.Status == mrf.Optimal || result.Status == mrf.Infeasible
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

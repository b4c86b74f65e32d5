package alternatives

import (
	"math"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const bySolves = "a solve for each label"

// tighten raises the bounds by a solve with each label fixed, unless some labeling with that label meets its bound.
// A run with no budget does so only where it expects to finish.
func (q *query) tighten() {
	const fewestSteps = 4 // that a solve is expected to take
	first := firstLiterals(q.model)
	literals := first[len(first)-1]
	if q.bounds.values == nil {
		q.bounds.values = slices.Repeat([]float64{search.NoBound()}, literals)
	}
	if q.uppers == nil {
		q.uppers = slices.Repeat([]float64{math.Inf(1)}, literals)
	}
	witness := func(labels []int32, energy float64) {
		for v, label := range labels {
			q.uppers[first[v]+int(label)] = min(q.uppers[first[v]+int(label)], energy)
		}
	}
	witness(q.labels, q.energy)
	isOpen := func(literal int) bool { return max(q.bounds.values[literal], q.claim) < q.below(q.uppers[literal]) }
	leastWork := int64(literals-q.model.NumVariables()) * (fewestSteps*workPerStep + workPerNumber*int64(sizeOf(q.model)))
	if !q.isOptimal() || q.round == fullRound && leastWork > q.effort.allowance {
		return
	}
	end, isExact := q.work+q.effort.allowance, true
	for v, count := range q.model.LabelCounts() {
		for label := range count {
			literal := first[v] + int(label)
			if !isOpen(literal) {
				continue
			}
			if q.work > end {
				q.cutShort = true
				return
			}
			labels, bound := q.solveWith(first, v, label)
			if labels == nil {
				return
			}
			witness(labels, q.model.Energy(labels))
			q.bounds.values[literal] = max(q.bounds.values[literal], bound)
			isExact = isExact && !isOpen(literal)
			if !isExact && q.round == fullRound {
				return
			}
			if !strings.HasSuffix(q.bounds.source, bySolves) {
				q.bounds.source = strings.TrimPrefix(q.bounds.source+", and ", ", and ") + bySolves
			}
		}
	}
	if isExact {
		q.bounds.values, q.bounds.isExact, q.bounds.isFinal = q.uppers, true, true
	}
}

// solveWith returns the best labeling that it finds with one label fixed, and a bound on those. It returns nil if the query has ended.
func (q *query) solveWith(first []int, v int, label int32) ([]int32, float64) {
	allowed := slices.Repeat([]bool{true}, first[len(first)-1])
	clear(allowed[first[v]:first[v+1]])
	allowed[first[v]+int(label)] = true
	r := restrict(q.model, allowed)
	if r == nil {
		return nil, 0
	}
	result := q.solve(r.Model, r.project(q.labels), nil)
	if result == nil {
		return nil, 0
	}
	return r.lift(result.Labels), result.Bound
}

// minMarginals returns the bounds for the result, given its own, and whether they are exact.
func (q *query) minMarginals(bound float64) (values []float64, isExact bool) {
	values, isExact = q.bounds.values, q.bounds.isExact
	if values == nil || q.isInfeasible() {
		values, isExact = slices.Repeat([]float64{q.claim}, mrf.SizeOf(q.model).Labels), q.isInfeasible()
	}
	rest := values
	for v, count := range q.model.LabelCounts() {
		rest[q.labels[v]] = q.claim // whatever rounding has made of it
		for label, value := range rest[:count] {
			sound, doubt := q.model.SoundBound(max(value, q.claim))
			rest[label], isExact = max(sound, bound), isExact && doubt == ""
		}
		rest = rest[count:]
	}
	return values, isExact
}

package alternatives

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// core returns the literals that a labeling below an energy may have, and those of the best labeling. Bounds that are not
// exact rise once labels have gone, so they are found again while that drops many more.
func (q *query) core(energy float64) []bool {
	const worthwhile = 0.95 // the share of the changes that may be left for another pass to follow
	limit, literals := q.below(energy), mrf.SizeOf(q.model).Labels
	allowed := slices.Repeat([]bool{true}, literals)
	changes := literals - q.model.NumVariables()
	for values := q.bounds.values; values != nil; {
		before := changes
		changes = -q.model.NumVariables()
		for literal, value := range values {
			allowed[literal] = allowed[literal] && value < limit
		}
		allow(allowed, q.model, q.labels)
		for _, isLeft := range allowed {
			if isLeft {
				changes++
			}
		}
		if q.bounds.isExact || changes <= firstChanges || float64(changes) > worthwhile*float64(before) {
			break
		}
		r := restrict(q.model, allowed)
		if r == nil {
			break
		}
		b := q.findBounds(r.Model, r.project(q.labels), q.claim)
		if b.values == nil {
			break
		}
		values = r.liftLiterals(b.values, math.Inf(-1))
		if b.isExact {
			changes = 0 // so that this pass is the last
		}
	}
	return allowed
}

// isCoreLargerThan reports whether the first bounds leave more than so many changes below an energy.
func (q *query) isCoreLargerThan(changes int, energy float64) bool {
	count, limit := 0, q.below(energy)
	for _, value := range q.bounds.values {
		if value < limit {
			count++
		}
	}
	return q.bounds.values == nil || count > q.model.NumVariables()+changes
}

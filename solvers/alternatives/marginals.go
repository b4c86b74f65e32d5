package alternatives

import (
	"slices"
	"strings"

	"github.com/quench-mrf/quench/solvers/mrf"
)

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

func (q *query) notesOnMinMarginals(r *mrf.Result) (notes []string) {
	sources := slices.DeleteFunc([]string{q.bounds.source, q.raisedBy}, func(source string) bool { return source == "" })
	if len(sources) > 0 {
		notes = append(notes, "the min-marginals came from "+strings.Join(sources, ", and "))
	}
	if q.marginsAreMet && !r.Exact && r.Status == mrf.Optimal {
		notes = append(notes, "every margin is exact, though the min-marginals of dearer labels may be only bounds")
	}
	return notes
}

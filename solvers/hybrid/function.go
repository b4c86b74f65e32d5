package hybrid

import (
	"math"

	"github.com/quench-mrf/quench/internal/buffer"
	"github.com/quench-mrf/quench/solvers/internal/submodular"
)

// solveWithFunctions serves a problem with Go functions, whose calls cost more than all else. Each round takes one
// step of Wolfe's algorithm on them, between sweeps of the other terms. Then flow minimises the other terms plus
// the functions' bases, which is a bound, and is the minimum as soon as those bases are tight on its minimiser.
func (w *Workspace) solveWithFunctions() {
	job, p, d := &w.job, &w.job.Problem, &w.descent
	d.begin(p, job.Threads, job.Halted)
	d.beExact()
	w.signs = buffer.Resized(w.signs, len(p.X))
	var relaxed submodular.Problem
	isFunction := func(t *submodular.Term) bool { return t.Kind == submodular.Function }
	rounds := 0
	job.Descend(func() {
		d.skip, rounds = isFunction, rounds+1
		d.sweep()
		// One call shows that a function adds nothing to the gap, and a step takes one for each member.
		signs(p.X, w.signs)
		d.skip = func(t *submodular.Term) bool { return isFunction(t) && rounds%8 != 0 && p.IsTight(t, w.signs) }
		d.sweep()
		d.skip = isFunction
		d.sweep()
	}, func([]int32) bool {
		relaxed.Fork(p, func(t *submodular.Term) bool { return !isFunction(t) })
		if !w.network.Minimise(&relaxed, job.Halted, nil) {
			return false
		}
		labels, gap := w.network.Labels(), 0.0
		for i := range p.Terms {
			if t := &p.Terms[i]; isFunction(t) {
				gap += math.Abs(p.Slack(t, labels))
			}
		}
		if gap <= job.Tolerance() {
			job.Prove(labels, w.network.Bound())
			return false
		}
		return job.Report(labels, w.network.Bound())
	})
}

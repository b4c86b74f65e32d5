package hybrid

import (
	"math"

"github.com/quench-mrf/quench/solvers/gc"
	"github.com/quench-mrf/quench/solvers/internal/sos"
)

// solveWithFunctions serves a problem with Go functions, whose calls cost more than all else. Each sweep takes one
// step of Wolfe's algorithm on each of them, and several on the other terms. Then flow minimises the other terms plus
// the functions' bases, which is a bound, and is the minimum as soon as those bases are tight on its minimiser.
func (w *Workspace) solveWithFunctions() {
	const cheapSweeps = 3
	job, p, d := &w.job, &w.job.Problem, &w.descent
	d.begin(p, job.Threads, job.Halted)
	d.beExact()
	var relaxed sos.Problem
	job.Descend(func() {
		for sweep := range cheapSweeps {
			d.skipFunctions, d.tightOn = sweep != 1, nil
			if sweep == 1 && d.sweeps/cheapSweeps%int(gc.Knob[24]) != int(gc.Knob[24])-1 {
				w.signs = sos.Resized(w.signs, len(p.X))
				signs(p.X, w.signs)
				d.tightOn = w.signs
			}
			d.sweep()
		}
	}, func([]int32) bool {
		relaxed.Fork(p, func(t *sos.Term) bool { return t.Kind != sos.Function })
		if !w.network.Minimise(&relaxed, job.Halted, nil) {
			return false
		}
		labels, gap := w.network.Labels(), 0.0
		for i := range p.Terms {
			if t := &p.Terms[i]; t.Kind == sos.Function {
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

package submodular

import "math"

// Descend calls sweep, which lowers the norm of X, until the best level set meets the bound. A step is one sweep
// at first, and more as the sweeps add up. A norm that stops falling proves nothing, so a stall leaves the gap open.
// After each step it calls shortcut, unless that is nil, and ends if that returns false.
func (j *Job) Descend(sweep func(), shortcut func(labels []int32) bool) {
	var levels LevelSets
	closest, closestAt := math.Inf(1), 0
	for sweeps := 0; sweeps < 2*closestAt+200; {
		for range 1 + min(sweeps/8, 63) {
			sweep()
			if j.Halted() {
				return
			}
			sweeps++
		}
		gap := levels.Best(&j.Problem)
		if gap <= j.Tolerance() {
			j.Prove(levels.Labels, j.Bound())
			return
		}
		if !j.Report(levels.Labels, j.Bound()) {
			return
		}
		if shortcut != nil && !shortcut(levels.Labels) {
			return
		}
		if gap < 0.99*closest {
			closest, closestAt = gap, sweeps
		}
	}
	j.Note("the descent stalled with a gap of %.3g", closest)
}

// Balance sends flow along an edge until its ends have equal X, times the relaxation, as far as it fits.
func (e *Edge) Balance(x []float64, relaxation float64) {
	u, v := &x[e.U], &x[e.V]
	flow := min(-min(relaxation/2*(*u-*v), e.In), e.Out)
	*u, *v, e.Out, e.In = *u+flow, *v-flow, e.Out-flow, e.In+flow
}

// Send moves flow from U to V, which raises the X of U.
func (e *Edge) Send(x []float64, flow float64) {
	x[e.U] += flow
	x[e.V] -= flow
	e.Out -= flow
	e.In += flow
}

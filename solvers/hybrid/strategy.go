package hybrid

import (
	"github.com/quench-mrf/quench/solvers/gc"
	"github.com/quench-mrf/quench/solvers/internal/sos"
)

// smallestPeeled is the size of problem below which flow alone is fastest.
const smallestPeeled = 1 << 9

// solveByPeeling descends and peels while that pays, and lets flow finish.
func (w *Workspace) solveByPeeling() {
	job, p := &w.job, &w.job.Problem
	w.depth, w.unshown = 0, 0
	for p.Size() > smallestPeeled {
		peeled, goOn := w.descendAndPeel(p)
		if !goOn {
			return
		}
		if !peeled {
			break
		}
		p = w.cutMinor(p)
	}
	Log("flow n=%d size=%d", len(p.X), p.Size())
	report := func(labels []int32, bound float64) bool { return job.Report(w.lift(labels), bound) }
	if w.network.Minimise(p, job.Halted, report) {
		job.Prove(w.lift(w.network.Labels()), w.network.Bound())
	}
}

func (w *Workspace) descendAndPeel(p *sos.Problem) (peeled, goOn bool) {
	d := &w.descent
	d.begin(p, w.job.Threads, w.job.Halted)
	w.signs = sos.Resized(w.signs, len(p.X))
	sweeps := 0
	for _, due := range []int{3, 5, 8, 12, 18, 27, 40, 60, 90, 140} {
		if due > int(gc.Knob[6]) {
			break
		}
		for ; sweeps < due; sweeps++ {
			d.sweep()
			w.unshown += p.Size()
		}
		gap, threshold := d.gap(w.signs), d.threshold()
		Log("sweeps=%d gap=%.3g tau=%.3g ratio=%.3g", sweeps, gap, threshold, gap/threshold/float64(len(p.X)))
		if !w.report(p, gap) {
			return false, false
		}
		if gap < gc.Knob[5]*threshold*float64(len(p.X)) && d.peel(threshold) {
			return true, true
		}
	}
	return false, !w.job.Halted()
}

// report ends a step. Scoring a labeling costs a pass over the whole model, so most steps give only the bound.
func (w *Workspace) report(p *sos.Problem, gap float64) bool {
	if gap > w.Epsilon && w.unshown < 8*w.job.Size() {
		return w.job.Report(nil, p.Bound())
	}
	w.unshown = 0
	return w.job.Report(w.lift(w.signs), p.Bound())
}

// cutMinor returns the problem of the variables that peeling has left undecided, and notes the labels of the others.
func (w *Workspace) cutMinor(p *sos.Problem) *sos.Problem {
	if w.depth == len(w.minors) {
		w.minors = append(w.minors, &sos.Minor{})
	}
	minor := w.minors[w.depth]
	minor.Cut(p, w.descent.classes)
	if w.depth == 0 {
		w.labels = sos.Resized(w.labels, len(p.X))
		for v, class := range w.descent.classes {
			w.labels[v] = int32(bit(class == sos.Low))
		}
	} else {
		original := w.minors[w.depth-1].Variables
		for v, class := range w.descent.classes {
			w.labels[original[v]] = int32(bit(class == sos.Low))
		}
		for i, v := range minor.Variables {
			minor.Variables[i] = original[v]
		}
	}
	w.depth++
	return &minor.Problem
}

// lift returns the labeling of the model that has these labels on the latest minor.
func (w *Workspace) lift(labels []int32) []int32 {
	if w.depth == 0 {
		return labels
	}
	for i, v := range w.minors[w.depth-1].Variables {
		w.labels[v] = labels[i]
	}
	return w.labels
}

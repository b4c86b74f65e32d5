package hybrid

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/gc"
	"github.com/quench-mrf/quench/solvers/internal/sos"
)

// smallestPeeled is the size of problem below which flow alone is fastest.
const smallestPeeled = 1 << 9

// outcome is how descent ends on one problem.
type outcome uint8

const (
	stopped outcome = iota
	peeled
	near    // the gap is small, but peeling fails
	stalled // the gap falls too slowly
)

// solveByPeeling descends and peels while that pays, and lets flow finish.
func (w *Workspace) solveByPeeling() {
	p := &w.job.Problem
	w.depth, w.unshown = 0, 0
	result := w.descend(p)
	for ; result == peeled; result = w.descend(p) {
		p = w.cutMinor(p)
	}
	if result == stopped {
		return
	}
	if gc.Knob[13] == 1 {
		return
	}
	Log("flow n=%d size=%d result=%d", len(p.X), p.Size(), result)
	report := func(labels []int32, bound float64) bool { return w.report(labels, bound, p.Size(), false) }
	if hasTable(p) || p.Size() > smallestPeeled && cliquesCarryFlow(p) {
		gc.Stats[7] = 1
		if w.network.Minimise(p, w.job.Halted, report) {
			w.job.Prove(w.lift(w.network.Labels()), w.network.Bound())
		}
	} else if w.cutter.minimise(&w.descent, report) {
		w.job.Prove(w.lift(w.cutter.labels), w.cutter.bound())
	}
}

func hasTable(p *sos.Problem) bool {
	return slices.ContainsFunc(p.Terms, func(t sos.Term) bool { return t.Kind == sos.Table })
}

// cliquesCarryFlow reports whether, over the width of a clique in a picture, the cliques can carry a fair share of what
// the edges can. Then most cliques will need hubs, where push-relabel is faster than augmenting paths.
func cliquesCarryFlow(p *sos.Problem) bool {
	edges, cliques := 0.0, 0.0
	for _, e := range p.Edges {
		edges += min(e.Out+e.In, math.MaxFloat32)
	}
	for i := range p.Terms {
		if t := &p.Terms[i]; t.Size > 4 {
			cliques += p.Height(t) * math.Sqrt(float64(t.Size))
		}
	}
	Log("carry %.3g", cliques/edges)
	return cliques > gc.Knob[8]*edges
}

func (w *Workspace) descend(p *sos.Problem) outcome {
	d := &w.descent
	d.begin(p, w.job.Threads, w.job.Halted)
	if p.Size() <= smallestPeeled {
		return near
	}
	w.signs = sos.Resized(w.signs, len(p.X))
	gate := gc.Knob[5]
	for sweeps, due := 0, int(gc.Knob[17]); due <= int(gc.Knob[6]); due += (due + 1) / 2 {
		work := (due - sweeps) * p.Size()
		for ; sweeps < due; sweeps++ {
			if d.calm = 0; sweeps < int(gc.Knob[16]) {
				d.calm = d.threshold() * gc.Knob[20]
			}
			d.sweep()
		}
		gap, threshold := d.gap(w.signs), d.threshold()
		d.resolve(threshold * gc.Knob[12])
		ratio := gap / (threshold * float64(len(p.X)))
		Log("sweeps=%d gap=%.3g tau=%.3g ratio=%.3g", sweeps, gap, threshold, ratio)
		gc.Stats[4] += work / 1000
		switch {
		case gap == 0:
			w.job.Prove(w.lift(w.signs), p.Bound())
			return stopped
		case !w.report(w.signs, p.Bound(), work, gap <= w.Epsilon):
			return stopped
		case ratio < gate:
			if w.peeler.peel(d, threshold) {
				return peeled
			}
			if gate = ratio / 2; !cliquesCarryFlow(p) || ratio*float64(sweeps) < gc.Knob[21] {
				return near
			}
		case ratio*float64(sweeps) < gc.Knob[7] || sweeps < 3 || w.depth > 0 && sweeps < int(gc.Knob[10]):
		case ratio*float64(sweeps) < gc.Knob[11] && sweeps < 18 && cliquesCarryFlow(p):
		default:
			return stalled
		}
	}
	return stalled
}

// report ends a step. Scoring a labeling costs a pass over the whole model, so most steps give only the bound.
func (w *Workspace) report(labels []int32, bound float64, work int, show bool) bool {
	if w.unshown += work; !show && w.unshown < 8*w.job.Size() {
		return w.job.Report(nil, bound)
	}
	w.unshown = 0
	return w.job.Report(w.lift(labels), bound)
}

// cutMinor returns the problem of the variables that peeling has left undecided, and notes the labels of the others.
func (w *Workspace) cutMinor(p *sos.Problem) *sos.Problem {
	if w.depth == len(w.minors) {
		w.minors = append(w.minors, &sos.Minor{})
	}
	minor := w.minors[w.depth]
	minor.Cut(p, w.peeler.classes, w.job.Threads)
	if w.depth == 0 {
		w.labels = sos.Resized(w.labels, len(p.X))
		for v, class := range w.peeler.classes {
			w.labels[v] = int32(bit(class == sos.Low))
		}
	} else {
		original := w.minors[w.depth-1].Variables
		for v, class := range w.peeler.classes {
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

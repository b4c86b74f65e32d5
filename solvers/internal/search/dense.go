package search

import (
	"math"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// refuseDense keeps a solver that reads only listed factors from ignoring a dense term.
func refuseDense(solver mrf.Solver, m *mrf.Model) error {
	if _, takesDense := solver.(mrf.DenseSolver); takesDense {
		return nil
	}
	return m.RefuseDense()
}

// StepEstimated is Step for a model whose energies may be estimates, and for a solver whose later labelings are as a rule
// its better ones. Keeping the least of several estimates would bias it, and noise would choose the labeling. So the new
// labeling is taken unless it is clearly worse than the best, or worse than the start. It returns the
// labeling's energy, and whether that is clearly worse.
func (r *Run) StepEstimated(labels []int32) (energy float64, worse bool) {
	if !r.Continues() {
		return r.result.Energy, false
	}
	r.result.Steps++
	energy, magnitude := r.model.ScoreOn(r.settings.Threads, labels)
	if energy > r.result.Energy {
		least := math.Inf(1)
		for _, point := range r.result.Trace {
			least = min(least, point.Energy)
		}
		worse = energy > least+r.model.EnergyError(labels)
	}
	isTaken := !worse && energy <= r.result.Trace[0].Energy && (energy != r.result.Energy || math.IsInf(energy, 1))
	if isTaken {
		r.result.Energy, r.magnitude = energy, magnitude
		copy(r.result.Labels, labels)
		r.record()
	}
	return energy, worse
}

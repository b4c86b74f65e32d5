package hybrid

import (
	"github.com/quench-mrf/quench/solvers/gc"
	"github.com/quench-mrf/quench/solvers/internal/submodular"
	"github.com/quench-mrf/quench/solvers/sosmnp"
)

// solvePlain is Procedure 1 of the paper: SOSMNP on the large cliques and MinNormGC on the small ones, in turn,
// on one thread, with each flow started afresh. A round projects each large clique once and in full, as a sweep of
// the plain SOSMNP does, so that the two differ only in how they treat the small cliques.
func (w *Workspace) solvePlain() {
	job, p := &w.job, &w.job.Problem
	var (
		wolfe   sosmnp.Wolfe
		minNorm gc.MinNorm
		small   submodular.Problem
	)
	corrals := make([]sosmnp.Corral, len(p.Terms))
	// The small cliques keep their first bases in p, and moved is what MinNormGC has added to X since.
	moved := make([]float64, len(p.X))
	p.Unbooked = moved
	job.Descend(func() {
		for i := range p.Terms {
			if t := &p.Terms[i]; !gc.IsSmall(t) && !job.Halted() {
				wolfe.Project(p, t, &corrals[i], job.Halted)
			}
		}
		for v := range moved {
			p.X[v] -= moved[v]
		}
		small.Fork(p, gc.IsSmall)
		minNorm.Solve(&small, job.Halted)
		for v, x := range small.X {
			moved[v], p.X[v] = x-p.X[v], x
		}
	}, nil)
}

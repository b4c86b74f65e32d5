// Package sosmnp minimises a sum of submodular functions by block coordinate descent on the point of least norm.
//
// Source: Shanu, Arora and Singla, "Min norm point algorithm for higher order MRF-MAP inference". Each clique in turn
// moves its base to lower the norm of the sum, by Wolfe's algorithm. The negative part of the sum is a bound throughout.
//
// A visit takes one major step of Wolfe's algorithm, and keeps the vertices and their Cholesky factor. Edges have a closed
// form. The descent is slow where flow must travel far, and if it stalls, the result keeps its gap.
package sosmnp

import (
	"context"

	"github.com/quench-mrf/quench/solvers/internal/submodular"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// edgeRelaxation overshoots on edges, where Wolfe's algorithm has a closed form.
const edgeRelaxation = 1.6

// Solver is exact on binary submodular models. It uses only the values of a clique, and none of its structure.
type Solver struct {
	Epsilon float64 // stop once the energy is this close to the bound
	Plain   bool    // project each clique in full at each visit, as published, and overshoot on no edge
}

// Name returns "sosmnp".
func (Solver) Name() string { return "sosmnp" }

// Accepts refuses a model that is not binary and submodular.
func (Solver) Accepts(m *mrf.Model) error { return submodular.Accepts(m) }

// Footprint implements mrf.Estimator.
func (Solver) Footprint(m *mrf.Model) mrf.Footprint {
	size := mrf.SizeOf(m)
	points := min(size.Members/max(size.Cliques, 1), mostPoints(size.Members))
	return submodular.Footprint(m, 60, 0, 16).Plus(mrf.Optional(8 * points * size.Members))
}

// Solve returns a proved minimum, unless it is stopped early.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	job := submodular.Job{Epsilon: s.Epsilon}
	return job.Solve(ctx, s, m, settings, func() {
		p := &job.Problem
		corrals := make([]Corral, len(p.Terms))
		var wolfe Wolfe
		relaxation, visit := edgeRelaxation, wolfe.Step
		if s.Plain {
			relaxation = 1
			visit = func(p *submodular.Problem, t *submodular.Term, c *Corral) { wolfe.Project(p, t, c, job.Halted) }
		}
		job.Descend(func() {
			for i := range p.Edges {
				p.Edges[i].Balance(p.X, relaxation)
			}
			for i := 0; i < len(p.Terms) && !job.Halted(); i++ {
				visit(p, &p.Terms[i], &corrals[i])
			}
		}, nil)
	})
}

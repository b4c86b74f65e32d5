// Package hybrid minimises binary submodular models with small and large cliques, exactly.
//
// Source: Shanu, Arora and Maheshwari, "Inference in higher order MRF-MAP problems with small and large cliques".
// The paper alternates descent on the norm of a base over the large cliques with flow over the small ones, and
// plain.go does so. The default method gives each the work that it does best. A few sweeps of descent decide most
// variables, which are peeled off with a proof. Flow finishes what is left, or whatever descent is slow on.
//
// The default method has four stages (strategy.go decides between them):
//
//  1. Recognise. A table that is cuts plus a function of the count is taken apart, and its cuts join the edges that are
//     there. That covers every table of three variables, and the root of the cut on 2×2 (package submodular).
//  2. Descend on the norm of a base, term by term (descent.go). Large concave terms are projected in linear time, by
//     buckets. Momentum moves flow across wide regions in doubt. Terms on disjoint ranges of variables run in parallel.
//  3. Peel. Variables whose level is far from zero are classed as in or out, the bases are made tight on those classes,
//     and local flow repairs the wrong signs, which proves their labels (peel.go). The rest, typically under a tenth, is
//     solved in the same way.
//  4. Let flow finish where descent is slow. A large concave term is a few chords with a node for each corner, and gains
//     a corner wherever the cut meets it between two. With weak cliques augmenting paths run, and a clique enters the
//     graph only once a cut needs it (cut.go). With strong cliques or general tables, package gc runs.
//
// A Go function can only be evaluated, so a model with a large one is not peeled (function.go). Each step of Wolfe's
// algorithm calls it once for each member, and a clique needs from ten steps to several hundred.
//
// The plain mode is Procedure 1 of the paper, and shares only stage 1. Procedure 2 as printed never ends; ours stops when
// the cut at the mean leaves a side empty. It projects each large clique in full, so its baseline is the plain
// mode of sosmnp.
package hybrid

import (
	"context"

	"github.com/quench-mrf/quench/solvers/gc"
	"github.com/quench-mrf/quench/solvers/internal/submodular"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Solver is exact on binary submodular models.
type Solver struct {
	Plain   bool    // run the scheme as published
	Epsilon float64 // stop once the energy is this close to the bound
}

// Name returns "hybrid".
func (Solver) Name() string { return "hybrid" }

// Accepts refuses a model that is not binary and submodular.
func (Solver) Accepts(m *mrf.Model) error { return submodular.Accepts(m) }

// Footprint implements mrf.Estimator. Flow needs its memory only for what descent leaves undecided.
func (Solver) Footprint(m *mrf.Model) mrf.Footprint {
	return submodular.Footprint(m, 20, 8, 0).Plus(mrf.Optional(mrf.SizeOf(m).Bytes(40, 40, 50)))
}

// Solve returns a proved minimum, unless it is stopped early.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	return (&Workspace{Solver: s}).Solve(ctx, m, settings)
}

// Workspace is a Solver that keeps its memory from one model to the next. It serves one solve at a time.
type Workspace struct {
	Solver

	job        submodular.Job
	descent    descent
	peeler     peeler
	network    gc.Network
	cutter     cutter
	minors     []*submodular.Minor // each is cut from the one before
	depth      int                 // how many of them are in use
	labels     []int32             // of the model
	signs      []int32             // of the problem in hand
	unreported int                 // the work since a labeling was last reported
}

// Solve is Solver.Solve in the workspace's memory.
func (w *Workspace) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	w.job.Epsilon = w.Epsilon
	return w.job.Solve(ctx, w.Solver, m, settings, func() {
		switch {
		case w.Plain:
			w.solvePlain()
		case len(w.job.Oracles) > 0:
			w.solveWithFunctions()
		default:
			w.solveByPeeling()
		}
	})
}

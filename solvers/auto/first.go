package auto

// First labelings, from a core that would otherwise wait for the model to be prepared.

import (
	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/icm"
	"github.com/quench-mrf/quench/solvers/internal/linear"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/tables"
	"github.com/quench-mrf/quench/solvers/mrf"
	"github.com/quench-mrf/quench/solvers/tabu"
)

// slowPass is the work of a pass over a model, from which on its searches are slow to start.
const slowPass = 5e6

// descendFirst gives a large model a fair labeling while its searches, which take much longer to one, are prepared.
func descendFirst(run *search.Run, m *mrf.Model, s structure, threads int) {
	const passes = 2
	// The leading searches of images, of clustering, of constraints and of matrices answer as soon.
	if s == image || s == clustering || s == constraints || s == hugeDense || passWork(m) < slowPass {
		return
	}
	descent := mrf.Settings{Start: run.Best(), Steps: 1 + passes, Threads: threads}
	if result, err := (icm.Solver{}).Solve(run.Context(), m, descent); err == nil {
		run.Step(result.Labels, search.NoBound())
	}
}

// presolveIfItPays returns nil for a puzzle, unless that is so thin that presolve removes most of it. Eliminating some of a
// puzzle's variables only takes from clause learning those that it explains conflicts by.
func presolveIfItPays(run *search.Run, m *mrf.Model, s structure) *tables.Reduced {
	const thinTerms = 4 // edges and cliques for each variable
	if s == tiny || !linear.IsPuzzle(m) {
		return presolve(run, m, s)
	}
	if m.NumEdges()+m.NumCliques() > thinTerms*m.NumVariables() {
		return nil
	}
	if presolved := tables.Reduce(run.Context(), m); 2*presolved.Model.NumVariables() <= m.NumVariables() {
		return presolved
	}
	return nil
}

// presolve reduces a model, for which it writes out a table for each edge. Where the edges share a few, that takes as long as a
// short tabu search, which runs beside it. That and descendFirst both step the run, so slowPass lets only one of them run.
func presolve(run *search.Run, m *mrf.Model, s structure) (presolved *tables.Reduced) {
	const manyEntries, sharing = 1 << 15, 4
	const workPerEntry, mostWork = 20, 1e8
	own, entries := run.Setup(), tables.DenseSize(m)
	isSlow := entries > manyEntries && entries > sharing*mrf.SizeOf(m).TableEntries
	needsLargeMoves := s == smoothing || s == image // and tabu search would only delay them
	descends := passWork(own.Model) >= slowPass
	if !isSlow || needsLargeMoves || descends {
		return tables.Reduce(run.Context(), m)
	}
	parallel.For(own.Threads, 2, func(_, job int) {
		if job == 0 {
			searchFirst(run, min(workPerEntry*int64(entries), mostWork))
		} else {
			presolved = tables.Reduce(run.Context(), m)
		}
	})
	return presolved
}

func searchFirst(run *search.Run, work int64) {
	own := run.Setup()
	first := tabu.Solver{}.NewSearch(search.NewSetup(own.Model, own.Seed, 1))
	defer search.Close(first)
	for work > 0 && run.Continues() {
		round := first.Advance(run.Context())
		if round.Labels != nil {
			run.Step(round.Labels, search.NoBound())
		}
		if round.Exhausted {
			return
		}
		work -= round.Work
	}
}

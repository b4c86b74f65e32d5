// Package vcycle is multiscale minimisation: Meir, Galun, Yagev, Basri and Yavneh, "A Multiscale Variable-grouping
// Framework for MRF Energy Minimization".
//
// A cycle improves a labeling, groups the variables, and does the same on the model of the groups. On the way back up it
// interpolates and improves again. Grouping by agreement among several labelings follows Houdayer and Martin,
// "Renormalization for Discrete Optimization".
//
// Invariant: a coarse labeling has the energy of its interpolation, and the best labeling survives each grouping,
// so no cycle raises the energy. Each level costs time linear in its size, besides the inner solver's.
package vcycle

import (
	"cmp"
	"context"
	"fmt"

	"github.com/quench-mrf/quench/solvers/internal/portfolio"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/spin"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// The groupings.
const (
	Agreement = "agreement" // variables that several good labelings relate in the same way
	Bonds     = "bonds"     // variables whose edge the labeling satisfies most strongly
	Entropy   = "entropy"   // the paper's: variables that are nearly certain given a neighbour
)

// DefaultBins is the paper's number of bins.
const DefaultBins = 20

// patience is how many cycles in a row may gain nothing before progress has ended.
const patience = 12

// Solver takes any model. The zero Solver chooses everything from the model's structure.
type Solver struct {
	// Inner runs on each level, from one goroutine at a time. Where it refuses a level, icm runs.
	Inner mrf.Solver
	// Cycles limits the cycles. With 0, they go on while they gain, or while the budget lasts.
	Cycles int
	// Bins is the number of classes into which Entropy sorts the edges. Within a class their order is random.
	Bins     int
	Grouping string
}

// Name implements mrf.Solver.
func (Solver) Name() string { return "vcycle" }

// Accepts implements mrf.Solver.
func (s Solver) Accepts(*mrf.Model) error {
	switch s.Grouping {
	case "", Agreement, Bonds, Entropy:
		return nil
	}
	return fmt.Errorf("there is no grouping %q", s.Grouping)
}

// Solve implements mrf.Solver. It runs a search on each worker, or only one where an inner solver can use the threads,
// or where a second hierarchy of tables would take much memory.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	run, err := search.Begin(ctx, s, m, settings)
	if err != nil {
		return nil, err
	}
	s = s.chosenFor(m)
	watched := &watcher{}
	construct := func(setup search.Setup) search.Search {
		watched.logs = append(watched.logs, &journal{})
		return s.newSearch(setup, watched.logs[len(watched.logs)-1])
	}
	if s.Inner == nil && (s.Grouping == Agreement || m.Edges().Len() < largeLevel) {
		watched.Search = portfolio.OfCopies(run, construct)
	} else {
		watched.Search = construct(run.Setup())
	}
	defer search.Close(watched.Search)
	run.Drive(watched)
	for _, log := range watched.logs {
		for _, note := range log.notes {
			run.Note("%s", note)
		}
		err = cmp.Or(err, log.err)
	}
	result := run.Result()
	if err != nil {
		return nil, err
	}
	if result.Levels = watched.levels; result.Levels == nil {
		result.Levels = []mrf.Level{{Variables: m.NumVariables(), Edges: m.Edges().Len()}}
	}
	result.Levels[0].Energy = result.Energy
	return result, nil
}

// NewSearch returns one search, which recombines each labeling that it is offered with its own.
func (s Solver) NewSearch(setup search.Setup) search.Search {
	return s.chosenFor(setup.Model).newSearch(setup, &journal{})
}

func (s Solver) usesSpins(m *mrf.Model) bool { return s.Grouping == Agreement && spin.Fits(m) }

func (s Solver) newSearch(setup search.Setup, log *journal) search.Search {
	limit := patience
	if s.Cycles > 0 {
		limit = search.Finite
	}
	return search.New(setup, limit, func(lane *search.Coroutine) {
		inner := &innerSolver{solver: s.Inner, lane: lane, threads: setup.Threads, log: log}
		var cycle func() (more bool)
		if s.usesSpins(setup.Model) {
			reduction := spin.SharedReduction(lane)
			if reduction == nil {
				return
			}
			cycle = newGlassCycler(lane, reduction, inner, log).cycle
		} else {
			cycle = newCycler(s, lane, inner, log).cycle
		}
		for done := 1; cycle() && log.err == nil && done != s.Cycles; done++ {
			lane.EndAttempt()
		}
	})
}

// journal is what a lane has to tell besides its labelings.
type journal struct {
	levels []mrf.Level // of its best cycle, merges of the pool aside
	notes  []string
	err    error
}

// wants reports whether a cycle that ended at this energy is the one to show.
func (j *journal) wants(energy float64) bool { return j.levels == nil || energy < j.levels[0].Energy }

// watcher keeps the best levels of the rounds that count.
type watcher struct {
	search.Search
	logs   []*journal
	levels []mrf.Level
}

func (w *watcher) Advance(ctx context.Context) search.Round {
	round := w.Search.Advance(ctx)
	for _, log := range w.logs {
		if ctx.Err() == nil && log.levels != nil && (w.levels == nil || log.levels[0].Energy < w.levels[0].Energy) {
			w.levels = log.levels
		}
	}
	return round
}

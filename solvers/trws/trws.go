// Package trws is sequential tree-reweighted message passing (Kolmogorov, "Convergent tree-reweighted message passing
// for energy minimization"). It raises a lower bound towards that of the linear relaxation, and rounds its messages to
// labelings.
//
// A model on a grid is first solved in 16-bit numbers, sixteen rows at a time (grid.go). Every other model, and a grid once
// those numbers are too coarse, is solved in float64 (general.go).
//
// A grid is found in three steps: where the variables lie (layout.go), the form of each table (form.go), and how the edges
// make bonds (plan.go). Its costs are rounded down (quantise.go), and each edge has one message. The arithmetic is exact, so
// the bound is a true one. Messages start from coarser grids (coarse.go). Roundings are fused (fuse.go), and mended by cuts
// (move.go), above all expansions among the labels that the messages nearly favour (expansion.go). When 16 bits gain no
// more, float64 takes over if a budget remains, or if it promises a proof or a much smaller gap.
//
// In float64, the messages have momentum (package dual), and package tables first rewrites the symbolic cliques:
//
//   - One with few labelings becomes a table.
//   - A concave function of a count gets a hidden variable that picks a line, or fewer chords where the lines are too many.
//   - Another function of a count becomes a chain of partial sums or, if that is too large, its least value.
//   - A function of a weighted sum that is proved concave gets eight chords.
//   - Any other clique is left out, and the result has no bound.
//
// The search stalls when its bound does, which is a test of convergence and not the stall policy of the heuristics.
package trws

import (
	"context"
	"math"

	"github.com/quench-mrf/quench/solvers/internal/dual"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Solver is the trws solver.
type Solver struct{}

// Name implements mrf.Solver.
func (Solver) Name() string { return "trws" }

// Accepts implements mrf.Solver. It refuses only what would not fit in memory.
func (Solver) Accepts(m *mrf.Model) error {
	err := fitsGeneral(m)
	if err != nil && newPlan(m) != nil {
		return nil
	}
	return err
}

// Solve implements mrf.Solver.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	run, err := search.Begin(ctx, s, m, settings)
	if err != nil {
		return nil, err
	}
	search := &phases{model: m, threads: settings.Threads}
	run.Drive(search)
	if search.general != nil && search.general.caveat != "" {
		run.Note("%s", search.general.caveat)
	}
	result := run.Result()
	if search.err != nil {
		return nil, search.err
	}
	return result, nil
}

// NewSearch returns the solver's work on a model that it accepts, round by round. It uses no randomness.
func (Solver) NewSearch(setup search.Setup) search.Search {
	return &phases{model: setup.Model, threads: setup.Threads}
}

// IsOnGrid reports whether a search from NewSearch will take its next round in 16 bits. It must have had one.
func IsOnGrid(s search.Search) bool {
	grid := s.(*phases).grid
	return grid != nil && !grid.ended
}

// phases is the search: in 16 bits while that suits the model, and then in float64.
type phases struct {
	model   *mrf.Model
	threads int
	grid    *grid
	general *general
	err     error
}

// UseThreads implements search.Parallel.
func (s *phases) UseThreads(threads int) {
	s.threads = threads
	if s.grid != nil {
		s.grid.useThreads(threads)
	}
	if s.general != nil {
		s.general.threads = threads
	}
}

// Offer implements search.Search. Messages have no use for a labeling.
func (s *phases) Offer([]int32, float64) {}

// Advance implements search.Search.
func (s *phases) Advance(ctx context.Context) search.Round {
	if s.grid == nil && s.general == nil {
		if plan := newPlan(s.model); plan != nil {
			s.grid = newGrid(ctx, plan, s.threads)
		}
	}
	if s.grid != nil && !s.grid.ended {
		return s.advanceGrid(ctx)
	}
	if s.general == nil && ctx.Err() == nil {
		s.general, s.err = newGeneral(ctx, s.model, s.grid, s.threads)
		s.grid = nil
	}
	if s.general == nil {
		return search.Round{Bound: search.NoBound(), Exhausted: true}
	}
	return s.general.advance(ctx)
}

// advanceGrid hands over to float64 once the grid is exhausted, or sooner if it stalls and that is worth its cost.
func (s *phases) advanceGrid(ctx context.Context) search.Round {
	round := s.grid.advance(ctx)
	if !round.Stalled || fitsGeneral(s.model) != nil {
		return round
	}
	round.Stalled = !s.wantsFloats(round)
	s.grid.ended, round.Exhausted = round.Exhausted || !round.Stalled, false
	return round
}

// wantsFloats reports whether a grid that has stalled should go on in float64. A small one always should, for the proof.
// On a large one that takes many times the memory and the time, and joined layers would lose their tighter bound, so there
// it must be the rounding of the costs that leaves the gap.
func (s *phases) wantsFloats(round search.Round) bool {
	const closeEnough, smallGraph, largeGraph = 5e-4, 1 << 20, 1 << 23
	energy, magnitude := s.model.Score(round.Labels)
	gap, size, isJoined := energy-round.Bound, dual.Size(s.model), len(s.grid.layout.layers) > 1
	switch {
	case math.IsInf(energy, 1) || size <= smallGraph && !isJoined:
		return true
	case gap <= closeEnough*magnitude:
		return false
	case size > largeGraph || isJoined:
		return energy-s.grid.energy() >= gap/2
	}
	return true
}

// ascent follows a bound from round to round.
type ascent struct {
	iterations []int
	bounds     []float64
}

func (a *ascent) done() int {
	if len(a.iterations) == 0 {
		return 0
	}
	return a.iterations[len(a.iterations)-1]
}

// record notes the bound after some more iterations, and returns what it gained over the last third of all of them.
// That is +Inf at first.
func (a *ascent) record(iterations int, bound float64) (gain float64) {
	a.iterations, a.bounds = append(a.iterations, a.done()+iterations), append(a.bounds, bound)
	for len(a.iterations) > 2 && 3*a.iterations[1] <= 2*a.done() {
		a.iterations, a.bounds = a.iterations[1:], a.bounds[1:]
	}
	if 3*a.iterations[0] > 2*a.done() {
		return math.Inf(1)
	}
	return bound - a.bounds[0]
}

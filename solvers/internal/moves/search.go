package moves

import (
	"context"
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/hybrid"
	"github.com/quench-mrf/quench/solvers/internal/binary"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Cycle goes round a family of moves on a State.
type Cycle interface {
	// Next tries the next move, unless it cannot help, and reports whether that ends a cycle.
	Next(ctx context.Context) (ended bool)
	// Reset begins again, because the labeling was replaced.
	Reset()
}

// Prover is a Cycle that can show that its labeling is optimal, if that is finite.
type Prover interface{ IsProved() bool }

// Search runs cycles of moves until a whole one gains nothing. It is a search.Search.
type Search struct {
	state    *State
	cycle    Cycle
	replaced bool // the labeling was replaced since the last move
	limit    int
	cycles   int
	commits  int // the State's count when this cycle began

	// CycleGain is what the latest whole cycle gained, or +Inf before the first.
	CycleGain float64
}

// NewSearch returns a search of at most limit cycles, or with no limit if that is 0.
func NewSearch(setup search.Setup, limit int, newCycle func(*State) Cycle) *Search {
	state := newState(binary.Merged(setup.Model), setup.Seed, setup.Threads)
	return &Search{state: state, cycle: newCycle(state), limit: limit, replaced: true, CycleGain: math.Inf(1)}
}

// Solve is the Solve of a solver that makes these cycles.
func Solve(ctx context.Context, solver mrf.Solver, m *mrf.Model, settings mrf.Settings, limit int, newCycle func(*State) Cycle) (*mrf.Result, error) {
	run, err := search.Begin(ctx, solver, m, settings)
	if err != nil {
		return nil, err
	}
	if run.Continues() {
		search := NewSearch(run.Setup(), limit, newCycle)
		search.Offer(run.Best(), run.Energy())
		run.Drive(search)
		if cliques := search.state.cliques; cliques != nil && cliques.refused {
			run.Note("%s: icm made the moves in which a clique or an edge was not submodular, so they may not be the best ones", solver.Name())
		}
	}
	return run.Result(), nil
}

// UseThreads implements search.Parallel.
func (s *Search) UseThreads(threads int) { s.state.Threads = threads }

// Offer implements search.Search.
func (s *Search) Offer(labels []int32, energy float64) {
	state := s.state
	if slices.Equal(labels, state.Labels) {
		return
	}
	if state.Labels == nil || energy < state.Model.Energy(state.Labels) {
		state.Labels, s.replaced = append(state.Labels[:0], labels...), true
	}
}

// Advance implements search.Search. A round ends with a cycle, or once it has outweighed the scoring of its labeling.
func (s *Search) Advance(ctx context.Context) search.Round {
	state, m := s.state, s.state.Model
	if state.Labels == nil {
		state.Labels = m.CheapestLabels()
	}
	round, commits := search.Round{Bound: search.NoBound()}, state.Commits
	if s.replaced {
		state.cliques.count(state)
		s.cycle.Reset()
		s.replaced, s.commits = false, state.Commits
	}
	enough := max(5e6, 40*int64(m.NumVariables()+m.NumEdges()))
	for state.Work = 0; state.Work < enough && ctx.Err() == nil; state.Work += 10 {
		if s.cycle.Next(ctx) {
			s.cycles++
			round.Exhausted = s.commits == state.Commits || s.cycles == s.limit
			s.commits, s.CycleGain, state.Gained = state.Commits, state.Gained, 0
			break
		}
	}
	if state.Commits != commits {
		round.Labels = state.Labels
	}
	if prover, ok := s.cycle.(Prover); ok && prover.IsProved() {
		round.Labels, round.Exhausted = state.Labels, true
		if m.Energy(state.Labels) < math.Inf(1) {
			round.Bound = math.Inf(1)
		}
	}
	round.Work = state.Work
	return round
}

// Footprint returns the memory of a State whose moves take in every variable.
func Footprint(m *mrf.Model) mrf.Footprint {
	size := mrf.SizeOf(m)
	footprint := binary.Footprint(m).Plus(mrf.Fixed(size.Bytes(40, 0, 8)))
	if size.Cliques == 0 { // only a contraction needs tables for the formulas
		footprint = footprint.Plus(mrf.Fixed(-m.TableBytes()))
	}
	if size.Cliques > 0 { // a move may be a model of its own
		footprint.Peak += size.Bytes(40, 64, 20) + hybrid.Solver{}.Footprint(m).Peak
	}
	return footprint
}

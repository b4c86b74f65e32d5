// Package tabu is iterated tabu search: Glover, "Tabu search", with the exchanges of Taillard, "Robust taboo search
// for the quadratic assignment problem", between variables whose labels must differ.
//
// An episode shakes the incumbent within a focus, which on a small model is all of it, and then always makes the best
// move that does not undo a recent one. Invariant: between episodes the state is the incumbent, which never gets worse.
//
// Cost: a move takes the focus's size, plus the labels of the variables next to it, plus the exchanges.
package tabu

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/internal/portfolio"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Solver is the solver `tabu`. It takes any model.
type Solver struct{}

// Name implements mrf.Solver.
func (Solver) Name() string { return "tabu" }

// Accepts implements mrf.Solver.
func (Solver) Accepts(*mrf.Model) error { return nil }

// Solve implements mrf.Solver.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	return search.Solve(ctx, s, m, settings, portfolio.Twins(m, settings.Seed, settings.Threads, NewSearch))
}

// score orders labelings: by their forbidden terms, and then by energy.
type score struct {
	violations int
	change     float64
}

func (a score) below(b score, margin float64) bool {
	return a.violations < b.violations || a.violations == b.violations && a.change < b.change-margin
}

type walker struct {
	model   *mrf.Model
	problem *local.Problem
	state   local.State
	rng     *rand.Rand
	offered []int32
	focus   focus
	work    int64

	scale          float64 // of the largest recent move, which sets what counts as rounding
	total, gained  int64   // work so far, and at the last gain
	episodes, last int     // likewise
}

// NewSearch returns one lane of the solver.
func NewSearch(m *mrf.Model, seed uint64) search.Search {
	return &walker{model: m, rng: rand.New(rand.NewPCG(seed, 0x7ab0)), state: local.State{Cached: true}}
}

func (s *walker) Offer(labels []int32, _ float64) { s.offered = slices.Clone(labels) }

func (s *walker) Advance(ctx context.Context) search.Round {
	s.work = 0
	improved := s.catchUp(ctx)
	size := int64(s.model.NumVariables() + s.model.Edges().Len())
	for s.work < max(100_000, 50*size) && ctx.Err() == nil {
		if s.episodes++; s.episode(ctx) {
			improved, s.last = true, s.episodes
		}
	}
	s.total += s.work
	round := search.Round{Bound: search.NoBound(), Work: s.work}
	if improved {
		round.Labels, s.gained = s.state.Labels(), s.total
	}
	sweep := 1 + s.model.NumVariables()/max(len(s.focus.members), 1)
	idle := s.episodes - s.last
	round.Stalled = s.total > 2*s.gained && (idle > min(100, 3*len(s.focus.members))*sweep || idle > 2*sweep && s.total-s.gained > 3e8) || idle > 2*sweep && s.total > 1e10
	return round
}

// catchUp makes the first labeling, or moves to the one that was offered. It reports whether there is news.
func (s *walker) catchUp(ctx context.Context) bool {
	offered := s.offered
	s.offered = nil
	if s.problem != nil {
		for v, label := range offered {
			if label != s.state.Labels()[v] {
				s.move(int32(v), label)
			}
		}
		return false
	}
	if offered == nil {
		offered = s.model.CheapestLabels()
	}
	s.problem = local.NewProblem(s.model)
	s.state.Reset(s.problem, offered)
	s.work += s.state.Descend(ctx)
	return true
}

func (s *walker) score() score { return score{s.state.Violations(), s.state.Change()} }

func (s *walker) move(v, label int32) {
	s.scale = max(s.scale*0.999, s.state.Move(v, label))
	s.work += s.problem.Effort(v)
}

// episode reports whether it improved the incumbent.
func (s *walker) episode(ctx context.Context) bool {
	f := &s.focus
	f.choose(s)
	incumbent := s.score()
	f.remember(s, &f.incumbent)
	s.shake()
	best := s.score()
	f.remember(s, &f.best)
	patience := min(20*len(f.members), 100+2*len(f.members))
	for idle := 0; idle < patience && s.step(best) && (idle%16 != 0 || ctx.Err() == nil); idle++ {
		if now := s.score(); now.below(best, s.margin()) {
			best, idle = now, 0
			f.remember(s, &f.best)
		}
	}
	// An equal labeling is taken too, so that the search drifts over plateaus.
	if incumbent.below(best, s.margin()) {
		f.restore(s, f.incumbent)
		return false
	}
	f.restore(s, f.best)
	return best.below(incumbent, s.margin())
}

func (s *walker) margin() float64 { return 1e-9 * s.scale }

// shake gives random labels to all of the focus, or to a half, a quarter or less.
func (s *walker) shake() {
	counts, odds := s.model.LabelCounts(), 1<<s.rng.IntN(4)
	for _, v := range s.focus.members {
		if label := s.rng.Int32N(counts[v]); s.rng.IntN(odds) == 0 && label != s.state.Labels()[v] {
			s.move(v, label)
		}
	}
}

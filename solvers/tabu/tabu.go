// Package tabu is iterated tabu search: Glover, "Tabu search", with the exchanges of Taillard, "Robust taboo search
// for the quadratic assignment problem", between variables whose labels must differ.
//
// An episode shakes the incumbent within a focus, which on a small model is all of it, and then always makes the best
// move that does not undo a recent one. Invariant: between episodes the state is the incumbent, which never gets worse.
//
// Cost: a move takes the focus's size, plus the labels of the variables next to it, plus the exchanges.
//
// On a small model of many labels, half of the work goes to kicks: brief episodes that shake one region (kick.go).
// Packings (packing.go) and models that only count conflicts, such as colourings (mend.go), have moves of their own.
package tabu

import (
	"context"

	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/internal/packing"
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
	return portfolio.Solve(ctx, s, m, settings, s.NewSearch)
}

// score orders labelings: by their forbidden terms, and then by energy.
type score struct {
	violations int
	change     float64
}

func (a score) below(b score, margin float64) bool {
	return a.violations < b.violations || a.violations == b.violations && a.change < b.change-margin
}

const (
	// An attempt is enough episodes to cover the model. So many may gain nothing, or so many for each variable.
	patience, patiencePerVariable = 100, 3
	// reportEvery is the work between two reports of a gain, in scorings of the model.
	reportEvery = 10
)

type walker struct {
	*search.Coroutine
	problem        *local.Problem
	state          local.State
	focus          focus
	region, labels []int32 // of a kick
	work           int64   // not yet told to the coroutine
	spent          int64   // told
	scale          float64 // of the largest recent move, which sets what counts as rounding
}

// NewSearch returns one search, which goes on from each labeling that it is offered.
func (Solver) NewSearch(setup search.Setup) search.Search {
	return search.New(setup, min(patience, patiencePerVariable*setup.Model.NumVariables()), func(c *search.Coroutine) {
		if p := packing.Shared(setup); p != nil && p.Len() <= mostItems {
			pack(c, p)
			return
		}
		if CountsConflicts(setup) {
			mend(c, sharedClashes(setup))
			return
		}
		s := &walker{Coroutine: c, problem: local.SharedProblem(setup), state: local.State{Cached: true}}
		s.begin()
		s.run()
	})
}

// begin descends from the labeling that was offered, or else from the cheapest labels.
func (s *walker) begin() {
	start := s.Model.CheapestLabels()
	if s.TakeOffer() {
		start = s.Best()
	}
	s.state.Reset(s.problem, start)
	s.state.Settle(s.Coroutine)
	s.Report(s.state.Labels())
}

func (s *walker) run() {
	gained, nextReport := false, int64(0)
	for episodes := 1; s.Model.NumVariables() > 0; episodes++ {
		if s.TakeOffer() {
			s.moveTo(s.Best())
		}
		began := s.spent
		gained = s.episode() || gained
		gained = s.kickFor(s.spent-began) || gained
		if gained && s.spent >= nextReport {
			s.Report(s.state.Labels())
			gained, nextReport = false, s.spent+reportEvery*search.ScoreWork(s.Model)
		}
		if episodes%(1+s.Model.NumVariables()/len(s.focus.members)) == 0 {
			s.EndAttempt()
		}
	}
}

func (s *walker) moveTo(labels []int32) {
	for v, label := range labels {
		if label != s.state.Labels()[v] {
			s.move(int32(v), label)
		}
	}
	s.work += int64(len(labels))
}

// spend tells the coroutine of the work so far, and may pause.
func (s *walker) spend() {
	s.work += s.state.TakeWork()
	s.Spend(s.work)
	s.spent, s.work = s.spent+s.work, 0
}

func (s *walker) score() score { return score{s.state.Violations(), s.state.Change()} }

func (s *walker) move(v, label int32) {
	s.scale = max(s.scale*0.999, s.state.Move(v, label))
}

// episode reports whether it improved the incumbent.
func (s *walker) episode() bool {
	f := &s.focus
	f.choose(s)
	incumbent := s.score()
	f.remember(s, &f.incumbent)
	s.shake()
	return s.keepBetter(incumbent, s.walk(min(20*len(f.members), 100+2*len(f.members))))
}

// walk moves until so many steps in a row have not beaten its best labeling, which the focus remembers.
func (s *walker) walk(mostIdle int) score {
	f, best := &s.focus, s.score()
	f.remember(s, &f.best)
	for idle := 0; idle < mostIdle && s.step(best); idle++ {
		s.spend()
		if now := s.score(); now.below(best, s.margin()) {
			best, idle = now, 0
			f.remember(s, &f.best)
		}
	}
	s.spend()
	return best
}

// keepBetter ends an episode at the better of its best labeling and the incumbent, and reports whether that is a gain.
func (s *walker) keepBetter(incumbent, best score) bool {
	f := &s.focus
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
	counts, odds := s.Model.LabelCounts(), 1<<s.Rng.IntN(4)
	for _, v := range s.focus.members {
		if label := s.Rng.Int32N(counts[v]); s.Rng.IntN(odds) == 0 && label != s.state.Labels()[v] {
			s.move(v, label)
		}
	}
}

// Package qpbo minimises binary pairwise energies by roof duality, which gives a lower bound and part of an
// optimum, and then by rounds of Improve (Rother et al., "Optimizing binary MRFs via extended roof duality").
//
// A round of Improve fixes undecided variables to their current labels in random order, and takes the labels that roof
// duality then decides. Package binary holds both algorithms. Invariant: the energy never rises.
package qpbo

import (
	"context"
	"math"

	"github.com/quench-mrf/quench/solvers/internal/binary"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// patience is how many rounds in a row may gain nothing before progress has ended.
const patience = 5

// loadWork is what it takes to bring one term into normal form.
const loadWork = 30

// Solver is the qpbo solver.
type Solver struct {
	// Rounds limits the rounds of Improve. With 0, they go on while they gain, or while the budget lasts.
	Rounds int
}

// Name implements mrf.Solver.
func (Solver) Name() string { return "qpbo" }

// Accepts implements mrf.Solver.
func (Solver) Accepts(m *mrf.Model) error { return binary.Accepts(m) }

// Footprint implements mrf.Estimator.
func (Solver) Footprint(m *mrf.Model) mrf.Footprint { return binary.Footprint(m) }

// Solve implements mrf.Solver.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	return search.Solve(ctx, s, m, settings, s.NewSearch)
}

// NewSearch returns the solver's work on a model that it accepts, round by round.
func (s Solver) NewSearch(setup search.Setup) search.Search {
	return search.New(setup, patience, func(c *search.Coroutine) {
		var (
			problem binary.Problem
			roof    binary.Roof
		)
		halted := func() bool { return c.Context().Err() != nil }
		m := binary.Merged(c.Model)
		if !problem.Load(m, binary.PenaltyOf(m), halted) || !roof.Solve(&problem, c.Threads, halted) {
			return
		}
		c.Bound(m.Constant() + roof.Bound())
		labels := m.CheapestLabels()
		copy(labels, c.Best())
		roof.Fuse(labels)
		c.Report(labels)
		isInfeasible := m.HasInf() && roof.Bound() > binary.Ceiling(m)
		isProved := roof.Open() == 0 || isInfeasible
		if isProved {
			c.Bound(math.Inf(1))
		}
		c.Spend(loadWork*search.Terms(m) + roof.TakeWork())
		for round := 0; !isProved && (s.Rounds == 0 || round < s.Rounds); round++ {
			if c.TakeOffer() {
				copy(labels, c.Best())
				roof.Fuse(labels)
			}
			roof.Improve(labels, c.Rng, halted)
			c.Report(labels)
			c.EndAttempt()
			c.Spend(roof.TakeWork())
		}
	})
}

// Package anneal is simulated annealing: Kirkpatrick, Gelatt and Vecchi, "Optimization by Simulated Annealing".
//
// It cools random labelings again and again, each time for longer, at temperatures that it takes from the model.
// Each result gives the best labeling the regions in which it is better.
//
// A binary pairwise model is first reduced exactly: variables whose field outweighs their couplings are fixed, and those
// with one dominant coupling, or three at most, are minimised out. Sixteen replicas are then annealed at once in 16-bit
// numbers (spins.go). Other models are annealed by Gibbs sampling from a table of conditional energies (package local).
//
// Some structures have better moves. A packing is annealed by moves that evict what is in their way (packing.go), and a
// dense binary model on a matrix (matrix.go). Where an independent set holds most edges, that set is minimised inside
// each move: in closed form for a Boltzmann machine, on every other worker (collapsed.go), and from each one's two best
// labels for the customers of warehouses (followers.go).
//
// Cost: a sweep is linear in the model.
package anneal

import (
	"context"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/internal/packing"
	"github.com/quench-mrf/quench/solvers/internal/portfolio"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/spin"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	firstSweeps = 8
	// patience is how many anneals in a row may gain nothing before progress has ended.
	patience = 4
)

// Solver takes any model.
type Solver struct {
	// Sweeps is the length of the only anneal in each c. With 0, ever longer ones follow each other.
	Sweeps int
}

// Name implements mrf.Solver.
func (Solver) Name() string { return "anneal" }

// Accepts implements mrf.Solver.
func (Solver) Accepts(*mrf.Model) error { return nil }

// Solve implements mrf.Solver. Each worker anneals on its own.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	return portfolio.Solve(ctx, s, m, settings, s.NewSearch)
}

// NewSearch returns one search. A labeling that it is offered is reheated before the next anneal.
func (s Solver) NewSearch(setup search.Setup) search.Search {
	limit := patience
	if s.Sweeps > 0 {
		limit = search.Finite
	}
	return search.New(setup, limit, func(c *search.Coroutine) {
		a := newAnnealer(c)
		switch {
		case a == nil:
		case s.Sweeps == 0:
			restart(c, a)
		case c.Best() == nil:
			a.anneal(nil, 1, s.Sweeps)
		default:
			a.anneal(slices.Clone(c.Best()), reheat, s.Sweeps)
		}
	})
}

// annealer anneals one form of a model.
type annealer interface {
	// anneal cools a random labeling, or else the start, and reports the result. The heat multiplies its usual temperatures.
	anneal(start []int32, heat float64, sweeps int)
}

// reheat is the heat that loosens a good labeling without melting it.
const reheat = 0.6

// restart runs anneals of growing length. A short one at another heat follows each, in case the usual one does not suit.
// Even and odd copies are half a doubling apart.
func restart(c *search.Coroutine, a annealer) {
	heats := [...]float64{2, 5, 0.5, 12}
	sweeps := firstSweeps + c.Copy%2*firstSweeps/2
	for attempt := c.Copy; ; attempt++ {
		if c.TakeOffer() {
			a.anneal(slices.Clone(c.Best()), reheat, max(sweeps/8, firstSweeps))
		}
		a.anneal(nil, 1, sweeps)
		a.anneal(nil, heats[attempt%len(heats)], max(sweeps/4, firstSweeps))
		c.EndAttempt()
		sweeps = min(2*sweeps, 1<<30)
	}
}

// newAnnealer returns nil if there is nothing to anneal.
func newAnnealer(c *search.Coroutine) annealer {
	if p := packing.Shared(c.Setup); p != nil {
		return newPackingAnnealer(c, p)
	}
	if spin.Fits(c.Model) {
		return newBinaryAnnealer(c)
	}
	if HasFollowers(c.Setup) {
		return newLeaderAnnealer(c)
	}
	return newLabelAnnealer(c)
}

func heated(schedule local.Schedule, heat float64) local.Schedule {
	return local.Schedule{Hot: heat * schedule.Hot, Cold: min(heat, 1) * schedule.Cold}
}

// labelAnnealer anneals any model.
type labelAnnealer struct {
	*search.Coroutine
	problem  *local.Problem
	state    local.State
	schedule local.Schedule
	usual    float64 // the energy that the last anneal at the usual heat ended with
}

func newLabelAnnealer(c *search.Coroutine) *labelAnnealer {
	a := &labelAnnealer{Coroutine: c, problem: local.SharedProblem(c.Setup), state: local.State{Cached: true}}
	start := c.Best()
	if start == nil {
		start = c.Model.CheapestLabels()
	}
	a.state.Reset(a.problem, start)
	a.settle()
	a.schedule = a.state.Temperatures()
	return a
}

func (a *labelAnnealer) anneal(start []int32, heat float64, sweeps int) {
	isFresh := start == nil
	if isFresh {
		start = a.problem.RandomLabels(a.Rng)
	}
	a.state.Reset(a.problem, start)
	a.state.Anneal(heated(a.schedule, heat), sweeps, a.Rng, a.Spend)
	if energy := a.settle(); isFresh {
		a.learn(heat, energy)
	}
	// On a large model, the result is better than the best in places.
	a.state.Cross(a.Best())
	a.settle()
}

// learn raises the usual heat if a short, hotter anneal has beaten a long one. The first guess goes by the cheapest moves,
// which is far too cold where costs span several orders of magnitude.
func (a *labelAnnealer) learn(heat, energy float64) {
	const widest = 1e7 // ratio of the temperatures
	switch {
	case heat == 1:
		a.usual = energy
	case heat > 1 && energy < a.usual:
		a.schedule.Hot = min(heat*a.schedule.Hot, widest*a.schedule.Cold)
	}
}

func (a *labelAnnealer) settle() (energy float64) {
	a.state.Settle(a.Coroutine)
	return a.Report(a.state.Labels())
}

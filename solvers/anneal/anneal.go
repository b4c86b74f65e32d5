// Package anneal is simulated annealing: Kirkpatrick, Gelatt and Vecchi, "Optimization by Simulated Annealing".
//
// It cools random labelings again and again, each time for longer, at temperatures that it takes from the model.
// Each result gives the best labeling the regions in which it is better.
//
// A binary pairwise model is first reduced exactly: variables whose field outweighs their couplings are fixed, and those
// with one dominant coupling, or three at most, are minimised out. Sixteen replicas are then annealed at once in 16-bit
// numbers (package spin). Where an independent set holds most couplings, as in a Boltzmann machine, every other worker
// minimises that set in closed form inside each move (collapsed.go). Other models are annealed by Gibbs sampling from a
// table of conditional energies (package local).
//
// Cost: a sweep is linear in the model.
package anneal

import (
	"context"
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/internal/portfolio"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/spin"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	firstSweeps, crossingSweeps = 8, 256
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
	if !spin.Fits(c.Model) {
		return newLabelAnnealer(c)
	}
	reduction := spin.SharedReduction(c)
	if reduction == nil {
		return nil
	}
	if reduction.Core.Len() == 0 {
		c.Report(reduction.Expand(nil))
		return nil
	}
	a := &spinAnnealer{Coroutine: c, reduction: reduction, schedule: reduction.Core.Temperatures()}
	if c.Copy%2 == 0 {
		a.collapsed = collapse(reduction.Core)
	}
	return a
}

func heated(schedule local.Schedule, heat float64) local.Schedule {
	return local.Schedule{Hot: heat * schedule.Hot, Cold: min(heat, 1) * schedule.Cold}
}

// spinAnnealer anneals the core of a binary pairwise model.
type spinAnnealer struct {
	*search.Coroutine
	reduction *spin.Reduction
	schedule  local.Schedule
	collapsed *collapsed // nil where it does not pay

	layout     spin.Layout
	laidOutFor float64 // the heat
	replicas   spin.Annealer
	improver   spin.Improver
	population spin.Population
}

func (a *spinAnnealer) anneal(start []int32, heat float64, sweeps int) {
	core, schedule := a.reduction.Core, heated(a.schedule, heat)
	a.population.Randomise(core.Len(), a.Rng)
	if start != nil {
		a.population.Set(math.MaxUint16, a.reduction.Restrict(start))
	}
	if a.collapsed != nil {
		spins := a.population.Replica(nil, 0)
		a.collapsed.anneal(spins, schedule, sweeps, a.Coroutine)
		a.report(spins)
		return
	}
	if heat != a.laidOutFor {
		a.layout.Reset(core, schedule.Hot)
		a.laidOutFor = heat
		a.Spend(6 * core.Size())
	}
	a.replicas.Anneal(&a.layout, a.population, schedule, sweeps, a.Rng, a.Spend)
	rank := core.Rank(a.population)
	spins := a.population.Replica(nil, rank[0])
	// On a lattice, each replica is best in some regions. Collecting them costs as much as a short anneal.
	if sweeps >= crossingSweeps {
		var other []int8
		for _, replica := range rank[1:] {
			other = a.population.Replica(other, replica)
			a.improver.Cross(core, spins, other)
			a.Spend(5 * core.Size())
		}
	}
	a.report(spins)
}

func (a *spinAnnealer) report(spins []int8) {
	if best := a.Best(); best != nil {
		a.improver.Cross(a.reduction.Core, spins, a.reduction.Restrict(best))
	}
	a.improver.Descend(a.reduction.Core, spins)
	a.Report(a.reduction.Expand(spins))
	a.Spend(12 * a.reduction.Core.Size())
}

// labelAnnealer anneals any model.
type labelAnnealer struct {
	*search.Coroutine
	problem  *local.Problem
	state    local.State
	schedule local.Schedule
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
	if start == nil {
		start = a.problem.RandomLabels(a.Rng)
	}
	a.state.Reset(a.problem, start)
	a.state.Anneal(heated(a.schedule, heat), sweeps, a.Rng, a.Spend)
	a.settle()
	// On a large model, the result is better than the best in places.
	a.state.Cross(a.Best())
	a.settle()
}

func (a *labelAnnealer) settle() {
	a.state.Settle(a.Coroutine)
	a.Report(a.state.Labels())
}

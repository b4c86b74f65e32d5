// Package anneal is simulated annealing: Kirkpatrick, Gelatt and Vecchi, "Optimization by Simulated Annealing".
//
// It cools random labelings again and again, each time for longer, at temperatures that it takes from the model.
// A binary pairwise model is first reduced, and then sixteen replicas are annealed at once. A sweep is linear in the model.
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
	// Sweeps is the length of the only anneal in each lane. With 0, ever longer ones follow each other.
	Sweeps int
}

// Name implements mrf.Solver.
func (Solver) Name() string { return "anneal" }

// Accepts implements mrf.Solver.
func (Solver) Accepts(*mrf.Model) error { return nil }

// Solve implements mrf.Solver. It runs two lanes.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	run, err := search.Begin(ctx, s, m, settings)
	if err != nil {
		return nil, err
	}
	reduction := spin.Prepare(run.Context(), m)
	first, second := s.lane(m, reduction, 2*settings.Seed), s.lane(m, reduction, 2*settings.Seed+1)
	defer first.Close()
	defer second.Close()
	run.Drive(portfolio.New(m, settings.Threads, portfolio.Lane{Search: first}, portfolio.Lane{Search: second}))
	return run.Result(), nil
}

// NewSearch returns one lane, which uses one thread. Lanes with an even and an odd seed complement each other.
// A labeling that it is offered is reheated before the next anneal.
func (s Solver) NewSearch(m *mrf.Model, seed uint64) search.Search { return s.lane(m, nil, seed) }

// NewSharedSearch is NewSearch with what spin.Prepare returned for the model, which any number of lanes may share.
func (s Solver) NewSharedSearch(m *mrf.Model, reduction *spin.Reduction, seed uint64) search.Search {
	return s.lane(m, reduction, seed)
}

// furnace anneals one form of a model.
type furnace interface {
	// anneal cools a random labeling, or else the start, and reports the result. The heat multiplies its usual temperatures.
	anneal(start []int32, heat float64, sweeps int)
}

// lane makes its own reduction if it needs one and is given none.
func (s Solver) lane(m *mrf.Model, reduction *spin.Reduction, seed uint64) *search.Laps {
	limit := patience
	if s.Sweeps > 0 {
		limit = search.Finite
	}
	return search.NewLaps(m, seed, limit, func(lane *search.Lane) {
		f := newFurnace(lane, reduction, seed%2 == 0)
		if f == nil {
			return
		}
		if s.Sweeps > 0 {
			heat := 1.0
			if lane.Best() != nil {
				heat = reheat
			}
			f.anneal(slices.Clone(lane.Best()), heat, s.Sweeps)
			return
		}
		restart(lane, f, int(seed%2))
	})
}

// reheat is the heat that loosens a good labeling without melting it.
const reheat = 0.6

// restart runs anneals of growing length. A short one at another heat follows each, in case the usual one does not suit.
func restart(lane *search.Lane, f furnace, phase int) {
	heats := [...]float64{2, 5, 0.5, 12}
	sweeps := firstSweeps + phase*firstSweeps/2
	for lap := phase; ; lap++ {
		if lane.TakeOffer() {
			f.anneal(slices.Clone(lane.Best()), reheat, max(sweeps/8, firstSweeps))
		}
		f.anneal(nil, 1, sweeps)
		f.anneal(nil, heats[lap%len(heats)], max(sweeps/4, firstSweeps))
		lane.EndLap()
		sweeps = min(2*sweeps, 1<<30)
	}
}

// newFurnace returns nil if there is nothing to anneal.
func newFurnace(lane *search.Lane, reduction *spin.Reduction, closedForm bool) furnace {
	if !spin.Fits(lane.Model) {
		return newLabelFurnace(lane)
	}
	if reduction == nil {
		reduction = spin.NewReduction(lane.Model, lane.Spend)
	}
	if reduction.Core.Len() == 0 {
		lane.Report(reduction.Expand(nil))
		return nil
	}
	f := &spinFurnace{lane: lane, reduction: reduction, schedule: reduction.Core.Temperatures()}
	if closedForm {
		f.collapsed = collapse(reduction.Core)
	}
	return f
}

func heated(schedule local.Schedule, heat float64) local.Schedule {
	return local.Schedule{Hot: heat * schedule.Hot, Cold: min(heat, 1) * schedule.Cold}
}

// spinFurnace anneals the core of a binary pairwise model.
type spinFurnace struct {
	lane      *search.Lane
	reduction *spin.Reduction
	schedule  local.Schedule
	collapsed *collapsed // nil where it does not pay

	layout     spin.Layout
	laidOutFor float64 // the heat
	annealer   spin.Annealer
	improver   spin.Improver
	population spin.Population
}

func (f *spinFurnace) anneal(start []int32, heat float64, sweeps int) {
	core, schedule := f.reduction.Core, heated(f.schedule, heat)
	f.population.Randomise(core.Len(), f.lane.Rng)
	if start != nil {
		f.population.Set(math.MaxUint16, f.reduction.Restrict(start))
	}
	if f.collapsed != nil {
		spins := f.population.Replica(nil, 0)
		f.collapsed.anneal(spins, schedule, sweeps, f.lane)
		f.report(spins)
		return
	}
	if heat != f.laidOutFor {
		f.layout.Reset(core, schedule.Hot)
		f.laidOutFor = heat
		f.lane.Spend(6 * core.Size())
	}
	f.annealer.Anneal(&f.layout, f.population, schedule, sweeps, f.lane.Rng, f.lane.Spend)
	rank := core.Rank(f.population)
	spins := f.population.Replica(nil, rank[0])
	// On a lattice, each replica is best in some regions. Collecting them costs as much as a short anneal.
	if sweeps >= crossingSweeps {
		var other []int8
		for _, replica := range rank[1:] {
			other = f.population.Replica(other, replica)
			f.improver.Cross(core, spins, other)
			f.lane.Spend(5 * core.Size())
		}
	}
	f.report(spins)
}

func (f *spinFurnace) report(spins []int8) {
	if best := f.lane.Best(); best != nil {
		f.improver.Cross(f.reduction.Core, spins, f.reduction.Restrict(best))
	}
	f.improver.Descend(f.reduction.Core, spins)
	f.lane.Report(f.reduction.Expand(spins))
	f.lane.Spend(12 * f.reduction.Core.Size())
}

// labelFurnace anneals any model.
type labelFurnace struct {
	lane     *search.Lane
	problem  *local.Problem
	state    local.State
	schedule local.Schedule
}

func newLabelFurnace(lane *search.Lane) *labelFurnace {
	f := &labelFurnace{lane: lane, problem: local.NewProblem(lane.Model), state: local.State{Cached: true}}
	start := lane.Best()
	if start == nil {
		start = lane.Model.CheapestLabels()
	}
	f.state.Reset(f.problem, start)
	f.settle()
	f.schedule = f.state.Temperatures()
	return f
}

func (f *labelFurnace) anneal(start []int32, heat float64, sweeps int) {
	if start == nil {
		start = f.problem.RandomLabels(f.lane.Rng)
	}
	f.state.Reset(f.problem, start)
	f.state.Anneal(heated(f.schedule, heat), sweeps, f.lane.Rng, f.lane.Spend)
	f.settle()
}

func (f *labelFurnace) settle() {
	work := f.state.Descend(f.lane.Context())
	f.lane.Report(f.state.Labels())
	f.lane.Spend(work)
}

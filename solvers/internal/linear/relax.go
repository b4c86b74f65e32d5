package linear

// Lagrangian relaxation for a system whose rest has edges or cliques. Each row is priced into the unary costs, and a solver
// bounds what is left: exactly by a cut, where that is submodular. The multipliers climb by a bundle method, which also mixes
// the labelings on the way so that they keep the rows on average. That mixture is rounded at once (round.go) and by
// degrees (pull.go), and labelings near it are fused (fuse.go).

import (
	"context"
	"math"

	"github.com/quench-mrf/quench/internal/vec"
	"github.com/quench-mrf/quench/solvers/internal/linear/internal/bundle"
	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Oracle minimises, or bounds, the rest of a system under other unary costs.
type Oracle struct {
	Solver mrf.Solver
	Steps  int   // or 0
	Work   int64 // of one solve
	// Counting is set where the solver can tell its work, which may be much more than that: on large tables, say.
	Counting CountingSolve
	// Chooser solves the separable systems of fusions.
	Chooser mrf.Solver
}

// CountingSolve is a solver's Solve that also returns its work.
type CountingSolve func(context.Context, *mrf.Model, mrf.Settings) (result *mrf.Result, work int64, err error)

// CountingSearch returns the CountingSolve of a solver that is one search.
func CountingSearch(solver mrf.Solver, construct search.Constructor) CountingSolve {
	return func(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, int64, error) {
		var counted metered
		result, err := search.Solve(ctx, solver, m, settings, func(setup search.Setup) search.Search {
			counted.Search = construct(setup)
			return &counted
		})
		return result, counted.work, err
	}
}

// solve also returns the work that it took.
func (o Oracle) solve(ctx context.Context, m *mrf.Model) (result *mrf.Result, work int64, err error) {
	settings := mrf.Settings{Steps: o.Steps, Threads: 1}
	if o.Counting == nil {
		result, err = o.Solver.Solve(ctx, m, settings)
	} else {
		result, work, err = o.Counting(ctx, m, settings)
	}
	return result, max(o.Work, work), err
}

// metered adds up the work of a search.
type metered struct {
	search.Search
	work int64
}

func (m *metered) Advance(ctx context.Context) search.Round {
	round := m.Search.Advance(ctx)
	m.work += round.Work
	return round
}

func (m *metered) Close() { search.Close(m.Search) }

type relaxation struct {
	*repairer
	priced *Priced
	oracle Oracle
	bundle *bundle.Bundle
	widths []float64 // of each row's reach
	prices []float64
	bias   []float64   // what pull has added to each literal's cost, or nil
	whole  local.State // of the model with its penalties
}

// Relax returns the search that bounds what is priced.
func Relax(priced *Priced, oracle Oracle) search.Constructor {
	return func(setup search.Setup) search.Search {
		return search.New(setup, search.Finite, func(c *search.Coroutine) {
			r := &relaxation{repairer: newRepairer(c, priced.System), priced: priced, oracle: oracle}
			r.bundle = r.newBundle()
			r.run()
		})
	}
}

// run climbs far enough for good labelings, looks for those, and then climbs on for the bound. Each part reports false if
// the oracle has failed.
func (r *relaxation) run() {
	const rough, fine = 0.04, 0.002
	const fewRows = 32 // with more, whole regions seldom fit them all
	if !r.climb(rough) {
		return
	}
	r.boundClosely()
	if r.Len() <= fewRows {
		r.fuseAround()
		r.mendFrom(r.rounded(), longMending)
	}
	if r.pullWhileItGains() && r.climb(fine) {
		r.boundClosely()
	}
}

func (r *relaxation) newBundle() *bundle.Bundle {
	const fewestPlanes, mostPlanes, room = 8, 100, 32 << 20
	springs := make([]float64, r.Len())
	for row := range springs {
		r.widths = append(r.widths, r.reach(int32(row)).Width())
		springs[row] = r.units[row] / r.widths[row]
	}
	planeBytes := 4*len(r.held) + 8*r.Len()
	return bundle.New(r.priced.hulls, springs, min(max(room/planeBytes, fewestPlanes), mostPlanes))
}

// setPrices fills in the costs under some multipliers. It returns what to add to their minimum for a bound, which may be -Inf.
func (r *relaxation) setPrices(multipliers []float64) (offset float64) {
	// Prices that cancel, against the offset or each other, leave their rounding behind.
	const ofOffset, ofPrices = 2 * mrf.ProofTolerance, 1e-15
	r.prices = append(r.prices[:0], r.Costs...)
	vec.Add(r.prices[:len(r.bias)], r.bias)
	var total mrf.Sum
	total.Add(r.priced.constant)
	rounding := ofOffset * math.Abs(r.priced.constant)
	for row, multiplier := range multipliers {
		least, size := r.priced.leastLess(row, multiplier)
		total.Add(least)
		rounding += ofOffset*size + ofPrices*math.Abs(multiplier)*r.widths[row]
		if multiplier != 0 {
			literals, amounts := r.Row(int32(row))
			for i, literal := range literals {
				r.prices[literal] += multiplier * amounts[i]
			}
		}
	}
	if r.bias != nil || math.IsNaN(total.Value()) {
		return search.NoBound()
	}
	return total.Value() - rounding
}

// evaluate solves the rest under some multipliers, and reports the bound. It returns nil if there is no finite labeling, or
// if the multipliers run away, as they do where the rows cannot be kept.
func (r *relaxation) evaluate(multipliers []float64) *bundle.Plane {
	const runaway = 1e18 // times a row's unit, where the costs are lost in the prices
	for row, multiplier := range multipliers {
		if !(math.Abs(multiplier) <= runaway*r.units[row]) {
			return nil
		}
	}
	offset := r.setPrices(multipliers)
	result, work, err := r.oracle.solve(r.c.Context(), r.Rest.WithUnaries(r.prices))
	if err != nil {
		return nil
	}
	if offset > search.NoBound() {
		r.c.Bound(result.Bound + offset)
	}
	p := &bundle.Plane{Labels: result.Labels, Activity: make([]float64, r.Len())}
	for v, label := range p.Labels {
		for _, e := range r.columns.of(r.First[v] + label) {
			p.Activity[e.row] += e.amount
		}
	}
	p.Cost = result.Energy - dot(multipliers, p.Activity)
	r.c.Report(p.Labels)
	r.c.Spend(work + int64(4*r.Size()) + r.priced.longCosts)
	if math.IsInf(p.Cost, 0) || math.IsNaN(p.Cost) {
		return nil
	}
	return p
}

// boundClosely gives an oracle that is cut short more steps at the best multipliers.
func (r *relaxation) boundClosely() {
	const longer = 5
	if steps := r.oracle.Steps; steps > 0 {
		r.oracle.Steps *= longer
		r.evaluate(r.bundle.Centre)
		r.oracle.Steps = steps
	}
}

// step tries the bundle's next multipliers, and returns how much the step after that could gain.
func (r *relaxation) step() (promise float64, ok bool) {
	const leastWork = 20_000
	plane := r.evaluate(r.bundle.Next)
	if plane == nil {
		return 0, false
	}
	r.bundle.Add(plane)
	promise = r.bundle.Step(max(r.oracle.Work/2, leastWork))
	r.c.Spend(r.bundle.TakeWork())
	return promise, true
}

// climb raises the bound until the latter half of its steps have closed under some share of the gap.
func (r *relaxation) climb(slow float64) bool {
	const firstRounding, mostSolves = 8, 1 << 14
	const negligible = 1e-9 // of the value
	halfway := math.Inf(-1)
	for solves := 1; solves <= mostSolves; solves++ {
		promise, ok := r.step()
		value := r.bundle.Value(r.bundle.Centre)
		if !ok || !(promise > negligible*math.Abs(value)) {
			return ok
		}
		if solves >= firstRounding && solves&(solves-1) == 0 {
			r.mendFrom(r.rounded(), shortMending)
			gap := min(r.c.Energy()-value, math.Abs(value))
			if max(value-halfway, promise) < slow*gap {
				break
			}
			halfway = value
		}
	}
	return true
}

package anneal

import (
	"math"

	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/spin"
)

// crossingSweeps is the length of anneal from which its replicas are crossed. That costs as much as a short anneal.
const crossingSweeps = 256

// newBinaryAnnealer returns nil if the reduction leaves nothing to anneal.
func newBinaryAnnealer(c *search.Coroutine) annealer {
	if NeedsMatrix(c.Model) {
		return newMatrixAnnealer(c)
	}
	reduction := spin.SharedReduction(c)
	if reduction == nil {
		return nil
	}
	core := reduction.Core
	if core.Len() == 0 {
		c.Report(reduction.Expand(nil))
		return nil
	}
	a := &spinAnnealer{Coroutine: c, reduction: reduction, schedule: core.Temperatures()}
	if c.Copy%2 == 0 {
		a.collapsed = collapse(core)
	}
	isIrreducible := 2*core.Len() > c.Model.NumVariables() && (a.collapsed == nil || a.collapsed.isEmpty())
	if isIrreducible && len(core.To) >= denseDegree*core.Len() && spin.FitsMatrix(c.Model) {
		return newMatrixAnnealer(c)
	}
	a.selects = a.collapsed == nil && core.IsCompact()
	return a
}

// spinAnnealer anneals the core of a binary pairwise model.
type spinAnnealer struct {
	*search.Coroutine
	reduction *spin.Reduction
	schedule  local.Schedule
	collapsed *collapsed // nil where it does not pay
	selects   bool       // among the replicas, in anneals at the usual heat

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
	switch {
	case a.collapsed != nil:
		spins := a.population.Replica(nil, 0)
		a.collapsed.anneal(spins, schedule, sweeps, a.Coroutine)
		a.report(spins)
	case a.selects && heat == 1:
		a.report(a.annealSelecting(schedule, sweeps))
	default:
		a.report(a.annealApart(schedule, heat, sweeps))
	}
}

func (a *spinAnnealer) annealSelecting(schedule local.Schedule, sweeps int) []int8 {
	const colder = 0.7 // since the hubs end warmer than the rest
	core := a.reduction.Core
	schedule.Cold *= colder
	a.layout.ResetScaled(core, schedule.Hot)
	a.laidOutFor = 0
	a.Spend(8 * core.Size())
	a.replicas.AnnealSelecting(core, &a.layout, a.population, schedule, sweeps, a.Rng, a.Spend)
	return a.population.Replica(nil, core.Rank(a.population)[0])
}

// annealApart anneals independent replicas. On a lattice each is best in some regions, which a long anneal collects.
func (a *spinAnnealer) annealApart(schedule local.Schedule, heat float64, sweeps int) []int8 {
	core := a.reduction.Core
	if heat != a.laidOutFor {
		a.layout.Reset(core, schedule.Hot)
		a.laidOutFor = heat
		a.Spend(6 * core.Size())
	}
	a.replicas.Anneal(&a.layout, a.population, schedule, sweeps, a.Rng, a.Spend)
	rank := core.Rank(a.population)
	spins := a.population.Replica(nil, rank[0])
	if sweeps >= crossingSweeps {
		var other []int8
		for _, replica := range rank[1:] {
			other = a.population.Replica(other, replica)
			a.improver.Cross(core, spins, other)
			a.Spend(5 * core.Size())
		}
	}
	return spins
}

func (a *spinAnnealer) report(spins []int8) {
	if best := a.Best(); best != nil {
		a.improver.Cross(a.reduction.Core, spins, a.reduction.Restrict(best))
	}
	a.improver.Descend(a.reduction.Core, spins)
	a.Report(a.reduction.Expand(spins))
	a.Spend(12 * a.reduction.Core.Size())
}

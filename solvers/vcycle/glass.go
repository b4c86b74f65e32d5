package vcycle

// Agreement on the spin form. Sixteen replicas are annealed briefly, and contracted where they agree. On the coarse glass
// a whole cluster flips at once, so a mild anneal there makes them agree on more, and so on down. The results of such
// descents form a pool, which is merged in the same way.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/laps"
	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/internal/spin"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	// glassShrink is the share of its variables that a level may keep. The worst replicas lose their vote until it does.
	glassShrink = 0.85
	// reductions is how many times at most a contracted glass is reduced.
	reductions  = 3
	shortSweeps = 40
	// coarseHeat is the share of the usual heat that coarse levels get: enough to move clusters, and not to melt them all.
	coarseHeat = 0.9
)

// glassLevel leads from one glass of the hierarchy to the next.
type glassLevel struct {
	glass  *spin.Glass
	stages [1 + reductions]spin.Level // a contraction, then reductions
	used   int
	voters int
	best   []int8
	gain   float64 // of the work on this level after interpolation
}

type glassCycler struct {
	lane      *laps.Lane
	inner     *innerSolver
	log       *journal
	reduction *spin.Reduction
	schedule  local.Schedule

	levels     []*glassLevel
	depth      int // of the last descent
	scratch    spin.Scratch
	layout     spin.Layout
	annealer   spin.Annealer
	improver   spin.Improver
	population spin.Population
	builder    mrf.Builder

	best    []int8
	pool    spin.Population // replica 0 is the best, and the others are the latest results
	results int
	sweeps  float64
	agreed  bool // all fresh replicas kept their vote on the finest level
}

func newGlassCycler(lane *laps.Lane, inner *innerSolver, log *journal) *glassCycler {
	reduction := spin.NewReduction(lane.Model, lane.Spend)
	return &glassCycler{
		lane: lane, inner: inner, log: log, reduction: reduction, schedule: reduction.Core.Temperatures(), sweeps: shortSweeps,
	}
}

// cycle descends from fresh replicas, and then from the pool.
func (c *glassCycler) cycle() (more bool) {
	core := c.reduction.Core
	c.takeOffer()
	c.annealFresh()
	fresh := c.descend(0, core, c.population)
	c.agreed = c.levels[0].voters == spin.Replicas
	if c.sweeps *= knob("GROW", 1.02); !c.agreed {
		c.sweeps *= knob("GROW2", 1.4)
	}
	c.sweeps = min(c.sweeps, 1<<30)
	c.addToPool(fresh)
	c.adopt(fresh)
	if c.takeOffer(); c.results > 1 {
		c.pool.Set(1, c.best)
		c.population = append(c.population[:0], c.pool...)
		c.adopt(c.descend(0, core, c.population))
	}
	return core.Len() > 0
}

func (c *glassCycler) annealFresh() {
	core, schedule, sweeps := c.reduction.Core, c.schedule, int(c.sweeps)
	// Couplings that mostly agree with each other melt late, so some cycles start hotter.
	if heats := [...]float64{1, 1, 2, 1, 1, 5}; !c.agreed || c.results < len(heats) {
		schedule.Hot *= heats[c.results%len(heats)]
	}
	c.population.Randomise(core.Len(), c.lane.Rng)
	c.layout.Reset(core, schedule.Hot)
	c.lane.Spend(6 * core.Size())
	if c.lane.Best() == nil {
		c.annealer.Anneal(&c.layout, c.population, schedule, 4, c.lane.Rng, c.lane.Spend)
		c.lane.Report(c.reduction.Expand(c.population.Replica(nil, 0)))
	}
	c.annealer.Anneal(&c.layout, c.population, schedule, sweeps, c.lane.Rng, c.lane.Spend)
}

func (c *glassCycler) takeOffer() {
	if !c.lane.TakeOffer() {
		return
	}
	offered := c.reduction.Restrict(c.lane.Best())
	if c.best == nil {
		c.addToPool(offered)
	} else {
		c.addToPool(c.best)
		c.improver.Cross(c.reduction.Core, offered, c.best)
	}
	c.best = offered
	c.lane.Report(c.reduction.Expand(c.best))
	c.lane.Spend(10 * c.reduction.Core.Size())
}

func (c *glassCycler) addToPool(spins []int8) {
	if c.results == 0 {
		c.pool = make(spin.Population, len(spins))
	}
	// Until the pool is full, each result takes an even share of it.
	const slots = spin.Replicas - 1
	mask := uint16(2) << (c.results % slots)
	for slot := c.results; slot < slots; slot += c.results + 1 {
		mask |= 2 << slot
	}
	c.pool.Set(mask, spins)
	c.results++
}

// adopt joins the result of the last descent with the best labeling, and reports it.
func (c *glassCycler) adopt(spins []int8) {
	core, gain := c.reduction.Core, 0.0
	if c.best != nil {
		gain = c.improver.Cross(core, spins, c.best)
	}
	c.best = append(c.best[:0], spins...)
	labels := c.reduction.Expand(spins)
	energy := c.lane.Model.Energy(labels)
	below := energy + gain
	if c.inner.solver != nil {
		c.inner.improve(c.lane.Model, labels)
		c.best, energy = c.reduction.Restrict(labels), c.lane.Model.Energy(labels)
	}
	if energy < c.lane.Energy() || c.lane.Best() == nil {
		c.lane.Report(labels)
	}
	if c.log.wants(energy) {
		c.log.levels = c.describe(energy, below)
	}
	c.lane.Spend(8 * core.Size())
}

// descend returns spins that are no worse than any replica. It uses up the population.
func (c *glassCycler) descend(depth int, g *spin.Glass, p spin.Population) []int8 {
	if depth == len(c.levels) {
		c.levels = append(c.levels, &glassLevel{})
	}
	l, rank := c.levels[depth], g.Rank(p)
	l.glass, l.best, l.used, c.depth = g, p.Replica(l.best, rank[0]), 0, depth
	if len(g.To) == 0 {
		l.gain, _ = c.improver.Improve(g, l.best, false)
		return slices.Clone(l.best)
	}
	l.voters = c.contract(l, p, rank)
	for i := range l.used {
		p = spin.Restrict(&l.stages[i], p)
	}
	coarse := &l.stages[l.used-1].Coarse
	schedule := coarse.Temperatures()
	schedule.Hot *= knob("CH", coarseHeat)
	c.layout.Reset(coarse, schedule.Hot)
	c.lane.Spend(10*coarse.Size() + 5000)
	c.annealer.Anneal(&c.layout, p, schedule, int(knob("CS", shortSweeps)), c.lane.Rng, c.lane.Spend)

	spins := c.descend(depth+1, coarse, p)
	for i := l.used - 1; i >= 0; i-- {
		spins = l.stages[i].Interpolate(nil, spins)
	}
	l.gain = c.improver.Cross(g, spins, l.best)
	gain, work := c.improver.Improve(g, spins, g.Len() < int(knob("CHAIN", 1e9)))
	l.gain += gain
	c.lane.Spend(work + 4*g.Size())
	if depth > 0 && c.inner.solver != nil {
		l.gain += c.runInner(g, spins)
	}
	return spins
}

// contract fills the level's stages, and returns how many replicas kept their vote.
func (c *glassCycler) contract(l *glassLevel, p spin.Population, rank [spin.Replicas]int) int {
	for i := range l.stages {
		l.stages[i].Scratch = &c.scratch
	}
	count := spin.Replicas
	for ; ; count = count * 2 / 3 {
		var voters uint16
		for _, replica := range rank[:count] {
			voters |= 1 << replica
		}
		groups := l.stages[0].Agree(l.glass, p, voters)
		if c.lane.Spend(3 * l.glass.Size()); count == 1 || float64(groups) <= knob("SHRINK", glassShrink)*float64(l.glass.Len()) {
			break
		}
	}
	l.stages[0].Contract()
	c.lane.Spend(6 * l.glass.Size())
	for l.used = 1; l.used < len(l.stages); l.used++ {
		last := &l.stages[l.used-1].Coarse
		if float64(l.stages[l.used].Reduce(last)) >= knob("RED", 0.95)*float64(last.Len()) {
			break
		}
		l.stages[l.used].Eliminate()
		c.lane.Spend(10 * last.Size())
	}
	return count
}

// runInner runs the inner solver on a coarse glass, and returns its gain.
func (c *glassCycler) runInner(g *spin.Glass, spins []int8) float64 {
	m, err := g.Model(&c.builder)
	if err != nil {
		c.log.err = err
		return 0
	}
	labels := make([]int32, len(spins))
	spin.ToLabels(labels, spins, m)
	before := m.Energy(labels)
	c.inner.improve(m, labels)
	spin.FromLabels(spins, labels)
	return before - m.Energy(labels)
}

// describe returns the levels of the last descent, given the energy at its end and before its result met the best.
func (c *glassCycler) describe(energy, below float64) []mrf.Level {
	m := c.lane.Model
	levels := []mrf.Level{{Variables: m.NumVariables(), Edges: m.Edges().Len(), Energy: energy}}
	stages := slices.Clone(c.reduction.Levels)
	for depth, l := range c.levels[:c.depth] {
		coarse := c.levels[depth+1].glass
		if coarse.Len() == 0 {
			break
		}
		for i := range l.used {
			stages = append(stages, &l.stages[i])
		}
		groups := make([]int32, levels[depth].Variables)
		for v := range groups {
			groups[v] = int32(v)
			for i := 0; i < len(stages) && groups[v] >= 0; i++ {
				groups[v] = stages[i].Group(groups[v])
			}
		}
		below += l.gain
		levels[depth].Groups, stages = groups, stages[:0]
		levels = append(levels, mrf.Level{Variables: coarse.Len(), Edges: len(coarse.To) / 2, Energy: math.Max(below, energy)})
	}
	return levels
}

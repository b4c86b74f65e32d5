package vcycle

// Agreement on the spin form. Sixteen replicas are annealed briefly, and contracted where they agree. On the coarse glass
// a whole cluster flips at once, so a mild anneal there makes them agree on more, and so on down. The results of such
// descents form a pool, which is merged in the same way.

import (
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/spin"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	// glassShrink is the share of its variables that a level may keep. The worst replicas lose their vote until it does.
	glassShrink = 0.85
	// reductions is how many times at most a contracted glass is reduced.
	reductions = 3

	firstSweeps, coarseSweeps = 40, 64
	// Anneals lengthen from cycle to cycle, and fast while replicas agree on little, as on random graphs.
	slowGrowth, fastGrowth = 1.02, 1.35

	// On a glass of this size, the first cycle is hasty.
	largeGlass               = 1 << 20
	hastySweeps, hastyShrink = 12, 0.6
)

// glassLevel leads from one glass of the hierarchy to the next.
type glassLevel struct {
	coarse spin.Glass
	stages [1 + reductions]spin.Level // a contraction, then reductions
	used   int
	voters int
	best   []int8
	gain   float64 // of the work on this level after interpolation
}

// glassCycler runs cycles on the core of a binary pairwise model.
type glassCycler struct {
	lane      *search.Coroutine
	inner     *innerSolver
	log       *journal
	reduction *spin.Reduction
	schedule  local.Schedule

	levels     []*glassLevel
	depth      int // of the last descent
	scratch    spin.Scratch
	between    [2]spin.Glass // the stages' glasses
	layout     spin.Layout
	annealer   spin.Annealer
	improver   spin.Improver
	population spin.Population
	builder    mrf.Builder

	best    []int8
	pool    spin.Population // replica 0 is the best, and the others are the latest results
	results int
	sweeps  float64
	hasty   bool // this is the first cycle on a large glass, which gives up a little for an early answer
	agreed  bool // all fresh replicas kept their vote on the finest level
}

func newGlassCycler(lane *search.Coroutine, reduction *spin.Reduction, inner *innerSolver, log *journal) *glassCycler {
	return &glassCycler{
		lane: lane, inner: inner, log: log, reduction: reduction, schedule: reduction.Core.Temperatures(),
		sweeps: firstSweeps, hasty: reduction.Core.Size() > largeGlass,
	}
}

// cycle descends from fresh replicas, and then from the pool.
func (c *glassCycler) cycle() (more bool) {
	core := c.reduction.Core
	c.takeOffer()
	c.annealFresh()
	fresh := c.descend(0, core, c.population)
	c.agreed, c.hasty = c.levels[0].voters == spin.Replicas, false
	if c.sweeps *= slowGrowth; !c.agreed {
		c.sweeps *= fastGrowth
	}
	c.sweeps = min(c.sweeps, 1<<30)
	c.addToPool(fresh)
	if energy := c.adopt(fresh); c.log.wants(energy) {
		c.log.levels = c.describe(energy)
	}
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
	if c.hasty {
		sweeps = hastySweeps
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

// adopt joins the result of a descent with the best labeling, and returns the energy that it had alone.
func (c *glassCycler) adopt(spins []int8) float64 {
	core, gain := c.reduction.Core, 0.0
	if c.best != nil {
		gain = c.improver.Cross(core, spins, c.best)
	}
	c.best = append(c.best[:0], spins...)
	labels := c.reduction.Expand(spins)
	energy := c.lane.Report(labels)
	if c.inner.solver != nil {
		c.inner.improve(c.lane.Model, labels)
		c.best = c.reduction.Restrict(labels)
	}
	c.lane.Spend(8 * core.Size())
	return energy + gain
}

// descend returns the best spins that it can make of a population, which it uses up.
func (c *glassCycler) descend(depth int, g *spin.Glass, p spin.Population) []int8 {
	if depth == len(c.levels) {
		c.levels = append(c.levels, &glassLevel{})
	}
	l, rank := c.levels[depth], g.Rank(p)
	l.best, l.used, c.depth = p.Replica(l.best, rank[0]), 0, depth
	if len(g.To) == 0 {
		l.gain = c.improver.Descend(g, l.best)
		return slices.Clone(l.best)
	}
	sweeps := max(coarseSweeps, int(c.sweeps/4))
	if c.hasty && g.Size() > largeGlass/2 {
		sweeps = hastySweeps
		if depth%2 == 0 {
			c.reportEarly(depth)
		}
	}
	c.contract(l, g, p, rank)
	for i := range l.used {
		p = spin.Restrict(&l.stages[i], p)
	}
	schedule := l.coarse.Temperatures()
	c.layout.Reset(&l.coarse, schedule.Hot)
	c.lane.Spend(10*l.coarse.Size() + 5000)
	c.annealer.Anneal(&c.layout, p, schedule, sweeps, c.lane.Rng, c.lane.Spend)

	spins := l.interpolate(c.descend(depth+1, &l.coarse, p))
	l.gain = c.improver.Descend(g, spins)
	c.lane.Spend(3 * g.Size())
	if depth > 0 && c.inner.solver != nil {
		l.gain += c.runInner(g, spins)
	}
	return spins
}

func (l *glassLevel) interpolate(spins []int8) []int8 {
	for i := l.used - 1; i >= 0; i-- {
		spins = l.stages[i].Interpolate(nil, spins)
	}
	return spins
}

// reportEarly reports the best replica of a level on the way down.
func (c *glassCycler) reportEarly(depth int) {
	spins := c.levels[depth].best
	for _, l := range slices.Backward(c.levels[:depth]) {
		spins = l.interpolate(spins)
	}
	c.lane.Report(c.reduction.Expand(spins))
}

// contract fills the level's stages and its coarse glass.
func (c *glassCycler) contract(l *glassLevel, g *spin.Glass, p spin.Population, rank [spin.Replicas]int) {
	for i := range l.stages {
		l.stages[i].Scratch = &c.scratch
	}
	shrink := glassShrink
	if c.hasty {
		shrink = hastyShrink
	}
	for l.voters = spin.Replicas; ; l.voters = l.voters * 2 / 3 {
		var voters uint16
		for _, replica := range rank[:l.voters] {
			voters |= 1 << replica
		}
		groups := l.stages[0].Agree(g, p, voters)
		if c.lane.Spend(3 * g.Size()); l.voters == 1 || float64(groups) <= shrink*float64(g.Len()) {
			break
		}
	}
	last, next := &c.between[0], &c.between[1]
	l.stages[0].Contract(last)
	c.lane.Spend(6 * g.Size())
	for l.used = 1; l.used < len(l.stages); l.used++ {
		if float64(l.stages[l.used].Reduce(last)) >= leastShrink*float64(last.Len()) {
			break
		}
		l.stages[l.used].Eliminate(next)
		c.lane.Spend(10 * last.Size())
		last, next = next, last
	}
	l.coarse.Copy(last)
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

// describe returns the levels of the last descent, given the energy at its end.
func (c *glassCycler) describe(energy float64) []mrf.Level {
	m := c.lane.Model
	levels := []mrf.Level{{Variables: m.NumVariables(), Edges: m.Edges().Len(), Energy: energy}}
	stages := slices.Clone(c.reduction.Levels)
	for depth, l := range c.levels[:c.depth] {
		coarse := &l.coarse
		if coarse.Len() == 0 {
			break
		}
		for i := range l.used {
			stages = append(stages, &l.stages[i])
		}
		groups := stages[0].Groups()
		for _, stage := range stages[1:] {
			next := stage.Groups()
			for v, group := range groups {
				if group >= 0 {
					groups[v] = next[group]
				}
			}
		}
		energy += l.gain
		levels[depth].Groups, stages = groups, stages[:0]
		levels = append(levels, mrf.Level{Variables: coarse.Len(), Edges: len(coarse.To) / 2, Energy: energy})
	}
	return levels
}

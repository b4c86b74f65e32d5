package vcycle

// Algorithm 2 of the paper, for any model. A level may hold several labelings, which is what agreement groups by.

import (
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/contract"
	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	// leastShrink ends the descent at a level that keeps more than this share of its variables.
	leastShrink = 0.95
	// From this size on, a level does not keep its memory for the next cycle.
	largeLevel = 1 << 18
	// family is how many labelings agreement starts from, and how many results the pool keeps beside the best.
	family      = 6
	relaxSweeps = 12
	relaxHeat   = 0.6
)

// cycler runs cycles on the model itself.
type cycler struct {
	lane    *search.Coroutine
	inner   *innerSolver
	log     *journal
	options Solver
	state   local.State
	coarse  local.Problem

	levels []*level
	trail  []mrf.Level // of the last descent

	own    grouping // Entropy or Bonds
	best   []int32
	pool   [][]int32
	sweeps float64
	starts int
	// After a cycle that gains nothing, the next starts from no labeling, unless the solve is to refine a given one.
	stuck, refines bool
}

func newCycler(options Solver, lane *search.Coroutine, inner *innerSolver, log *journal) *cycler {
	c := &cycler{lane: lane, inner: inner, log: log, options: options, refines: lane.Best() != nil, sweeps: relaxSweeps}
	if c.own = (bonds{}); options.Grouping == Entropy {
		c.own = entropy{bins: options.Bins, threads: inner.threads}
	}
	c.levels, c.state.Cached = []*level{{model: lane.Model, problem: local.SharedProblem(lane.Setup)}}, inner.solver == nil || options.Grouping == Agreement
	lane.Spend(10 * c.levels[0].size())
	if options.Grouping != "" && lane.Best() == nil {
		c.settle(lane.Model.CheapestLabels())
	}
	return c
}

// cycle makes a fresh labeling and merges it with the earlier ones, or else takes the best through a named grouping.
func (c *cycler) cycle() (more bool) {
	if c.lane.TakeOffer() {
		c.addToPool(c.best)
		c.best, c.stuck = slices.Clone(c.lane.Best()), false
	}
	switch {
	case c.options.Grouping == Agreement:
		c.explore(agreement{}, c.annealFresh()...)
		c.mergePool()
	case c.options.Grouping == "":
		c.explore(c.own, c.nextStart()...)
		c.mergePool()
	case c.best == nil:
		c.explore(c.own)
	case c.stuck && !c.refines:
		c.stuck = false
		c.explore(c.own)
	default:
		before := c.lane.Energy()
		c.explore(c.own, c.best)
		c.stuck = c.lane.Energy() >= before
	}
	return true
}

// nextStart returns what the next cycle over cuts starts from, if anything. A cycle from nothing answers soonest, but
// smooths too much. So every other cycle starts on the finest level, and so does a single one.
func (c *cycler) nextStart() [][]int32 {
	c.starts++
	switch {
	case c.starts == 1 && c.best != nil:
		return [][]int32{c.best}
	case c.starts == 2 || c.options.Cycles == 1:
		return [][]int32{c.lane.Model.CheapestLabels()}
	case c.starts%2 == 0:
		return [][]int32{c.levels[0].problem.RandomLabels(c.lane.Rng)}
	}
	return nil
}

// explore runs a cycle whose result joins the pool, and whose levels may be shown.
func (c *cycler) explore(g grouping, parents ...[]int32) {
	c.addToPool(c.run(g, parents...))
	if c.log.wants(c.trail[0].Energy) {
		c.log.levels = slices.Clone(c.trail)
	}
}

func (c *cycler) mergePool() {
	if len(c.pool) > 1 || !slices.Equal(c.pool[0], c.best) {
		c.run(agreement{}, append([][]int32{c.best}, c.pool...)...)
	}
}

func (c *cycler) addToPool(labels []int32) {
	if labels != nil {
		c.pool = append(c.pool[max(len(c.pool)+1-family, 0):], labels)
	}
}

func (c *cycler) annealFresh() [][]int32 {
	problem := c.levels[0].problem
	c.settle(c.lane.Best())
	schedule := c.state.Temperatures()
	schedule.Hot *= [...]float64{1, 1, 2, 0.5}[c.lane.Rng.IntN(4)]
	fresh := make([][]int32, family)
	for i := range fresh {
		c.state.Reset(problem, problem.RandomLabels(c.lane.Rng))
		c.state.Anneal(schedule, int(c.sweeps), c.lane.Rng, c.lane.Spend)
		c.descendState()
		fresh[i] = slices.Clone(c.state.Labels())
		c.lane.Report(fresh[i])
	}
	c.sweeps = min(c.sweeps*1.1, 1<<30)
	return fresh
}

// settle leaves the state at a local minimum of the finest level, which is an early answer.
func (c *cycler) settle(start []int32) {
	c.state.Reset(c.levels[0].problem, start)
	work := c.state.Descend(c.lane.Context())
	c.lane.Report(c.state.Labels())
	c.lane.Spend(work)
}

func (c *cycler) descendState() { c.lane.Spend(c.state.Descend(c.lane.Context())) }

// run runs one V-cycle from copies of these labelings, keeps its result if that is the best, and returns it.
func (c *cycler) run(g grouping, parents ...[]int32) []int32 {
	top := c.levels[0]
	top.parents = top.parents[:0]
	for _, labels := range parents {
		top.parents = append(top.parents, parent{labels: slices.Clone(labels)})
	}
	labels := c.descend(g, 0)
	c.lane.Report(labels)
	if c.best == nil || c.trail[0].Energy <= top.model.Energy(c.best) {
		c.best = labels
	}
	return labels
}

// descend returns a labeling of a level that is no worse than its parents.
func (c *cycler) descend(g grouping, depth int) []int32 {
	l := c.levels[depth]
	c.trail = append(c.trail[:depth], mrf.Level{Variables: l.model.NumVariables(), Edges: l.model.Edges().Len()})
	if labels, ok := enumerate(l.model); ok && depth > 0 {
		c.trail[depth].Energy = l.model.Energy(labels)
		return labels
	}
	c.improveParents(l, depth)
	labels := l.current()
	if next := c.coarsen(g, depth); next != nil {
		labels = make([]int32, l.model.NumVariables())
		l.rule.Interpolate(c.descend(g, depth+1), labels)
		if c.trail[depth].Groups = slices.Clone(l.rule.Groups()); l.size() > largeLevel {
			l.rule, c.coarse, c.levels = contract.Contraction{}, local.Problem{}, slices.Delete(c.levels, depth+1, len(c.levels))
		}
		// Sums are rounded differently on each level.
		if len(l.parents) > 0 && l.model.Energy(labels) > l.parents[0].energy {
			labels = l.current()
		}
	} else if labels == nil {
		labels = l.model.CheapestLabels()
	}
	if depth == 0 {
		c.lane.Report(labels)
		c.lane.Spend(4 * l.size())
	}
	// Cuts have nothing to add to a labeling that they have just left.
	if c.options.Grouping != "" || len(l.parents) != 1 || !slices.Equal(labels, l.current()) {
		c.improve(l, labels)
	}
	c.trail[depth].Energy = l.model.Energy(labels)
	return labels
}

// improveParents sorts the parents and improves them. The best takes what it can from each of the others.
func (c *cycler) improveParents(l *level, depth int) {
	for i := range l.parents {
		p := &l.parents[i]
		if depth > 0 && len(l.parents) > 1 && c.state.Cached {
			c.relax(l, p.labels)
		}
		p.energy = l.model.Energy(p.labels)
	}
	slices.SortStableFunc(l.parents, byEnergy)
	l.parents = slices.CompactFunc(l.parents, func(a, b parent) bool { return slices.Equal(a.labels, b.labels) })
	if len(l.parents) == 0 {
		return
	}
	best := &l.parents[0]
	if len(l.parents) > 1 {
		c.state.Reset(l.problem, best.labels)
		for _, other := range l.parents[1:] {
			c.state.Cross(other.labels)
			c.lane.Spend(5 * l.size())
		}
		c.keepIfBetter(l, best.labels)
	} else {
		c.improve(l, best.labels)
	}
	best.energy = l.model.Energy(best.labels)
}

// coarsen prepares the next level, or returns nil if there is none worth having.
func (c *cycler) coarsen(g grouping, depth int) *level {
	l := c.levels[depth]
	if l.model.NumVariables() <= 2 || c.log.err != nil {
		return nil
	}
	l.rule.Spend = c.lane.Spend
	g.group(l, c.lane.Rng, c.lane.Spend)
	if n := l.rule.NumVariables(); n == 0 || float64(n) > leastShrink*float64(l.model.NumVariables()) {
		return nil
	}
	coarse, err := l.rule.Build()
	if err != nil {
		return nil
	}
	if depth+1 == len(c.levels) {
		c.levels = append(c.levels, &level{problem: &c.coarse})
	}
	next := c.levels[depth+1]
	next.model, next.parents = coarse, next.parents[:0]
	for _, p := range l.parents {
		next.parents = append(next.parents, parent{labels: l.restrict(p.labels, coarse)})
	}
	c.lane.Spend(15*l.size() + 3000)
	if l.size() > largeLevel {
		l.rule.Trim()
	}
	c.prepare(next)
	return next
}

// prepare makes a level's problem its own.
func (c *cycler) prepare(l *level) {
	if l.problem.Model() != l.model {
		l.problem.Reset(l.model)
		c.lane.Spend(10*l.size() + int64(l.model.Bytes()/4))
	}
}

func (c *cycler) improve(l *level, labels []int32) {
	if c.inner.solver != nil {
		c.inner.improve(l.model, labels)
	} else {
		c.relax(l, labels)
	}
}

// relax reheats the labels mildly, and keeps the regions that gain.
func (c *cycler) relax(l *level, labels []int32) {
	c.prepare(l)
	c.state.Reset(l.problem, labels)
	c.descendState()
	c.keepIfBetter(l, labels)
	schedule := c.state.Temperatures()
	schedule.Hot *= relaxHeat
	c.state.Anneal(schedule, relaxSweeps, c.lane.Rng, c.lane.Spend)
	c.descendState()
	c.state.Cross(labels)
	c.keepIfBetter(l, labels)
	c.lane.Spend(20 * l.size())
}

// keepIfBetter copies the state's labels unless the model, which the state only approximates, finds them worse.
func (c *cycler) keepIfBetter(l *level, labels []int32) {
	if l.model.Energy(c.state.Labels()) <= l.model.Energy(labels) {
		copy(labels, c.state.Labels())
	}
}

package vcycle

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/contract"
	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// The hierarchy for any model: each level is a model of its own. It may hold several labelings, which is what
// agreement groups by.

const (
	// From this size on, a level does not keep its memory for the next cycle.
	largeLevel = 1 << 18
	// populationSize is how many labelings agreement starts from, and how many results the pool keeps beside the best.
	populationSize = 6
	// With no inner solver, a level is annealed for so many sweeps, from this share of its melting temperature.
	relaxSweeps, relaxHeat = 12, 0.6
	// sweepGrowth lengthens the anneals of the fresh labelings from cycle to cycle.
	sweepGrowth = 1.1
)

// models is a hierarchy.
type models struct {
	*driver
	state  local.State
	coarse local.Problem

	levels   []*level
	grouping grouping    // of the descent in hand
	trail    []mrf.Level // of the same; it outlasts large levels

	best   []int32
	pool   [][]int32
	sweeps float64
	starts int
	// After a cycle that gains nothing, the next starts from no labeling, unless the solve is to refine a given one.
	stuck, refines bool
	before         float64 // the best energy before the descent in hand, or +Inf if that starts from no labeling
}

func newModels(d *driver) *models {
	h := &models{driver: d, refines: d.Best() != nil, sweeps: relaxSweeps}
	h.levels = []*level{{model: d.Model, problem: local.SharedProblem(d.Setup)}}
	h.state.Cached = d.options.Inner == nil || d.options.Grouping == Agreement
	d.Spend(10 * h.levels[0].size())
	if d.options.Grouping != "" && d.Best() == nil {
		h.settle(d.Model.CheapestLabels())
	}
	return h
}

func (h *models) takeOffer(labels []int32) {
	h.addToPool(h.best)
	h.best, h.stuck = slices.Clone(labels), false
}

func (h *models) startFresh() {
	switch h.options.Grouping {
	case Agreement:
		h.startFrom(agreement{}, h.annealFresh())
	case Entropy:
		h.startFrom(entropy{bins: h.options.Bins, threads: h.Threads}, h.bestUnlessStuck())
	case Bonds:
		h.startFrom(bonds{}, h.bestUnlessStuck())
	default:
		h.startFrom(bonds{}, h.nextStart())
	}
}

// startFromPool merges by agreement, unless another grouping was named.
func (h *models) startFromPool() bool {
	isNamed := h.options.Grouping == Entropy || h.options.Grouping == Bonds
	holdsOnlyBest := len(h.pool) == 1 && slices.Equal(h.pool[0], h.best)
	if isNamed || holdsOnlyBest {
		return false
	}
	h.startFrom(agreement{}, append([][]int32{h.best}, h.pool...))
	return true
}

func (h *models) startFrom(g grouping, parents [][]int32) {
	top := h.levels[0]
	h.grouping, top.parents = g, top.parents[:0]
	for _, labels := range parents {
		top.parents = append(top.parents, parent{labels: slices.Clone(labels)})
	}
}

// bestUnlessStuck returns what the next cycle of a named grouping starts from, if anything.
func (h *models) bestUnlessStuck() [][]int32 {
	restarts := h.stuck && !h.refines
	if h.best == nil || restarts {
		h.before = math.Inf(1)
		return nil
	}
	h.before = h.Energy()
	return [][]int32{h.best}
}

// nextStart returns what the next cycle over cuts starts from, if anything. A cycle from nothing answers soonest, but
// smooths too much. So every other cycle starts on the finest level, and so does a single one.
func (h *models) nextStart() [][]int32 {
	h.starts++
	switch {
	case h.starts == 1 && h.best != nil:
		return [][]int32{h.best}
	case h.starts == 2 || h.options.Cycles == 1:
		return [][]int32{h.Model.CheapestLabels()}
	case h.starts%2 == 0:
		return [][]int32{h.levels[0].problem.RandomLabels(h.Rng)}
	}
	return nil
}

func (h *models) addToPool(labels []int32) {
	if labels != nil {
		h.pool = append(h.pool[max(len(h.pool)+1-populationSize, 0):], labels)
	}
}

func (h *models) annealFresh() [][]int32 {
	problem := h.levels[0].problem
	h.settle(h.Best())
	schedule := h.state.Temperatures()
	schedule.Hot *= [...]float64{1, 1, 2, 0.5}[h.Rng.IntN(4)]
	fresh := make([][]int32, populationSize)
	for i := range fresh {
		h.state.Reset(problem, problem.RandomLabels(h.Rng))
		h.state.Anneal(schedule, int(h.sweeps), h.Rng, h.Spend)
		h.state.Settle(h.Coroutine)
		fresh[i] = slices.Clone(h.state.Labels())
		h.Report(fresh[i])
	}
	h.sweeps = min(h.sweeps*sweepGrowth, 1<<30)
	return fresh
}

// settle leaves the state at a local minimum of the finest level, which is an early answer.
func (h *models) settle(start []int32) {
	h.state.Reset(h.levels[0].problem, start)
	h.state.Settle(h.Coroutine)
	h.Report(h.state.Labels())
}

func (h *models) keep(isFresh bool) float64 {
	labels := h.levels[0].result
	energy := h.Report(labels)
	if h.best == nil || energy <= h.Model.Energy(h.best) {
		h.best = labels
	}
	if isFresh {
		h.addToPool(labels)
		h.stuck = h.Energy() >= h.before
	}
	return energy
}

func (h *models) describe(int, float64) []mrf.Level { return slices.Clone(h.trail) }

func (h *models) coarsen(depth int) bool {
	l := h.levels[depth]
	h.trail = append(h.trail[:depth], levelOf(l.model))
	if depth > 0 && isTiny(l.model) {
		return false
	}
	h.improveParents(l, depth)
	if len(l.parents) > 0 {
		h.reportGain(depth, l.parents[0])
	}
	if l.model.NumVariables() <= 2 || h.err != nil {
		return false
	}
	l.rule.Spend = h.Spend
	h.grouping.group(l, h.Rng, h.Spend)
	if n := l.rule.NumVariables(); n == 0 || float64(n) > leastShrink*float64(l.model.NumVariables()) {
		return false
	}
	coarse, err := l.rule.Build()
	if err != nil {
		return false // its sums overflow, so this level is the coarsest
	}
	if depth+1 == len(h.levels) {
		h.levels = append(h.levels, &level{problem: &h.coarse})
	}
	next := h.levels[depth+1]
	next.model, next.parents = coarse, next.parents[:0]
	for _, p := range l.parents {
		next.parents = append(next.parents, parent{labels: l.restrict(p.labels, coarse)})
	}
	h.Spend(15*l.size() + 3000)
	if l.size() > largeLevel {
		l.rule.Trim()
	}
	h.prepare(next)
	return true
}

func (h *models) refine(depth int, isCoarsest bool) {
	l := h.levels[depth]
	if depth > 0 && isTiny(l.model) {
		l.result = enumerate(l.model)
		h.trail[depth].Energy = l.model.Energy(l.result)
		return
	}
	switch {
	case !isCoarsest:
		l.result = h.interpolate(depth)
	case len(l.parents) > 0:
		l.result = l.current()
	default:
		l.result = l.model.CheapestLabels()
	}
	if depth == 0 {
		h.Report(l.result)
	}
	// Cuts have nothing to add to a labeling that they have just left.
	isSettled := h.options.Grouping == "" && len(l.parents) == 1 && slices.Equal(l.result, l.current())
	if !isSettled {
		h.improve(l, l.result)
	}
	h.trail[depth].Energy = l.model.Energy(l.result)
	h.Spend(2 * search.ScoreWork(l.model))
	h.reportGain(depth, parent{l.result, h.trail[depth].Energy})
}

// reportGain reports a labeling of any level at once, if it is the best so far. Most of a descent's gain comes on the coarse
// levels, long before it ends, and a portfolio passes over a search that shows nothing.
func (h *models) reportGain(depth int, found parent) {
	if found.energy >= h.Energy() {
		return
	}
	labels := found.labels
	for _, finer := range slices.Backward(h.levels[:depth]) {
		coarse := labels
		labels = make([]int32, finer.model.NumVariables())
		finer.rule.Interpolate(coarse, labels)
	}
	h.Report(labels)
}

// interpolate returns the labeling of a level that the next level's result stands for, and is done with that level.
func (h *models) interpolate(depth int) []int32 {
	l := h.levels[depth]
	labels := make([]int32, l.model.NumVariables())
	l.rule.Interpolate(h.levels[depth+1].result, labels)
	h.trail[depth].Groups = slices.Clone(l.rule.Groups())
	if l.size() > largeLevel {
		l.rule, h.coarse, h.levels = contract.Contraction{}, local.Problem{}, slices.Delete(h.levels, depth+1, len(h.levels))
	}
	// Sums are rounded differently on each level.
	if len(l.parents) > 0 && l.model.Energy(labels) > l.parents[0].energy {
		return l.current()
	}
	return labels
}

// improveParents sorts the parents and improves them. The best takes what it can from each of the others.
func (h *models) improveParents(l *level, depth int) {
	for i := range l.parents {
		p := &l.parents[i]
		if depth > 0 && len(l.parents) > 1 && h.state.Cached {
			h.relax(l, p.labels)
		}
		p.energy = l.model.Energy(p.labels)
		h.Spend(search.ScoreWork(l.model))
	}
	slices.SortStableFunc(l.parents, byEnergy)
	l.parents = slices.CompactFunc(l.parents, func(a, b parent) bool { return slices.Equal(a.labels, b.labels) })
	if len(l.parents) == 0 {
		return
	}
	best := &l.parents[0]
	if len(l.parents) > 1 {
		h.state.Reset(l.problem, best.labels)
		for _, other := range l.parents[1:] {
			h.state.Cross(other.labels)
			h.Spend(h.state.TakeWork() + int64(len(other.labels)))
		}
		h.keepIfBetter(l, best.labels)
	} else {
		h.improve(l, best.labels)
	}
	best.energy = l.model.Energy(best.labels)
}

// prepare makes a level's problem its own.
func (h *models) prepare(l *level) {
	if l.problem.Model() != l.model {
		l.problem.Reset(l.model)
		h.Spend(10*l.size() + int64(l.model.Bytes()/4))
	}
}

func (h *models) improve(l *level, labels []int32) {
	if h.options.Inner != nil {
		h.runInner(l.model, labels)
	} else {
		h.relax(l, labels)
	}
}

// relax reheats the labels mildly, and keeps the regions that gain.
func (h *models) relax(l *level, labels []int32) {
	h.prepare(l)
	h.state.Reset(l.problem, labels)
	h.state.Settle(h.Coroutine)
	h.keepIfBetter(l, labels)
	schedule := h.state.Temperatures()
	schedule.Hot *= relaxHeat
	h.state.Anneal(schedule, relaxSweeps, h.Rng, h.Spend)
	h.state.Settle(h.Coroutine)
	h.state.Cross(labels)
	h.keepIfBetter(l, labels)
}

// keepIfBetter copies the state's labels unless the model, which the state only approximates, finds them worse.
func (h *models) keepIfBetter(l *level, labels []int32) {
	if l.model.Energy(h.state.Labels()) <= l.model.Energy(labels) {
		copy(labels, h.state.Labels())
	}
	h.Spend(h.state.TakeWork() + 2*search.ScoreWork(l.model))
}

package alternatives

// The best labelings of a core that is too wide to eliminate (Lawler, "A procedure for computing the K best solutions to
// discrete optimization problems"). A cell is a set of labelings whose best is known. It splits on one variable: one part
// keeps that variable's label, and a solver finds the best of the other. Bounds on the labels choose the variable, and
// close most cells unsolved (Yanover and Weiss, "Finding the M most probable configurations using loopy belief propagation").
//
// Invariant: every labeling that could change the list is in a waiting cell and no lower than its floor, or else in a
// part whose best is not proved, and no lower than the bound of that part's solve. Such parts are split too, to fill the list.
// Cost: one solve for each solution where the bounds are exact, and one for each variable and solution at worst.

import (
	"math"
	"slices"
	"sort"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// mostFailures is how many parts may be left unproved before a round with a full list gives up, since a proof is then out
// of its reach.
const mostFailures = 8

type cell struct {
	allowed []bool
	best    []int32
	energy  float64
	floor   float64   // of its labelings other than the best
	bounds  []float64 // for each literal; nil when they are due to be found
}

type partition struct {
	*query
	core     *region
	first    []int
	waiting  []*cell // by floor, the lowest last
	unsolved float64 // the least bound of a part that no solve has proved
	failures int     // how many such parts could change the list
	splits   int
}

// wantsPartition is true also where no proof can come of it. Under constraints no small change may be feasible, and then
// only solves fill the list. A finder's spare time goes to improving it.
func (q *query) wantsPartition() bool {
	switch {
	case !q.list.isFull():
		return true
	case q.isOptimal():
		return q.round > quickRound
	}
	return q.round == fullRound && q.wasShort || q.round > fullRound && q.Prover == nil
}

// partition reports whether it has proved the list.
func (q *query) partition(core *region) bool {
	p := partition{query: q, core: core, first: firstLiterals(core.Model), unsolved: math.Inf(1)}
	q.wasShort = q.wasShort || !q.list.isFull()
	if !q.isOptimal() {
		p.unsolved = q.claim
	}
	everything := slices.Repeat([]bool{true}, p.first[core.NumVariables()])
	p.wait(&cell{allowed: everything, best: core.project(q.labels), energy: q.energy, floor: q.energy})
	for end := q.work + q.effort.allowance; len(p.waiting) > 0; {
		c := p.waiting[len(p.waiting)-1]
		p.waiting = p.waiting[:len(p.waiting)-1]
		if c.floor >= p.limit() {
			break
		}
		if q.work > end || q.list.isFull() && p.onlyFills() {
			q.cutShort = true
			return false
		}
		advance := p.split
		if c.bounds == nil {
			advance = p.bound
		}
		if !advance(c) {
			return false
		}
	}
	return p.unsolved >= p.limit()
}

// onlyFills reports whether the round should end the partition once the list is full.
func (p *partition) onlyFills() bool {
	if p.round == fullRound && !p.isOptimal() {
		return p.splits >= p.Solutions-1 // a full solve for each place, in place of the quick ones
	}
	return p.round == quickRound || p.failures > mostFailures
}

func (p *partition) limit() float64 { return p.below(p.list.limit()) }

func (p *partition) wait(c *cell) {
	if c.floor < p.limit() {
		at := sort.Search(len(p.waiting), func(i int) bool { return p.waiting[i].floor < c.floor })
		p.waiting = slices.Insert(p.waiting, at, c)
	}
}

// bound finds the bounds of a cell's labels. It reports whether the partition can go on.
func (p *partition) bound(c *cell) bool {
	r := restrict(p.core.Model, c.allowed)
	if r == nil {
		return false
	}
	// A cell is one of many, so it gets no more than the whole model did at first.
	full := p.effort
	p.effort.eliminated, p.effort.sweeps = min(full.eliminated, effortOf(quickRound, r.Model).eliminated), full.sweeps/2
	values := p.findBounds(r.Model, r.project(c.best), c.energy).values
	p.effort = full
	p.work += workPerNumber * int64(sizeOf(p.core.Model))
	if values == nil {
		values = slices.Repeat([]float64{c.floor}, mrf.SizeOf(r.Model).Labels)
	}
	c.bounds = r.liftLiterals(values, c.energy)
	p.narrow(c)
	p.wait(c)
	return p.continues()
}

// narrow drops the labels of a cell that cannot change the list, and raises its floor. It returns the variable whose change
// has the lowest bound.
func (p *partition) narrow(c *cell) (weakest int) {
	limit, least := p.limit(), math.Inf(1)
	for v, own := range c.best {
		for literal := p.first[v]; literal < p.first[v+1]; literal++ {
			if literal == p.first[v]+int(own) {
				continue
			}
			c.allowed[literal] = c.allowed[literal] && c.bounds[literal] < limit
			if c.allowed[literal] && c.bounds[literal] < least {
				weakest, least = v, c.bounds[literal]
			}
		}
	}
	c.floor = max(c.floor, least)
	return weakest
}

// split solves the part of a cell that changes its weakest variable. It reports whether the partition can go on.
func (p *partition) split(c *cell) bool {
	v := p.narrow(c)
	if c.floor >= p.limit() {
		return true
	}
	own, part := p.first[v]+int(c.best[v]), &cell{allowed: slices.Clone(c.allowed)}
	clear(c.allowed[p.first[v]:p.first[v+1]])
	c.allowed[own], part.allowed[own] = true, false
	r := restrict(p.core.Model, part.allowed)
	if r == nil {
		return false
	}
	result := p.solve(r.Model, r.project(c.best), nil)
	if result == nil {
		return false
	}
	p.splits++
	part.best = r.lift(result.Labels)
	part.energy = p.offer(p.core.lift(part.best))
	part.floor = part.energy
	p.wait(part)
	if result.Status != mrf.Optimal && result.Bound < p.limit() {
		p.unsolved = min(p.unsolved, max(result.Bound, c.floor))
		p.failures++
	}
	p.narrow(c)
	if part.energy < p.limit() {
		c.bounds = nil // the labeling that has left held down the bounds of all its labels
	}
	p.wait(c)
	return true
}

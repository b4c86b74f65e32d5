package linear

// The proof for a separable system. The relaxation gives a bound, and a price for each literal. Only the few literals whose
// prices fit under a ceiling can be in a labeling below it, so the tree is searched over those: the core. The ceiling starts
// just above the bound and rises. Each search that ends raises the bound to it, and the first labeling found is near the best.

import (
	"math"

	"github.com/quench-mrf/quench/solvers/internal/search"
)

// roundedUp returns the least energy that a labeling can have from a bound on.
func (p *program) roundedUp(bound float64) float64 {
	if p.grain == 0 {
		return bound
	}
	some := p.constant
	for v := range p.variables() {
		some += p.costs[p.first[v]]
	}
	const rounding = 1e-3 // of a grain
	steps := math.Ceil((bound-some)/p.grain - rounding)
	if p.grain == math.Floor(p.grain) && some == math.Floor(some) {
		return some + steps*p.grain
	}
	return max(bound, some+(steps-rounding)*p.grain)
}

// searchAll reports whether it has searched all of a program, which may be nil, before stop said so.
func searchAll(p *program, g *goal, stop func() bool) bool {
	if p == nil {
		return true
	}
	g.spend(10 * p.size())
	return p.Len() == 1 && solveKnapsack(p, g) || newTree(p, g).search(stop)
}

// Prove is the search that proves a labeling of a separable system optimal, or that there is none.
func Prove(setup search.Setup) search.Search {
	return search.New(setup, search.Finite, func(c *search.Coroutine) {
		if r := rootFor(c); r != nil && r.advance(math.MaxInt64) {
			r.deepen()
		}
		c.Bound(c.Energy())
	})
}

// deepen returns when nothing beats the best labeling.
func (r *root) deepen() {
	const firstGap, slowGrowth, fastGrowth, cheap = 1e-3, 1.5, 4, 3
	excess, spent := r.excess(), int64(0)
	for gap := max(firstGap*r.scale, r.roundedUp(r.bound)-r.bound+r.program.grain/2); ; {
		r.ceiling = r.bound + gap
		isLast, before := r.ceiling >= r.toBeat() || r.ceiling >= r.dearest(), r.spent
		if isLast {
			r.ceiling = math.Inf(1)
		}
		r.spend(4 * r.size())
		searchAll(r.restricted(r.within(excess, r.limit())), r.goal, func() bool { return false })
		if isLast || r.ceiling >= r.toBeat() {
			return
		}
		r.c.Bound(r.roundedUp(r.ceiling))
		// The work grows fast with the gap, and all but the last search's is lost. So each should take a few times the one before.
		growth := slowGrowth
		if r.spent-before < cheap*spent || spent == 0 {
			growth = fastGrowth / slowGrowth
		}
		gap, spent = max(gap*growth, gap+r.program.grain), r.spent-before
	}
}

// dearest returns an energy that no labeling exceeds.
func (p *program) dearest() float64 {
	total := p.constant
	for v := range p.variables() {
		most := p.costs[p.first[v]]
		for _, cost := range p.costs[p.first[v]:p.first[v+1]] {
			most = max(most, cost)
		}
		total += most
	}
	return total
}

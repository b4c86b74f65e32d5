package linear

// The relaxation of the whole program, which Prove and Improve start from. It is solved once for both. Where that takes long,
// they part: Prove goes on with it, and Improve makes do with the prices of the smoothed dual.

import (
	"math"

	"github.com/quench-mrf/quench/solvers/internal/search"
)

// rootPatience is the work after which Improve waits no longer.
const rootPatience = 1e8

// root is a program with its relaxation.
type root struct {
	*tree
	bound    float64
	isSolved bool
}

// sharedRoot is where SolveRoot leaves its result, before any search that reads it has begun.
type sharedRoot struct{ *root }

func sharedRootOf(setup search.Setup) *sharedRoot {
	return search.Shared(setup, func() *sharedRoot { return &sharedRoot{} })
}

// SolveRoot is the search that solves the relaxation for a Prove and an Improve that wait for its end.
func SolveRoot(setup search.Setup) search.Search {
	return search.New(setup, search.Finite, func(c *search.Coroutine) {
		r := newRoot(c)
		if r == nil {
			c.Bound(c.Energy())
		}
		sharedRootOf(setup).root = r
	})
}

// rootFor returns a copy of the root that SolveRoot left, or else a new one.
func rootFor(c *search.Coroutine) *root {
	shared := sharedRootOf(c.Setup).root
	if shared == nil {
		return newRoot(c)
	}
	g := &goal{c: c, ceiling: math.Inf(1), grain: shared.program.grain}
	r := &root{tree: newTree(shared.program, g), bound: shared.bound, isSolved: shared.isSolved}
	r.restore(&shared.basis)
	copy(r.prices, shared.prices)
	r.findWeights()
	c.Bound(r.roundedUp(r.bound))
	return r
}

// newRoot returns nil where nothing beats the best labeling.
func newRoot(c *search.Coroutine) *root {
	s, g := Shared(c.Setup), &goal{c: c, ceiling: math.Inf(1)}
	g.spend(20 * int64(s.Size()))
	p := newProgram(s)
	if p == nil {
		return nil
	}
	g.grain = p.grain
	r := &root{tree: newTree(p, g)}
	if !r.propagate() || !r.advance(rootPatience) {
		return nil
	}
	return r
}

// advance works on the relaxation until it is solved, or the goal has spent so much. It reports whether anything may beat the
// best labeling.
func (r *root) advance(until int64) bool {
	const steps, stepsPerRow = 100, 50
	for taken := 0; !r.isSolved && taken <= stepsPerRow*min(r.Len(), mostTight); taken += steps {
		result := r.solve(steps, math.Inf(1))
		if result == infeasible {
			return false
		}
		r.bound, r.isSolved = r.simplex.bound(r.prices), result == solved
		r.c.Bound(r.roundedUp(r.bound))
		if r.spent > until || len(r.tight) == mostTight {
			break
		}
	}
	return r.bound <= r.toBeat()
}

// relaxed returns the weight of each literal in the relaxation. If that is not solved, it takes the smoothed dual's, and
// also its prices and its bound.
func (r *root) relaxed() []float64 {
	weights := make([]float64, len(r.costs))
	if !r.isSolved {
		const coldest, sweeps, negligible = 1.0 / 200, 12, 0.02
		p := newPricer(r.system, firstHeat*r.scale)
		r.bound = p.coolTo(coldest*r.scale, sweeps, r.spend)
		r.c.Bound(r.roundedUp(r.bound))
		for literal, own := range r.origin {
			r.prices[literal] = p.excess[own]
			if weight := p.odds[own] / p.totals[r.system.owner[own]]; weight > 1-negligible {
				weights[literal] = 1
			} else if weight > negligible {
				weights[literal] = weight
			}
		}
		return weights
	}
	for _, key := range r.key {
		weights[key] = 1
	}
	for i, extra := range r.extras {
		weights[extra] = r.weights[i]
		weights[r.key[r.owner[extra]]] -= r.weights[i]
	}
	return weights
}

// excess returns how much more a literal's price is than the least of its variable, for each that is not ruled out.
func (r *root) excess() []float64 {
	excess := make([]float64, len(r.costs))
	for v := range r.variables() {
		least := math.Inf(1)
		for literal := r.first[v]; literal < r.first[v+1]; literal++ {
			excess[literal] = math.Inf(1)
			if r.allowed[literal] {
				excess[literal], least = r.prices[literal], min(least, r.prices[literal])
			}
		}
		for literal := r.first[v]; literal < r.first[v+1]; literal++ {
			excess[literal] -= least
		}
	}
	return excess
}

// within returns which literals a labeling can have if it costs no more than a limit.
func (r *root) within(excess []float64, limit float64) []bool {
	allowed := make([]bool, len(excess))
	for literal, extra := range excess {
		allowed[literal] = r.bound+extra <= limit
	}
	return allowed
}

package vcycle

// Algorithm 2 of the paper. The driver knows the order of the work, and a hierarchy knows how to do it on one layout of
// the model: as models of its own (models.go), or as spin glasses (glasses.go).

import (
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// leastShrink ends the descent at a level that keeps more than this share of its variables.
const leastShrink = 0.95

// hierarchy is the levels of one search, from the finest at depth 0, with the best labeling and a pool of earlier results.
// A descent starts from one or more labelings, its parents, and ends no worse than any of them.
type hierarchy interface {
	// takeOffer makes a labeling that was found elsewhere the best one.
	takeOffer(labels []int32)
	// startFresh gives the finest level the parents of a new descent.
	startFresh()
	// startFromPool gives it the best labeling and the pool, unless there is nothing to merge.
	startFromPool() bool
	// coarsen improves a level's parents, and reports whether it has made a next level of them.
	coarsen(depth int) bool
	// refine finds a level's result: it interpolates that of the next level, unless there is none, and improves it.
	refine(depth int, isCoarsest bool)
	// keep takes the finest level's result, and returns its energy. That of a fresh descent joins the pool.
	keep(isFresh bool) float64
	// describe returns the levels of the last descent, given its depth and its energy.
	describe(coarsest int, energy float64) []mrf.Level
}

// driver is one search. It keeps what the search has to tell besides its labelings.
type driver struct {
	*search.Coroutine
	options Solver

	shown []mrf.Level // the levels of its best fresh descent
	note  string
	err   error
}

// run makes cycles until their limit, if there is one. A cycle is a fresh descent, and one that merges the results so far.
func (d *driver) run(h hierarchy, limit int) {
	for done := 1; ; done++ {
		d.passOffer(h)
		h.startFresh()
		coarsest := descend(h)
		energy := h.keep(true)
		if d.shown == nil || energy < d.shown[0].Energy {
			d.shown = h.describe(coarsest, energy)
		}
		d.passOffer(h)
		if h.startFromPool() {
			descend(h)
			h.keep(false)
		}
		if d.err != nil || done == limit {
			return
		}
		d.EndAttempt()
	}
}

func (d *driver) passOffer(h hierarchy) {
	if d.TakeOffer() {
		h.takeOffer(d.Best())
	}
}

// descend goes down the V and up again, and returns the depth of the coarsest level.
func descend(h hierarchy) (coarsest int) {
	for h.coarsen(coarsest) {
		coarsest++
	}
	for depth := coarsest; depth >= 0; depth-- {
		h.refine(depth, depth == coarsest)
	}
	return coarsest
}

package linear

// Clause learning takes exponential time to see that fifteen jobs do not fit in fourteen places (Haken). The linear
// relaxation sees at once that demand exceeds capacity, whatever else the model's terms cost.
//
// Invariant: only a certificate refutes. The relaxation does no more work than the search beside it, give or take a few steps.

import "math"

// refuter looks for a proof that no mixture of labelings keeps a system's rows.
type refuter struct {
	system     *System
	spend      func(work int64)
	simplex    *simplex // made when it is first paid for
	credit     int64
	searchWork int64 // so far

	isDone, isRefuted bool
}

func newRefuter(s *System, spend func(work int64)) *refuter {
	const setUpWork = 50 // for each literal and entry
	r := &refuter{system: s, credit: -setUpWork * int64(s.Size())}
	r.spend = func(work int64) {
		r.credit -= work
		spend(work)
	}
	return r
}

// advance works about as much as is given, or later a share of that, and reports whether the rows are refuted.
func (r *refuter) advance(work int64) bool {
	const steps = 10
	const evenWork, laterRatio = 5e7, 5 // a count that does not add up is seen soon, if at all
	r.searchWork += work
	if r.searchWork > evenWork {
		work /= laterRatio
	}
	for r.credit += work; r.credit > 0 && !r.isDone; {
		if r.simplex == nil {
			r.start()
			continue
		}
		r.spend(int64(r.simplex.Len())) // so that steps which fail at once still use up the credit
		result := r.simplex.solve(steps, math.Inf(1))
		r.isRefuted = result == infeasible
		r.isDone = result != unfinished || len(r.simplex.tight) == mostTight
	}
	return r.isRefuted
}

func (r *refuter) start() {
	p := newProgram(r.system)
	r.isRefuted, r.isDone = p == nil, p == nil || p.Len() == 0
	if !r.isDone {
		r.simplex = newSimplex(p, r.spend)
	}
}

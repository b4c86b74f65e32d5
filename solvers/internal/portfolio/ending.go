package portfolio

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/search"
)

const (
	// slowRounds is the patience of a portfolio that ends when it is slow.
	slowRounds = 100
	// infeasibleWork is how long such a portfolio goes on while it has nothing feasible.
	infeasibleWork = 5e9
	// longestProof is the length of run up to which a promising bound keeps it going.
	longestProof = 4e9
)

// ending judges the progress of the portfolio as a whole. The zero value leaves that to the searches.
type ending struct {
	stall *search.Stall
	slow  bool
}

// EndWhenSlow lets the portfolio stall when it gains too little as a whole, although some search has not stalled.
// It also makes it go on for some seconds while it has nothing feasible. Call it before any other method.
func (p *Portfolio) EndWhenSlow() { p.ending.stall = search.NewStall(p.setup.Model, slowRounds) }

func (e *ending) spend(work int64) {
	if e.stall != nil {
		e.stall.Spend(work)
		e.stall.EndAttempt()
	}
}

func (e *ending) improve(energy, magnitude float64) {
	if e.stall != nil {
		e.stall.Improve(energy, magnitude)
	}
}

// isTried reports whether the arm has had its trial.
func (a *arm) isTried() bool { return a.stalled || a.work > 0 && a.work >= max(a.FirstWork, a.Trial) }

// hasStalled reports whether a run with no budget should end. None does before every candidate has had its trial.
func (p *Portfolio) hasStalled() bool {
	if p.ending.stall == nil {
		return !slices.ContainsFunc(p.arms, func(a *arm) bool { return !a.stalled })
	}
	if math.IsInf(p.best.energy, 1) {
		p.ending.slow = p.elapsed > infeasibleWork
	} else {
		// A prover never stalls by itself.
		searching := slices.ContainsFunc(p.arms, func(a *arm) bool { return !a.stalled && a.Trial == 0 })
		p.ending.slow = !searching || p.ending.stall.Reached()
	}
	return p.ending.slow && !slices.ContainsFunc(p.arms, func(a *arm) bool {
		proving := !a.stalled && p.closure(a) > promisingClosure && p.elapsed < longestProof
		return proving || !a.isTried()
	})
}

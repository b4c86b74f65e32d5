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
	// An arm keeps it going while it closes this share of its distance to the best energy with each doubling of its work.
	promisingClosure = 0.25
	// longestProof is the length of run up to which a bound does so.
	longestProof = 2e9
	// leniency lets it run so many times as long as one search would on the same gains, since it has many to serve.
	leniency = 2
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
		e.stall.Spend(work / leniency)
		e.stall.EndAttempt()
	}
}

func (e *ending) improve(energy, magnitude float64) {
	if e.stall != nil {
		e.stall.Improve(energy, magnitude)
	}
}

// isTried reports whether the arm has had its trial.
func (a *arm) isTried() bool {
	return a.stalled || a.work > 0 && a.work >= max(a.FirstWork, a.ProofTrial)
}

// hasStalled reports whether a run with no budget should end. None does before every candidate has had its trial.
func (p *Portfolio) hasStalled() bool {
	if p.ending.stall == nil {
		return !slices.ContainsFunc(p.arms, func(a *arm) bool { return !a.stalled })
	}
	if math.IsInf(p.best.energy, 1) {
		p.ending.slow = p.elapsed > infeasibleWork
	} else {
		p.ending.slow = !p.isSearching() || p.ending.stall.Reached()
	}
	return p.ending.slow && !slices.ContainsFunc(p.arms, func(a *arm) bool { return !a.isTried() || p.isClosingIn(a) })
}

// isSearching reports whether an arm that matters has not stalled: the one with the best labeling, or one with a high prior.
func (p *Portfolio) isSearching() bool {
	const minor = 0.2 // of the highest prior
	highest := 0.0
	for _, a := range p.arms {
		highest = max(highest, a.Prior)
	}
	return slices.ContainsFunc(p.arms, func(a *arm) bool {
		matters := a.Name == p.Finder || a.Prior > minor*highest
		return matters && !a.stalled && !a.isProver() // a prover never stalls
	})
}

// isClosingIn reports whether an arm is on its way to a proof, or to a gain that would count.
func (p *Portfolio) isClosingIn(a *arm) bool {
	best := p.best.energy
	proving := p.elapsed < longestProof && a.bounds.closure(best) > promisingClosure
	pursuing := a.energies.closure(best) > promisingClosure && a.energies.covered() > p.ending.stall.LeastGain()
	return !a.stalled && (proving || pursuing)
}

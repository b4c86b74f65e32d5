package portfolio

// The candidates are the arms of a bandit whose rewards dwindle. Each arm's gains fade with its own further work, so one
// that is run for nothing soon loses its share, while one that is passed over keeps its claim until it is tried again.

import (
	"math"

	"github.com/quench-mrf/quench/solvers/internal/search"
)

const (
	// fading is the power of an arm's work by which its earlier gains fade: to a sixteenth when the work has doubled.
	fading = 4
	// mostEarned is the part of the work that follows gains in the energy while they are fresh. Priors share the rest.
	mostEarned = 0.75
	// A bound is judged by its rise while the arm's work grew by the factor boundWindow. An arm that closed all of its gap
	// so would earn the share boundEarned, and a proof is taken to be coming if it closed promisingClosure of it.
	boundWindow, boundEarned, promisingClosure = 2, 0.75, 0.25
	// After its trial, a prover's prior is weighted by so many times its promise, but no less than this.
	proverWeight, leastProverWeight = 20, 0.1
	// stalledWeight multiplies the claims of an arm that says that its progress has ended.
	stalledWeight = 0.25
	// A prior above mostLastingPrior fades, to lastingWeight of it, once the arm has had headStart times the work of its
	// first result.
	mostLastingPrior, headStart, lastingWeight = 3, 30, 0.15
)

// gains is what an arm has lately taken off the best energy, and with how much work.
type gains struct{ energy, work float64 }

// rise is a moment at which an arm's own bound rose.
type rise struct {
	work  int64
	bound float64
}

// measure credits a slice with its gains over the best labeling that the round began with.
func (p *Portfolio) measure(s *slice) {
	a := s.arm
	kept := math.Pow(float64(a.work)/float64(a.work+s.work), fading)
	a.work += s.work
	a.gains = gains{kept * a.gains.energy, kept*a.gains.work + float64(s.work)}
	if gain := p.best.energy - s.energy; s.found && gain > 0 && gain < math.Inf(1) {
		a.gains.energy += gain
	}
	p.raise(a, s.bound)
}

// raise takes a bound from an arm. The arm is credited with the rise of its own, since it must first catch up.
func (p *Portfolio) raise(a *arm, bound float64) {
	if bound > search.NoBound() && (a.rises == nil || bound > a.rises[len(a.rises)-1].bound) {
		a.rises = append(a.rises, rise{a.work, bound})
	}
	for len(a.rises) > 1 && a.rises[1].work <= a.work/boundWindow {
		a.rises = a.rises[1:]
	}
	if bound > p.bound {
		p.bound, p.Prover = bound, a.Name
	}
}

// closure returns the share of its gap that the arm's bound has closed in the latter part of its work.
func (p *Portfolio) closure(a *arm) float64 {
	if len(a.rises) < 2 {
		return 0
	}
	before, now := a.rises[0].bound, a.rises[len(a.rises)-1].bound
	if now >= p.best.energy {
		return 1
	}
	return (now - before) / (p.best.energy - before)
}

// promise returns what the arm's closure is worth. A bound that closes little of its gap will stop short of a proof.
func (p *Portfolio) promise(a *arm) float64 { return math.Pow(p.closure(a), 3) }

// prior returns the arm's claim on the work that does not follow gains in the energy.
func (p *Portfolio) prior(a *arm) float64 {
	switch {
	case a.stalled:
		return stalledWeight * min(a.Prior, 1)
	case a.Trial > 0 && a.work > a.Trial && p.best.energy < math.Inf(1):
		// After its trial, a prover must show that a proof is coming.
		return a.Prior * min(max(proverWeight*p.promise(a), leastProverWeight), 1)
	case a.Prior > mostLastingPrior && a.work > 0:
		// So high a prior is a head start.
		return a.Prior * min(max(float64(headStart*a.FirstWork)/float64(a.work), lastingWeight), 1)
	}
	return a.Prior
}

// earned returns the arm's claim on the work that follows gains in the energy.
func (a *arm) earned() float64 {
	if a.gains.energy == 0 {
		return 0
	}
	claim := math.Sqrt(a.gains.energy / a.gains.work) // the root, because gains come in lumps
	if a.stalled {
		return stalledWeight * claim
	}
	return claim
}

func (p *Portfolio) setShares() {
	var allPriors, allEarned float64
	for _, a := range p.arms {
		allPriors, allEarned = allPriors+p.prior(a), allEarned+a.earned()
	}
	// The longer ago the last gain, the less it says about the next.
	trust := 0.0
	if allEarned > 0 {
		trust = mostEarned * float64(p.gainedAt) / float64(p.elapsed)
	}
	for _, a := range p.arms {
		a.share = (1-trust)*p.prior(a)/allPriors + boundEarned*p.promise(a)
		if allEarned > 0 {
			a.share += trust * a.earned() / allEarned
		}
		if p.ending.slow && !a.isTried() {
			a.share++ // only its trial keeps the run from ending
		}
	}
}

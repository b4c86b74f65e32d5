package portfolio

// The candidates are the arms of a bandit whose rewards dwindle. An arm has three claims on the work:
//
//   - Its prior, which shrinks when it stalls.
//   - What it has lately taken off the best energy, for its work. That fades with its own further work, so an arm that
//     is run for nothing soon loses its share, while one that is passed over keeps its claim until it is tried again.
//   - How fast it is closing in on the best energy: from below with a bound, or from above with the labelings that it
//     rounds from that. Any descent nears the best at first, so other labelings do not count.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/search"
)

const (
	// stalledWeight multiplies the claims of an arm that says that its progress has ended.
	stalledWeight = 0.25
	// A prior above mostLastingPrior is a head start. It fades, to lastingWeight of it, once the arm has had headStart
	// times the work of its first result.
	mostLastingPrior, headStart, lastingWeight = 3, 30, 0.15
	// After its trial, a prover's prior is weighted by so many times its promise, or by the staleness, but no less than this.
	proverWeight, leastProverWeight = 20, 0.1
	// Any other prior has halved once the arm has gained nothing in this much work, and in that of so many first results.
	fruitlessWork, fruitlessResults = 2e8, 20
	// trialShare is the least share of an arm with a prior of 1, until it has had the work of its trial.
	trialShare = 0.15
	// Trials wait for another's head start to end, or else for this much work. From then on they take turns beside it.
	longestWait = 5e7

	// An arm's gains fade with this power of its own work, and with that of the length of the run: early gains were easy.
	fading, ageing = 2, 2
	// mostEarned is the part of the work that follows gains in the energy while they are fresh. Priors share the rest.
	mostEarned = 0.7

	// closingShare is earned by an arm that has closed all of its distance to the best energy in the latter half of its work.
	closingShare = 0.75
	// A relaxation's labelings are poor until its bound is near its end, so a rise of that earns a little: by its square,
	// since a bound that closes only a few percent of its gap will stay far off.
	risingShare, mostRising = 4, 0.25
)

// gains is what an arm has lately taken off the best energy, and with how much work.
type gains struct{ energy, work float64 }

// approach follows a value that nears the best energy, over the latter half of an arm's work.
type approach []point

type point struct {
	work  int64
	value float64
}

// record notes the value after this much work. An infinite one only lets the time pass.
func (a *approach) record(work int64, value float64) {
	if !math.IsInf(value, 0) {
		*a = append(*a, point{work, value})
	}
	for len(*a) > 1 && 2*(*a)[1].work <= work {
		*a = (*a)[1:]
	}
}

// covered returns how far the value has moved. There must be one.
func (a approach) covered() float64 { return math.Abs(a[len(a)-1].value - a[0].value) }

// closure returns the share of its distance to the target that the value has covered, from 0 to 1.
func (a approach) closure(target float64) float64 {
	if len(a) < 2 || a[0].value == target {
		return 0
	}
	return min(max((a[len(a)-1].value-a[0].value)/(target-a[0].value), 0), 1)
}

// measure credits each slice with its gain over the best labeling that the round began with, or else over its worst.
func (p *Portfolio) measure(due []slice, length int64) {
	reference := p.best.energy
	if math.IsInf(reference, 1) {
		reference = math.Inf(-1)
		for _, s := range due {
			if s.found && s.energy < math.Inf(1) {
				reference = max(reference, s.energy)
			}
		}
	}
	aged := math.Pow(float64(p.elapsed)/float64(p.elapsed+length), ageing)
	for _, a := range p.arms {
		a.gains.energy *= aged
	}
	for i := range due {
		p.credit(&due[i], reference)
	}
}

func (p *Portfolio) credit(s *slice, reference float64) {
	a := s.arm
	kept := math.Pow(float64(a.work)/float64(a.work+s.work), fading)
	a.work += s.work
	a.gains = gains{kept * a.gains.energy, kept*a.gains.work + float64(s.work)}
	if s.found && s.energy < reference {
		a.gains.energy += reference - s.energy
		a.gainedAt = a.work
	}
	if a.Independent && s.bound > search.NoBound() {
		a.energies.record(a.work, s.ownEnergy)
	}
	p.raise(a, s.bound)
}

// raise takes a bound from an arm. The arm is credited with the rise of its own, since it must first catch up.
func (p *Portfolio) raise(a *arm, bound float64) {
	if bound > p.bound {
		p.bound, p.Prover = bound, a.Name
	}
	if len(a.bounds) > 0 && bound <= a.bounds[len(a.bounds)-1].value {
		bound = math.Inf(-1)
	}
	a.bounds.record(a.work, bound)
}

// promise returns what the rise of an arm's bound is worth. One that closes little of its gap will stop short of a proof.
func (p *Portfolio) promise(a *arm) float64 { return math.Pow(a.bounds.closure(p.best.energy), 3) }

// staleness grows with the work since the energy last fell. At 1, that is many times the work that it took to find, so the
// energy is likely optimal, and only a proof is left to gain.
func (p *Portfolio) staleness() float64 {
	const timesAsLong, leastWork = 20, 1e9
	return float64(p.elapsed-p.gainedAt) / (timesAsLong*float64(p.gainedAt) + leastWork)
}

// prior returns the arm's claim on the work that does not follow gains in the energy.
func (p *Portfolio) prior(a *arm) float64 {
	switch {
	case a.stalled && p.best.energy < math.Inf(1):
		return stalledWeight * min(a.Prior, 1)
	case a.isProver() && a.work > a.ProofTrial && p.best.energy < math.Inf(1):
		return a.Prior * min(max(proverWeight*p.promise(a), p.staleness(), leastProverWeight), 1)
	case a.hasHeadStart():
		return a.Prior * min(max(float64(headStart*a.FirstWork)/float64(a.work+1), lastingWeight), 1)
	case a.isProver():
		return a.Prior
	}
	patience := max(fruitlessResults*float64(a.FirstWork), fruitlessWork)
	return a.Prior * patience / (patience + float64(a.work-a.gainedAt))
}

// isInHeadStart reports whether some arm is still within its head start.
func (p *Portfolio) isInHeadStart() bool {
	return slices.ContainsFunc(p.arms, func(a *arm) bool { return a.hasHeadStart() && !a.stalled && a.work <= headStart*a.FirstWork })
}

func (a *arm) trialWork() int64 { return max(a.FirstWork, a.FairWork) }

func (a *arm) isOnTrial() bool { return a.work < a.trialWork() }

// nextOnTrial returns the arm whose trial promises most for its work, of those with no head start, or nil.
func (p *Portfolio) nextOnTrial() (next *arm) {
	worth := func(a *arm) float64 { return a.Prior / float64(a.trialWork()) }
	for _, a := range p.arms {
		if a.isOnTrial() && !a.hasHeadStart() && (next == nil || worth(a) > worth(next)) {
			next = a
		}
	}
	return next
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
	inHeadStart, nextOnTrial := p.isInHeadStart(), p.nextOnTrial()
	// The longer ago the last gain, the less it says about the next.
	trust := 0.0
	if allEarned > 0 {
		trust = mostEarned * float64(p.gainedAt) / float64(p.elapsed)
	}
	for _, a := range p.arms {
		a.share = (1-trust)*p.prior(a)/allPriors + closingShare*max(p.promise(a), a.energies.closure(p.best.energy))
		if a.Independent {
			a.share += min(risingShare*math.Pow(a.bounds.closure(p.best.energy), 2), mostRising)
		}
		if allEarned > 0 {
			a.share += trust * a.earned() / allEarned
		}
		if a.isOnTrial() && (!inHeadStart || a == nextOnTrial && p.elapsed > longestWait) {
			a.share = max(a.share, trialShare*min(a.Prior, 1))
		}
		if p.ending.slow && !a.isTried() {
			a.share++ // only its trial keeps the run from ending
		}
	}
}

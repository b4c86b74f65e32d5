package portfolio

// The candidates are the arms of a bandit whose rewards dwindle. Each arm's gains fade with its own further work, so one
// that is run for nothing soon loses its share, while one that is passed over keeps its claim until it is tried again.

import "math"

const (
	// fading is the power of an arm's work by which its earlier gains fade: to a sixteenth when the work has doubled.
	fading = 4
	// mostEarned is the part of the work that follows gains in the energy while they are fresh. Priors share the rest.
	mostEarned = 0.75
	// boundEarned is the share of an arm whose bound would close the gap in half the length of the run so far.
	boundEarned = 0.75
	// stalledWeight multiplies the claims of an arm that says that its progress has ended.
	stalledWeight = 0.25
	// A prior above mostLastingPrior fades once the arm has had headStart times the work of its first result.
	mostLastingPrior, headStart = 3, 30
)

// gains is what an arm has lately taken off the best energy and added to the best bound, and with how much work.
type gains struct{ energy, bound, work float64 }

// measure credits a slice with its gains over the best labeling and bound that the round began with.
func (p *Portfolio) measure(s *slice) {
	a := s.arm
	kept := math.Pow(float64(a.work)/float64(a.work+s.work), fading)
	a.work += s.work
	a.gains = gains{kept * a.gains.energy, kept * a.gains.bound, kept*a.gains.work + float64(s.work)}
	if gain := p.best.energy - s.energy; s.found && gain > 0 && gain < math.Inf(1) {
		a.gains.energy += gain
	}
	p.raise(a, s.bound)
}

// raise takes a bound from an arm. The arm is credited with the rise of its own, since it must first catch up.
func (p *Portfolio) raise(a *arm, bound float64) {
	if bound <= a.bound {
		return
	}
	if gain := bound - a.bound; gain < math.Inf(1) {
		a.gains.bound += gain
	}
	a.bound = bound
	if bound > p.bound {
		p.bound, p.Prover = bound, a.Name
	}
}

// closing returns the share of its gap that the arm's bound would close with this much work at its latest rate, up to 1.
func (p *Portfolio) closing(a *arm, work int64) float64 {
	gap := p.best.energy - a.bound
	if a.gains.bound == 0 || !(gap > 0) {
		return 0
	}
	return min(a.gains.bound/a.gains.work*float64(work)/gap, 1)
}

// claims returns the arm's claims on the work that follows priors, and on that which follows gains in the energy.
func (a *arm) claims() (prior, earned float64) {
	// A very high prior is a head start, which must then be earned.
	prior = a.Prior
	if head := float64(headStart*a.FirstWork) / float64(a.work); prior > mostLastingPrior && head < 1 {
		prior = max(head*prior, mostLastingPrior)
	}
	if a.Trial > 0 && a.work > a.Trial {
		prior = max(prior*float64(a.Trial)/float64(a.work), min(prior, 1))
	}
	if a.gains.energy > 0 {
		earned = math.Sqrt(a.gains.energy / a.gains.work) // the root, because gains come in lumps
	}
	if a.stalled {
		return stalledWeight * min(prior, 1), stalledWeight * earned
	}
	return prior, earned
}

func (p *Portfolio) setShares() {
	var allPriors, allEarned float64
	for _, a := range p.arms {
		prior, earned := a.claims()
		allPriors, allEarned = allPriors+prior, allEarned+earned
	}
	// The longer ago the last gain, the less it says about the next.
	trust := 0.0
	if allEarned > 0 {
		trust = mostEarned * float64(p.gainedAt) / float64(p.elapsed)
	}
	for _, a := range p.arms {
		prior, earned := a.claims()
		a.share = (1-trust)*prior/allPriors + boundEarned*p.closing(a, p.elapsed/2)
		if earned > 0 {
			a.share += trust * earned / allEarned
		}
		if p.ending.slow && !a.isTried() {
			a.share++ // only its trial keeps the run from ending
		}
	}
}

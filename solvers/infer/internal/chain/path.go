package chain

// Annealed importance sampling (Neal, "Annealed importance sampling"). An anneal from Hottest to Target gives log Z too low
// on average, and one back gives it too high (Grosse, Ghahramani and Adams, "Sandwiching the marginal likelihood using
// bidirectional Monte Carlo"). Both are nearest when the steps are equal in thermodynamic length, which a pilot measures.

import (
	"math"
	"slices"
)

// Path leads from Hottest to Target.
type Path struct {
	levels  []Level
	lengths []float64 // from the start to each level
}

// gridOfLevels returns about so many levels, even in the logarithm of Beta. Hard factors go on hardening once Beta is 1.
func (f *Field) gridOfLevels(count int) []Level {
	const melted = 0.3 // the most that one variable's costs may weigh at the first level
	penalty := 1 + f.typical
	first, last := melted/max(f.greatest, 1), 1.0
	if f.isHard {
		const rare = 12 // the logarithm of the odds against a broken factor at the last soft level
		first, last = min(first, melted/penalty), max(1, (2*f.greatest+math.Log(float64(len(f.counts)+1))+rare)/penalty)
	}
	levels := []Level{Hottest}
	for i := range count {
		at := first * math.Pow(last/first, float64(i)/float64(count-1))
		levels = append(levels, Level{min(at, 1), at * penalty})
	}
	if !f.isHard {
		levels[count].Beta = 1
	}
	return levels
}

// Explore anneals the chain in about so many steps, and returns the path that it has measured. If goOn ends it early, the
// levels that it did not reach count as equally far apart.
func (c *Chain) Explore(steps int, goOn func() bool) *Path {
	const fewestLevels, mostLevels, leastShare = 8, 100, 0.1
	levels := c.gridOfLevels(min(max(steps/4, fewestLevels), mostLevels))
	loads, each := make([]Load, len(levels)), max(steps/len(levels), 1)
	c.Melt()
	for i, level := range levels {
		c.Level = level
		counted := 0.0
		for step := 0; step < each && goOn(); step++ {
			c.Step(nil)
			if step >= each/4 {
				loads[i], counted = loads[i].plus(c.Load), counted+1
			}
		}
		if counted == 0 {
			loads[i] = c.Load
		} else {
			loads[i] = Load{loads[i].Energy / counted, loads[i].Broken / counted}
		}
	}
	// The variance of the load is minus its slope, so a stretch has the length √(-Δload · Δlevel).
	stretches, total := make([]float64, len(levels)), 0.0
	for i := 1; i < len(levels); i++ {
		rise := Level{levels[i].Beta - levels[i-1].Beta, levels[i].Penalty - levels[i-1].Penalty}
		stretches[i] = math.Sqrt(max(rise.cost(loads[i-1].minus(loads[i])), 0))
		total += stretches[i]
	}
	p := &Path{levels: levels, lengths: make([]float64, len(levels))}
	for i := 1; i < len(levels); i++ {
		smoothed := (stretches[max(i-1, 1)] + 2*stretches[i] + stretches[min(i+1, len(levels)-1)]) / 4
		p.lengths[i] = p.lengths[i-1] + smoothed + leastShare*(total+1)/float64(len(levels))
	}
	return p
}

// Length returns the path's thermodynamic length. Levels that lie 1 apart exchange their labelings half of the time.
func (p *Path) Length() float64 { return p.lengths[len(p.lengths)-1] }

// At returns the level at a share of the length.
func (p *Path) At(share float64) Level {
	if share >= 1 {
		return Target
	}
	length := share * p.Length()
	i, _ := slices.BinarySearch(p.lengths, length)
	if i == 0 {
		return Hottest
	}
	a, b := p.levels[i-1], p.levels[i]
	part := (length - p.lengths[i-1]) / (p.lengths[i] - p.lengths[i-1])
	return Level{a.Beta + part*(b.Beta-a.Beta), a.Penalty + part*(b.Penalty-a.Penalty)}
}

// rise returns by how much the logarithm of a load's weight falls from one level to another.
func rise(from, to Level, load Load) float64 {
	return (to.Beta-from.Beta)*load.Energy + (to.Penalty-from.Penalty)*load.Broken
}

// Anneal takes the chain from a fresh draw at Hottest to Target, or from where it stands at Target back, in so many steps.
// It takes longer ones so as never to be behind the share of its time that has elapsed, and returns its estimate of log Z.
func (c *Chain) Anneal(p *Path, steps int, back bool, elapsed func() float64) (logZ float64) {
	if !back {
		c.Melt()
	}
	c.ClusterEvery = rareClusters
	if !c.hasOthers { // an anneal may pass a critical point, which only clusters cross quickly
		c.ClusterEvery = 2
	}
	for share := 0.0; share < 1; {
		share = min(max(share+1/float64(steps), elapsed()), 1)
		if back {
			next := p.At(1 - share)
			logZ, c.Level = logZ-rise(next, c.Level, c.Load), next
		} else {
			next := p.At(share)
			logZ, c.Level = logZ-rise(c.Level, next, c.Load), next
		}
		c.Step(nil)
	}
	return logZ + c.LogVolume - c.Constant
}

package chain

// Parallel tempering, whose even and odd pairs of levels take turns and whose levels are spaced by their rejections (Syed,
// Bouchard-Côté, Deligiannidis and Doucet, "Non-reversible parallel tempering: a scalable highly parallel MCMC scheme").
// Each pair gives the ratio of its two sums through the level halfway between (Meng and Wong, "Simulating ratios of
// normalizing constants via a simple identity"). A step costs one step of each level.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/infer/internal/quick"
)

// Ladder is a chain at each of some levels, from Hottest to Target.
type Ladder struct {
	// RoundTrips counts the chains that have gone from Hottest to Target and back.
	RoundTrips int

	path   *Path
	rungs  []rung
	random quick.Random
	steps  int // since the last Restart
}

type rung struct {
	traveller
	share float64 // of the path
	// Sums over the steps: the chance of refusing an exchange with the next rung, and the weights of half a move up and down.
	refusals float64
	up, down logSum
}

// traveller is a chain with the ends of the ladder that it has been to.
type traveller struct {
	*Chain
	wasHot, thenCold bool
}

// logSum adds numbers that are given as logarithms. The zero value is 0.
type logSum struct{ top, scaled float64 }

func (s *logSum) add(log float64) {
	if s.scaled == 0 || log > s.top {
		s.top, s.scaled = log, 1+s.scaled*quick.Decay(max(log-s.top, 0))
	} else {
		s.scaled += quick.Decay(s.top - log)
	}
}

func (s logSum) log() float64 { return s.top + math.Log(s.scaled) }

// NewLadder fills so many levels by an anneal with some steps at each, and puts a feasible labeling at Target.
func (f *Field) NewLadder(p *Path, levels, steps int, feasible []int32, seed uint64, goOn func() bool) *Ladder {
	l := &Ladder{path: p, rungs: make([]rung, levels), random: quick.Random(seed)}
	for i := range l.rungs {
		r := &l.rungs[i]
		r.Chain, r.share = f.NewChain(l.random.Bits()), float64(i)/float64(levels-1)
		if i > 0 {
			r.Place(l.rungs[i-1].Labels, p.At(r.share))
		}
		for step := 0; step < steps && goOn(); step++ {
			r.Step(nil)
		}
	}
	l.Coldest().Place(feasible, Target)
	return l
}

// Coldest returns the chain that is at Target now. It is feasible.
func (l *Ladder) Coldest() *Chain { return l.rungs[len(l.rungs)-1].Chain }

// Step is Chain.Step at every level, and then offers half of the pairs an exchange.
func (l *Ladder) Step(marginals []float64) {
	last := len(l.rungs) - 1
	l.rungs[0].Melt()
	for i := 1; i < last; i++ {
		l.rungs[i].Step(nil)
	}
	l.rungs[last].Step(marginals)
	l.steps++
	for i := range last {
		hot, cold := &l.rungs[i], &l.rungs[i+1]
		hot.up.add(-rise(hot.Level, cold.Level, hot.Load) / 2)
		cold.down.add(rise(hot.Level, cold.Level, cold.Load) / 2)
		hot.refusals += 1 - quick.Decay(max(rise(hot.Level, cold.Level, hot.Load.minus(cold.Load)), 0))
	}
	for i := l.steps % 2; i < last; i += 2 {
		hot, cold := &l.rungs[i], &l.rungs[i+1]
		if l.random.Accepts(rise(hot.Level, cold.Level, hot.Load.minus(cold.Load))) {
			hot.Level, cold.Level = cold.Level, hot.Level
			hot.traveller, cold.traveller = cold.traveller, hot.traveller
		}
	}
	hottest, coldest := &l.rungs[0], &l.rungs[last]
	if hottest.thenCold {
		l.RoundTrips++
	}
	hottest.wasHot, hottest.thenCold, coldest.thenCold = true, false, coldest.wasHot
}

// LogZ returns the estimate of the steps since the last Restart.
func (l *Ladder) LogZ() float64 {
	logZ := l.Coldest().LogVolume - l.Coldest().Constant
	for i := 1; i < len(l.rungs); i++ {
		logZ += l.rungs[i-1].up.log() - l.rungs[i].down.log()
	}
	return logZ
}

// Restart forgets the sums.
func (l *Ladder) Restart() {
	l.steps = 0
	for i := range l.rungs {
		l.rungs[i].refusals, l.rungs[i].up, l.rungs[i].down = 0, logSum{}, logSum{}
	}
}

// Respace moves the levels so that each pair would have refused as often since the last Restart, and restarts.
func (l *Ladder) Respace() {
	const least = 0.02 // of a pair's refusals, which keeps the levels apart
	last := len(l.rungs) - 1
	shares, barrier := make([]float64, last+1), make([]float64, last+1)
	for i := range last {
		shares[i+1], barrier[i+1] = l.rungs[i+1].share, barrier[i]+least+l.rungs[i].refusals/float64(max(l.steps, 1))
	}
	for i := 1; i < last; i++ {
		wanted := barrier[last] * float64(i) / float64(last)
		k, _ := slices.BinarySearch(barrier, wanted)
		r := &l.rungs[i]
		r.share = shares[k-1] + (shares[k]-shares[k-1])*(wanted-barrier[k-1])/(barrier[k]-barrier[k-1])
		r.Level = l.path.At(r.share)
	}
	l.Restart()
}

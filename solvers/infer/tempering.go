package infer

import (
	"math"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/infer/internal/chain"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	// temperingEffort is how many times the chains' steps the ladders may take with no limit.
	temperingEffort = 3
	// fewestRoundTrips show that a ladder carries labelings from end to end.
	fewestRoundTrips = 8
)

// ladders returns how many there are: half as many as chains, since each needs to be long.
func (s *sampler) ladders() int { return len(s.chains) / 2 }

// ladderSteps returns how many steps each ladder of so many levels could take.
func (s *sampler) ladderSteps(levels int) float64 {
	const left = 1 - annealShare - warmShare - chainTrialShare
	steps := left * s.steps * float64(len(s.chains)) / float64(s.ladders()*levels)
	if s.Time == 0 && s.Steps == 0 {
		return temperingEffort * steps
	}
	return steps
}

// levelsToTemper returns the levels of a ladder, or 0 to go on with plain chains. Chains that seem to mix may still have
// missed a mode, so they too give way where there are steps to spare.
func (s *sampler) levelsToTemper(isMixed bool) int {
	const (
		fewestLevels = 4
		// A labeling crosses the ladder in about levels² steps, and a ladder needs so many crossings to be of use.
		needed, ample = 1, 30
		ampleSteps    = 20_000
		bytesOfSite   = 16
	)
	levels := max(int(min(s.path.Length(), 1<<20))+2, fewestLevels)
	steps, crossing := s.ladderSteps(levels), float64(levels*levels)
	fits := mrf.Affords(s.model, s.ladders()*levels*bytesOfSite*(s.model.NumVariables()+s.model.NumCliques()))
	isUseful := steps >= max(ample*crossing, ampleSteps) || !isMixed && steps >= needed*crossing
	if s.Method == Gibbs || !fits || !isUseful && s.Method != Tempering {
		return 0
	}
	return levels
}

func (s *sampler) temper(levels int) *Result {
	const (
		fillShare, spacingShare, spacings = 0.02, 0.08, 3
		batches                           = 4 // of each ladder, for the error of log Z
	)
	steps, stepWork := s.ladderSteps(levels), float64(levels)*s.field.SweepWork
	ladders, walkers := make([]*chain.Ladder, s.ladders()), make([]walker, s.ladders())
	filling := s.newStage(2 * spacingShare)
	parallel.For(s.Threads, len(ladders), func(_, i int) {
		from := s.chains[i*(len(s.chains)-1)/(len(ladders)-1)] // both kinds of start
		ladders[i] = s.field.NewLadder(s.path, levels, int(fillShare*steps)+1, from.Labels, s.random(2*mostChains+i).Uint64(), filling.goOn)
		walkers[i] = walker{step: ladders[i].Step, current: ladders[i].Coldest}
	})
	for range spacings {
		s.walk(walkers, stepWork, spacingShare, spacingShare*steps)
		for _, ladder := range ladders {
			ladder.Respace()
		}
	}
	for i := range walkers {
		walkers[i].tally, ladders[i].RoundTrips = s.newTally(len(walkers)), 0
	}
	var logZ mean
	for batch := range batches {
		s.walk(walkers, stepWork, lastShare/float64(batches-batch), (1-fillShare-spacings*spacingShare)*steps/batches)
		for _, ladder := range ladders {
			if estimate := ladder.LogZ(); math.Abs(estimate) < 1e50 { // or else no feasible labeling came up from below
				logZ.add(estimate, 1)
			}
			ladder.Restart()
		}
		if s.ctx.Err() != nil {
			break
		}
	}
	s.finishSamples(walkers)
	r := s.summarise(walkers, Tempering)
	r.LogZ = logZ.estimate()
	if logZ.count == 0 {
		r.Notes = append(r.Notes, "no feasible labeling came up the ladders, so there is no estimate of log Z")
	}
	for _, ladder := range ladders {
		r.Mixing.RoundTrips += ladder.RoundTrips
	}
	if r.Mixing.RoundTrips < fewestRoundTrips || !r.Mixing.Mixed {
		r.Mixing.Mixed = false
		r.Notes = append(r.Notes, "the ladders have not mixed, so the results may be off by more than their errors; give it more time")
	}
	return r
}

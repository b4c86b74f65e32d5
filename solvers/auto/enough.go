package auto

import (
	"context"
	"math"
	"sort"

	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// On a large model whose terms ask labels to agree, messages soon give a bound that is nearly tight. What is then left to
// gain is a few labels here and there, which every search would go on finding for a long time.
const (
	// As shares of the costs' magnitude: a gap that ends the run, and one that does so once gains are slow.
	negligibleGap, smallGap = 5e-5, 1e-3
	// slowGain is the share by which the gap must have narrowed in the latter half of the work.
	slowGain = 2.5e-4
	// leastWork is so little that nobody waits for it, and leaves time for a proof.
	leastWork = 3e8
)

// untilNearBound is a search that also stalls once the run's labeling is close to its bound.
type untilNearBound struct {
	search.Search
	run  *search.Run
	gaps []gapAt
	work int64
}

type gapAt struct {
	work int64
	gap  float64
}

func (u *untilNearBound) Advance(ctx context.Context) search.Round {
	gap, magnitude := u.run.Energy()-u.run.Bound(), u.run.Tolerance()/mrf.ProofTolerance
	u.gaps = append(u.gaps, gapAt{u.work, gap})
	halfway := u.gaps[sort.Search(len(u.gaps), func(i int) bool { return 2*u.gaps[i].work >= u.work })]
	isSlow := gap <= smallGap*magnitude && halfway.gap-gap <= slowGain*magnitude
	isNear := u.work > leastWork && !math.IsInf(gap, 1) && (gap <= negligibleGap*magnitude || isSlow)

	round := u.Search.Advance(ctx)
	u.work += round.Work
	round.Stalled = round.Stalled || isNear
	return round
}

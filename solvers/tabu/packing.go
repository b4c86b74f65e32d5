package tabu

// Tabu search on a packing always makes the best push, and bans what that evicts (see package packing). An episode starts
// from a random choice. Auctions want many short episodes and cliques a few long ones, so all lengths get equal work.
//
// Cost: a step scans all items.

import (
	"math"
	"math/bits"

	"github.com/quench-mrf/quench/solvers/internal/packing"
	"github.com/quench-mrf/quench/solvers/internal/search"
)

const (
	// mostItems is the size beyond which the scan of every step makes annealing far better.
	mostItems = 20_000
	// Episodes end after shortestIdle steps with no gain, or after 4, 16 and up to 4^longestLevel times as many.
	shortestIdle, longestLevel = 64, 4
	// A ban lasts up to so many steps, and one more for each push that was as good.
	leastBan, banSpread = 3, 6
	// strayOdds is how seldom a step pushes a random item, which breaks cycles.
	strayOdds = 200
)

type packer struct {
	*search.Coroutine
	state       *packing.State
	bannedUntil []int
	clock       int
	reported    float64 // the best gain
}

func pack(c *search.Coroutine, p *packing.Problem) {
	s := &packer{Coroutine: c, state: packing.NewState(p), bannedUntil: make([]int, p.Len()), reported: math.Inf(-1)}
	c.Spend(10 * p.Size())
	for episode := uint(1); ; episode++ {
		if c.TakeOffer() {
			s.episode(c.Best(), p.Len())
		}
		level := min(bits.TrailingZeros(episode)/2, longestLevel)
		s.episode(nil, shortestIdle<<(2*level))
		if level > 0 {
			c.EndAttempt()
		}
	}
}

// episode ends when so many steps in a row have not beaten its best.
func (s *packer) episode(start []int32, mostIdle int) {
	s.state.Reset(start, s.Rng)
	for idle := 0; idle < mostIdle; idle++ {
		s.step()
		if s.state.Keep() {
			idle = 0
		}
		s.Spend(s.state.TakeWork() + int64(30+len(s.bannedUntil)/2))
	}
	if s.state.BestGain > s.reported {
		s.reported = s.state.BestGain
		s.Report(s.state.BestLabels())
	}
}

func (s *packer) step() {
	s.clock++
	losses, banned := s.state.Losses, s.bannedUntil
	chosen, least, ties := -1, math.MaxFloat64, 0
	for i, loss := range losses {
		if loss > least || banned[i] > s.clock {
			continue
		}
		if loss < least {
			least, ties = loss, 0
		}
		ties++
		if ties == 1 || s.Rng.IntN(ties) == 0 {
			chosen = i
		}
	}
	if s.Rng.IntN(strayOdds) == 0 {
		if i := s.Rng.IntN(len(losses)); losses[i] < math.Inf(1) {
			chosen = i
		}
	}
	if chosen < 0 {
		return
	}
	for _, evicted := range s.state.Push(int32(chosen)) {
		banned[evicted] = s.clock + leastBan + s.Rng.IntN(banSpread+ties)
	}
}

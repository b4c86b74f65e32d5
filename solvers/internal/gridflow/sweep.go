package gridflow

// The cells are cut into stripes, which are so long that no arc crosses one. All even stripes are swept side by side, and
// then all odd ones. Two stripes that run together never touch the same cell, so threads change nothing.

import (
	"math/bits"
)

const (
	// Flow and labels wait at the end of a stripe, so long stripes save work. Small graphs still get enough for two threads.
	longStripe, shortStripe, fewestStripes = 8192, 512, 8
	// sharedWork is the least number of visits in a round for which a second thread is worth waking.
	sharedWork = 128
	// Memory is fetched for so many active cells ahead of the sweep, if they lie within so many cells.
	fetchDepth, fetchRange = 3, 256
	// A cell is discharged again at once while it only passes excess along its row, which gathers a row's excess in one
	// sweep. Where nodes have to be relabelled, it makes way for its neighbours after so many visits.
	visitsWhileBlocked = 3
)

// stripe is a range of cells.
type stripe struct {
	from, to int
	sweeps   int      // so far, which alternate in direction
	awake    bool     // it may have marked cells
	visits   int      // in the last round
	_        [24]byte // to a cache line
}

// divide makes one stripe or an even number, since the last borders on the first in a grid that wraps.
func (g *Graph) divide() {
	reach := 0
	for _, w := range g.ways {
		if w.step > 0 {
			reach = max(reach, min(w.step, g.nodes-w.step))
		}
	}
	length := max(min(g.cells/fewestStripes, longStripe), shortStripe, 2*(reach/lanes+spareCells))
	count := max(g.cells/length, 1)
	if count >= 4 {
		count -= count % 4 // two threads then have equal shares
	} else if count == 3 {
		count = 2
	}
	g.stripes = g.stripes[:0]
	for i := range count {
		g.stripes = append(g.stripes, stripe{from: i * g.cells / count, to: (i + 1) * g.cells / count})
	}
}

// rounds calls work on every stripe, again and again, until none has any visit to make, the visits exceed a budget,
// or it is stopped. It returns the visits.
func (g *Graph) rounds(budget int, work func(s *stripe) (visits int)) (visits int) {
	count := len(g.stripes)
	for i := range g.stripes {
		g.stripes[i].awake = true
	}
	for last := sharedWork; last > 0 && visits <= budget; {
		threads := g.threads
		if last < sharedWork {
			threads = 1
		}
		last = 0
		for parity := range min(2, count) {
			g.Team.For(threads, (count+1)/2, func(i int) {
				s := &g.stripes[2*i+parity]
				s.visits = 0
				if s.awake && !g.stop() {
					s.visits = work(s)
				}
			})
			for i := parity; i < count; i += 2 {
				s := &g.stripes[i]
				s.awake, last = s.visits > 0, last+s.visits
				if s.awake {
					g.stripes[(i+1)%count].awake, g.stripes[(i+count-1)%count].awake = true, true
				}
			}
		}
		visits += last
	}
	g.work += visits
	return visits
}

// turn returns the first cell of the stripe's next sweep, the cell past its last, and its direction.
func (s *stripe) turn() (start, end, step int) {
	s.sweeps++
	if s.sweeps%2 == 1 {
		return s.from, s.to, 1
	}
	return s.to - 1, s.from - 1, -1
}

// four returns four words of a bitmap, in one load.
func four(words []uint16, i int) uint64 {
	w := words[i : i+4 : i+4]
	return uint64(w[0]) | uint64(w[1])<<lanes | uint64(w[2])<<(2*lanes) | uint64(w[3])<<(3*lanes)
}

// seek returns the first word that is not zero, from one on in the direction of step, or else end.
func seek(words []uint16, i, end, step int) int {
	if step > 0 {
		for ; i < end; i += 4 {
			if w := four(words, i); w != 0 {
				return min(i+bits.TrailingZeros64(w)/lanes, end)
			}
		}
		return end
	}
	for ; i > end; i -= 4 {
		if w := four(words, i-3); w != 0 {
			return max(i-bits.LeadingZeros64(w)/lanes, end)
		}
	}
	return end
}

// pushSweep discharges the active cells of a stripe in turn.
func (g *Graph) pushSweep(s *stripe) (visits int) {
	words, base, k := g.bits, g.active, kernels
	at, end, step := s.turn()
	at, end = at+base, end+base
	ahead, fetched := at, 0
	for ; at != end; at += step {
		if words[at] == 0 {
			at = seek(words, at, end, step)
			if at == end {
				break
			}
		}
		fetched--
		if (ahead-at)*step <= 0 || fetched < 0 {
			ahead, fetched = at+step, 0
		}
		for far := at + step*min(fetchRange, (end-at)*step); fetched < fetchDepth && k.fetch != nil; fetched++ {
			ahead = seek(words, ahead, far, step)
			if ahead == far {
				break
			}
			k.fetch(g, ahead-base)
			ahead += step
		}
		for visit := 1; ; visit++ {
			relabelled := k.discharge(g, at-base)
			if words[at] == 0 || relabelled && visit >= visitsWhileBlocked || visit == lanes {
				visits += visit
				break
			}
		}
	}
	return visits
}

// labelSweep relaxes the pending cells of a stripe in turn. It steps back where a label spreads against it along a row.
func (g *Graph) labelSweep(s *stripe) (visits int) {
	words, base, relax := g.bits, g.pending, kernels.relax
	start, end, step := s.turn()
	start, end = start+base, end+base
	for at := start; at != end; {
		if words[at] == 0 {
			at = seek(words, at, end, step)
			continue
		}
		relax(g, at-base)
		visits++
		switch {
		case words[at] != 0:
		case at != start && words[at-step] != 0:
			at -= step
		default:
			at += step
		}
	}
	return visits
}

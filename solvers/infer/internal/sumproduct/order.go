package sumproduct

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/treesearch"
)

// Order is a sequence of elimination, and the labelings of its buckets.
type Order = treesearch.Order

// QuickOrder returns the best of some greedy orders. It has no sequence if all pass the most entries.
func QuickOrder(n *Network, most float64, meter *search.Meter) Order {
	shape := n.shape(nil)
	if sequence := peel(shape); sequence != nil {
		return treesearch.Follow(shape, sequence, most, meter)
	}
	best := treesearch.FindOrder(shape, most, rand.New(rand.NewPCG(0, 0)), meter)
	other := treesearch.Follow(shape, treesearch.Wavefront(shape, meter), min(most, best.Entries), meter)
	if other.Entries < best.Entries {
		return other
	}
	return best
}

// Improve searches for a better order, until it has spent a share of the work that the elimination would take, or
// else the most work. It ends sooner where its gains would not bring the elimination within the affordable work.
// The threads change nothing but its speed.
func Improve(n *Network, best Order, mostWork, affordable float64, threads int, pace Pace) Order {
	const (
		searches    = 2    // side by side
		share       = 0.25 // of the elimination's time
		firstSweeps = 16   // of an anneal; each next one is twice as long
		// After an anneal of so many sweeps, longer ones are hoped to gain a factor of mostGain, divided by the sweeps.
		trialSweeps, mostGain = 64, 0x1p24
	)
	shape := n.shape(nil)
	spent, sweepWork := 0.0, float64(searches*rotationWork*2*len(shape.Factors))
	for sweeps := firstSweeps; ; sweeps *= 2 {
		work := sweepWork * float64(sweeps)
		spent += work
		if spent > min(mostWork, share*entryWork*best.Entries) || work == 0 {
			return best
		}
		var found [searches]Order
		parallel.For(threads, searches, func(_, i int) {
			var meter search.Meter
			rng := rand.New(rand.NewPCG(uint64(sweeps), uint64(i)))
			start := best.Sequence
			if i > 0 { // one search stays near the best order, and the others start afresh
				start = treesearch.LeastFill(shape, math.MaxFloat64, 2, rng, &meter).Sequence
			}
			if start == nil {
				start = best.Sequence
			}
			c := newContraction(shape, start)
			c.anneal(sweeps, i > 0, rng, func() bool { return pace(0) })
			found[i] = treesearch.Follow(shape, c.sequence(), best.Entries, &meter)
		})
		for _, order := range found {
			if order.Entries < best.Entries {
				best = order
			}
		}
		isHopeless := sweeps >= trialSweeps && entryWork*best.Entries*float64(sweeps)/mostGain > affordable
		if isHopeless || !pace(0) {
			return best
		}
	}
}

// Condition returns a tree that holds enough variables to fit in so many bytes, or nil if that would take more than the
// most work. It also holds any whose buckets do most of the work, since small messages stay in the cache.
// This is cutset conditioning, as in Pearl, "Fusion, propagation, and structuring in belief networks".
func Condition(n *Network, sequence []int32, mostBytes, mostWork float64, meter *search.Meter) *Tree {
	const (
		cachedBytes = 1 << 25 // below this, fewer bytes gain nothing
		freeGrowth  = 1.1     // of the work, which the smaller messages pay for
	)
	t := NewTree(n, sequence, nil, Unsplit, meter)
	for t.Work*float64(t.Slices()) <= mostWork {
		if t.Bytes <= min(mostBytes, cachedBytes) {
			return t
		}
		v, growth := t.cheapestToHold()
		switch fits := t.Bytes <= mostBytes; {
		case fits && (v < 0 || growth > freeGrowth || growth*t.Work*float64(t.Slices()) > mostWork):
			return t
		case v < 0:
			return nil
		}
		t = NewTree(n, sequence, append(slices.Clone(t.Held), v), Unsplit, meter)
	}
	return nil
}

// cheapestToHold returns the variable that saves the most memory for the work that it adds, or -1, and by what factor
// the work then grows.
func (t *Tree) cheapestToHold() (best int32, growth float64) {
	const leastGrowth = 0.02 // in logarithms, so that the memory decides among variables that add nothing
	work, bytes := make([]float64, len(t.Counts)), make([]float64, len(t.Counts))
	for i := range t.buckets {
		b := &t.buckets[i]
		size := t.volume(b.separator)
		own := entryWork * size * float64(t.free[b.variable])
		work[b.variable] += own
		for _, v := range b.separator {
			work[v], bytes[v] = work[v]+own, bytes[v]+8*size
		}
	}
	best, bestScore := -1, 0.0
	for v, count := range t.free {
		labels := float64(count)
		grown := labels - (labels-1)*work[v]/t.Work
		shrunk := 1 - (1-1/labels)*bytes[v]/t.Bytes
		if score := -math.Log(shrunk) / (math.Log(grown) + leastGrowth); score > bestScore {
			best, bestScore, growth = int32(v), score, grown
		}
	}
	return best, growth
}

package sumproduct

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/tables"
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
		share = 0.25 // of the elimination's time
		// The first anneal has so many sweeps, and each next one so many times more.
		firstSweeps, growth = 16, 3
		// After an anneal of so many sweeps, longer ones are hoped to gain a factor of mostGain, divided by the sweeps.
		trialSweeps, mostGain = 100, 0x1p22
	)
	shape, spent := n.shape(nil), 0.0
	for sweeps := firstSweeps; ; sweeps *= growth {
		work := annealWork(shape, sweeps)
		spent += work
		if spent > min(mostWork, share*entryWork*best.Entries) || work == 0 {
			return best
		}
		best = annealed(shape, best, sweeps, threads, pace)
		isHopeless := sweeps >= trialSweeps && entryWork*best.Entries*float64(sweeps)/mostGain > affordable
		if isHopeless || !pace(0) {
			return best
		}
	}
}

// searches is how many anneals run side by side. One stays near the best order, and the other leaves it behind.
const searches = 2

func annealWork(shape *tables.Network, sweeps int) (work float64) {
	for _, f := range shape.Factors {
		if len(f.Scope) > 1 {
			work += searches * rotationWork * float64(sweeps)
		}
	}
	return work
}

// annealed returns the best of an order and the anneals that start from it.
func annealed(shape *tables.Network, best Order, sweeps, threads int, pace Pace) Order {
	var found [searches]Order
	parallel.For(threads, searches, func(_, i int) {
		c := newContraction(shape, best.Sequence)
		c.anneal(sweeps, i > 0, rand.New(rand.NewPCG(uint64(sweeps), uint64(i))), func() bool { return pace(0) })
		found[i] = treesearch.Follow(shape, c.sequence(), best.Entries, new(search.Meter))
	})
	for _, order := range found {
		if order.Entries < best.Entries {
			best = order
		}
	}
	return best
}

// Cost returns the work of all the tree's slices, and of touching its memory for the first time.
func (t *Tree) Cost() float64 {
	return t.Work*float64(t.Slices()) + byteWork*t.Bytes
}

// Limits are what an exact tree must keep to.
type Limits struct {
	Bytes, Work float64
	Draws       bool // labelings will be drawn from it
	Threads     int
}

// Condition returns a tree that holds enough variables to fit in the memory, or nil if that would cost too much.
// It goes on holding more while the memory that this saves pays for the work.
// This is cutset conditioning, as in Pearl, "Fusion, propagation, and structuring in belief networks".
func Condition(n *Network, sequence []int32, limits Limits, meter *search.Meter) *Tree {
	const (
		cachedBytes = 1 << 24 // below this, fewer bytes gain nothing
		// The order is annealed again for each variable that is held, for a share of the cost and so many sweeps at most.
		annealShare, fewestSweeps, mostSweeps = 0.005, 64, 1024
		// The search goes on through trees that cost so many times too much, since the next may cost less.
		patience = 4
	)
	var best *Tree
	mostBytes, mostWork := limits.Bytes, limits.Work
	for t := NewTree(n, sequence, nil, Unsplit, meter); ; {
		t.Threads = limits.Threads
		if !limits.Draws {
			t.Checkpoint(mostBytes)
		}
		fits := t.Bytes <= mostBytes && t.Cost() <= mostWork
		if best != nil && t.Cost() >= best.Cost() {
			return best
		} else if fits {
			best = t
		}
		v := t.cheapestToHold()
		if v < 0 || fits && t.Bytes <= cachedBytes || t.Work*float64(t.Slices()) > patience*mostWork {
			return best
		}
		held := append(slices.Clone(t.Held), v)
		shape := n.shape(held)
		if sweeps := int(min(annealShare*min(t.Cost(), mostWork)/(1+annealWork(shape, 1)), mostSweeps)); sweeps >= fewestSweeps {
			order := treesearch.Follow(shape, sequence, math.MaxFloat64, meter)
			sequence = annealed(shape, order, sweeps, limits.Threads, func(float64) bool { return true }).Sequence
		}
		t = NewTree(n, sequence, held, Unsplit, meter)
	}
}

// cheapestToHold returns the variable that saves the most memory for the work that it adds, or -1.
func (t *Tree) cheapestToHold() (best int32) {
	const leastGrowth = 0.02 // in logarithms, so that the memory decides among variables that add nothing
	total := 0.0
	work, bytes := make([]float64, len(t.Counts)), make([]float64, len(t.Counts))
	for i := range t.buckets {
		b := &t.buckets[i]
		size := t.volume(b.separator)
		own := entryWork * size * float64(t.free[b.variable])
		work[b.variable], total = work[b.variable]+own, total+t.workOf(b)
		for _, v := range b.separator {
			work[v], bytes[v] = work[v]+own, bytes[v]+8*size
		}
	}
	best, bestScore := -1, 0.0
	for v, count := range t.free {
		labels := float64(count)
		grown := labels - (labels-1)*work[v]/total
		shrunk := 1 - (1-1/labels)*bytes[v]/(8*t.entries)
		if score := -math.Log(shrunk) / (math.Log(grown) + leastGrowth); score > bestScore {
			best, bestScore = int32(v), score
		}
	}
	return best
}

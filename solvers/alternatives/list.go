package alternatives

import (
	"hash/crc32"
	"math"
	"slices"
	"sort"

	"github.com/quench-mrf/quench/internal/buffer"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// list chooses from the labelings that were found: the best, then the best that is far enough from it, and so on.
type list struct {
	length, apart int
	chosen        []mrf.Solution
	// found has more than the chosen only where labelings must be apart, since one that is too near a chosen one may be
	// wanted once that is displaced.
	found    ranking
	settled  int // how many of the chosen are proved, so that later proofs may rest on them
	isProved bool
}

// limit returns the energy that a labeling must be below to change the list.
func (l *list) limit() float64 { return l.energyAt(l.length - 1) }

func (l *list) isFull() bool { return len(l.chosen) == l.length }

func (l *list) energyAt(place int) float64 {
	if place >= len(l.chosen) {
		return math.Inf(1)
	}
	return l.chosen[place].Energy
}

func (l *list) add(s mrf.Solution) {
	if math.IsInf(s.Energy, 1) {
		return
	}
	l.found.insert(s)
	if l.apart == 1 {
		l.found.keepBest(l.length)
		l.chosen = l.found.solutions
		return
	}
	l.chosen = l.chosen[:l.settled]
	for _, next := range l.found.solutions {
		isNear := func(other mrf.Solution) bool { return !differ(next.Labels, other.Labels, l.apart) }
		if len(l.chosen) < l.length && !slices.ContainsFunc(l.chosen, isNear) {
			l.chosen = append(l.chosen, next)
		}
	}
}

// ranking holds distinct solutions, sorted by energy.
type ranking struct {
	solutions []mrf.Solution
	hashes    []uint32 // of their labels, since thousands may tie and differ in a label or two
}

// insert puts a solution after those that are no worse, unless it is among them.
func (r *ranking) insert(s mrf.Solution) {
	hash := crc32.ChecksumIEEE(buffer.Bytes(s.Labels))
	at := sort.Search(len(r.solutions), func(i int) bool { return r.solutions[i].Energy > s.Energy })
	for i := at - 1; i >= 0 && r.solutions[i].Energy == s.Energy; i-- {
		if r.hashes[i] == hash && slices.Equal(r.solutions[i].Labels, s.Labels) {
			return
		}
	}
	r.solutions, r.hashes = slices.Insert(r.solutions, at, s), slices.Insert(r.hashes, at, hash)
}

func (r *ranking) keepBest(most int) {
	most = min(most, len(r.solutions))
	r.solutions, r.hashes = r.solutions[:most], r.hashes[:most]
}

// differ reports whether two labelings differ in so many labels at least.
func differ(a, b []int32, least int) bool {
	for v := 0; v < len(a) && least > 0; v++ {
		if a[v] != b[v] {
			least--
		}
	}
	return least <= 0
}

package alternatives

import (
	"math"
	"slices"
	"sort"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// list chooses from the labelings that were found: the best, then the best that is far enough from it, and so on.
type list struct {
	length, apart int
	chosen        []mrf.Solution
	// found is sorted by energy. It is kept only where labelings must be apart, since one that is too near a chosen one
	// may be wanted once that is displaced.
	found    []mrf.Solution
	settled  int // how many of the chosen are proved, so that later proofs may rest on them
	isProved bool
}

// limit returns the energy that a labeling must be below to change the list.
func (l *list) limit() float64 { return l.energyAt(l.length - 1) }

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
	if l.apart == 1 {
		l.chosen = inserted(l.chosen, s)
		l.chosen = l.chosen[:min(len(l.chosen), l.length)]
		return
	}
	l.found, l.chosen = inserted(l.found, s), l.chosen[:l.settled]
	for _, next := range l.found {
		isNear := func(other mrf.Solution) bool { return !differ(next.Labels, other.Labels, l.apart) }
		if len(l.chosen) < l.length && !slices.ContainsFunc(l.chosen, isNear) {
			l.chosen = append(l.chosen, next)
		}
	}
}

// inserted puts a solution after those that are no worse, unless it is among them.
func inserted(sorted []mrf.Solution, s mrf.Solution) []mrf.Solution {
	at := sort.Search(len(sorted), func(i int) bool { return sorted[i].Energy > s.Energy })
	for i := at - 1; i >= 0 && sorted[i].Energy == s.Energy; i-- {
		if slices.Equal(sorted[i].Labels, s.Labels) {
			return sorted
		}
	}
	return slices.Insert(sorted, at, s)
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

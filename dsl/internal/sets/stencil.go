// Package sets lists the pairs and the cliques that a model's loops walk. Sites are row-major positions.
package sets

import (
	"math"
	"slices"
	"sort"

	"github.com/quench-mrf/quench/dsl/array"
)

// Stencil lists, for each site p in order, the sites q at some offsets from it, each with a tag k.
// It stores no pair: finding the n-th takes a binary search, and the next ones constant time each.
type Stencil struct {
	shape []int
	moves []Move
	count int
}

func (s *Stencil) add(offset []int, tag int) {
	m, sites := Move{shape: s.shape, tag: tag, Offset: slices.Clone(offset)}, 1
	for axis, n := range s.shape {
		from, to := max(0, -offset[axis]), min(n, n-offset[axis])
		if from >= to {
			return
		}
		m.from, m.to, m.Step, sites = append(m.from, from), append(m.to, to), m.Step*n+offset[axis], sites*(to-from)
	}
	s.moves, s.count = append(s.moves, m), s.count+sites
}

// Offsets returns the pairs p, p + offsets[k], which wrap around the borders or else lie inside them.
func Offsets(shape []int, offsets [][]int, wrap bool) *Stencil {
	s := &Stencil{shape: shape}
	for k, offset := range offsets {
		choices := make([][]int, len(shape))
		for axis, n := range shape {
			choices[axis] = []int{offset[axis]}
			if wrap && n > 0 {
				forward := (offset[axis]%n + n) % n
				choices[axis] = []int{forward, forward - n}
			}
		}
		eachChoice(choices, func(offset []int) { s.add(offset, k) })
	}
	return s
}

// Near returns each pair of sites once that are at most so far apart, the earlier site first.
func Near(shape []int, radius float64, wrap bool) *Stencil {
	distance := func(axis, d int) float64 {
		if d = max(d, -d); wrap {
			d = min(d, shape[axis]-d)
		}
		return float64(d)
	}
	choices := make([][]int, len(shape))
	for axis, n := range shape {
		for d := 1 - n; d < n; d++ {
			if distance(axis, d) <= radius {
				choices[axis] = append(choices[axis], d)
			}
		}
	}
	s, origin := &Stencil{shape: shape}, make([]int, len(shape))
	eachChoice(choices, func(offset []int) {
		squared := 0.0
		for axis, d := range offset {
			squared += distance(axis, d) * distance(axis, d)
		}
		if slices.Compare(offset, origin) > 0 && math.Sqrt(squared) <= radius {
			s.add(offset, 0)
		}
	})
	return s
}

// eachChoice calls do with each way to take one number from every list, the last list running fastest.
func eachChoice(lists [][]int, do func([]int)) {
	choice := make([]int, len(lists))
	var choose func(axis int)
	choose = func(axis int) {
		if axis == len(lists) {
			do(choice)
			return
		}
		for _, choice[axis] = range lists[axis] {
			choose(axis + 1)
		}
	}
	choose(0)
}

// Len returns the number of pairs.
func (s *Stencil) Len() int { return s.count }

// locate sets at to the coordinates of a site.
func locate(site int, shape, at []int) {
	for axis := len(shape) - 1; axis > 0; axis-- {
		site, at[axis] = site/shape[axis], site%shape[axis]
	}
	at[0] = site
}

// before returns the number of pairs whose p comes before these coordinates.
func (s *Stencil) before(at []int) int {
	total := 0
	for i := range s.moves {
		m, sites, inside := &s.moves[i], 0, true
		for axis, x := range at {
			if sites *= m.to[axis] - m.from[axis]; inside {
				sites += min(max(x, m.from[axis]), m.to[axis]) - m.from[axis]
				inside = m.from[axis] <= x && x < m.to[axis]
			}
		}
		total += sites
	}
	return total
}

// Fill writes p, q and k of n pairs, from the pair first on, to the columns from row at on.
func (s *Stencil) Fill(first, n int, columns [][]float64, at int) {
	ps, qs, ks := columns[0][at:at+n], columns[1][at:at+n], columns[2][at:at+n]
	place := make([]int, len(s.shape))
	site := sort.Search(array.Size(s.shape), func(site int) bool {
		locate(site+1, s.shape, place)
		return s.before(place) > first
	})
	locate(site, s.shape, place)
	skip := first - s.before(place)
	active := make([][2]float64, 0, min(len(s.moves), 16))
	for i := 0; i < n; {
		var run int
		locate(site, s.shape, place)
		active, run = s.run(place, active[:0])
		for p := float64(site); p < float64(site+run) && i < n; p++ {
			for _, m := range active[skip:min(len(active), skip+n-i)] {
				ps[i], qs[i], ks[i] = p, p+m[0], m[1]
				i++
			}
			skip = 0
		}
		site += run
	}
}

// run returns the step and tag of each move that fits at a place, and for how many sites of its row that stays so.
func (s *Stencil) run(place []int, active [][2]float64) ([][2]float64, int) {
	last := len(place) - 1
	end := s.shape[last]
	for i := range s.moves {
		m, fits := &s.moves[i], true
		for axis, x := range place[:last] {
			fits = fits && m.from[axis] <= x && x < m.to[axis]
		}
		switch {
		case !fits || place[last] >= m.to[last]:
		case place[last] < m.from[last]:
			end = min(end, m.from[last])
		default:
			active, end = append(active, [2]float64{float64(m.Step), float64(m.tag)}), min(end, m.to[last])
		}
	}
	return active, end - place[last]
}

// AllPairs lists each pair p < q of so many sites.
type AllPairs int

// Len returns the number of pairs.
func (a AllPairs) Len() int { return a.before(int(a)) }

func (a AllPairs) before(p int) int { return p * (2*int(a) - p - 1) / 2 }

// Fill writes p and q of n pairs, from the pair first on, to the columns from row at on.
func (a AllPairs) Fill(first, n int, columns [][]float64, at int) {
	p := sort.Search(int(a), func(p int) bool { return a.before(p+1) > first })
	q := p + 1 + first - a.before(p)
	for i := at; i < at+n; i++ {
		columns[0][i], columns[1][i] = float64(p), float64(q)
		if q++; q == int(a) {
			p++
			q = p + 1
		}
	}
}

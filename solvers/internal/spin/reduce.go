package spin

import (
	"math"

	"github.com/quench-mrf/quench/internal/buffer"
)

// Reduce removes variables in ways that keep an optimum. It fixes each one whose field outweighs its free couplings.
// Then it minimises out an independent set of those that one coupling dominates, or that have three couplings at most,
// counting a field as one. It returns how many variables are left, and Eliminate must follow before the Level is used.
func (l *Level) Reduce(fine *Glass) int {
	l.begin(fine)
	l.fixDominated()
	const kept = 0
	for v := range int32(fine.Len()) {
		if l.group[v] != unvisited || !l.isRemovable(v) {
			continue
		}
		l.group[v] = eliminated
		to, _ := fine.Row(v)
		for _, u := range to {
			if l.group[u] == unvisited {
				l.group[u] = kept
			}
		}
	}
	for v, group := range l.group {
		if group == unvisited || group == kept {
			l.group[v], l.sign[v] = int32(len(l.root)), 1
			l.root = append(l.root, int32(v))
		}
	}
	return len(l.root)
}

// fixDominated leaves, for each free variable, its field with the fixed neighbours', and the sum of its free couplings' sizes.
func (l *Level) fixDominated() {
	g := l.fine
	l.field, l.slack = append(l.field[:0], g.Field...), buffer.Resized(l.slack, g.Len())
	stack := l.stack[:0]
	check := func(v int32) {
		if math.Abs(l.field[v]) >= l.slack[v] {
			l.group[v], l.sign[v], stack = fixed, against(l.field[v]), append(stack, v)
		}
	}
	for v := range int32(g.Len()) {
		_, j := g.Row(v)
		sum := 0.0
		for _, coupling := range j {
			sum += math.Abs(coupling)
		}
		l.slack[v] = sum
		check(v)
	}
	for next := 0; next < len(stack); next++ {
		to, j := g.Row(stack[next])
		sign := float64(l.sign[stack[next]])
		for i, u := range to {
			if l.group[u] != fixed {
				l.field[u] += sign * j[i]
				l.slack[u] -= math.Abs(j[i])
				check(u)
			}
		}
	}
	l.stack = stack
}

func (l *Level) isRemovable(v int32) bool {
	to, j := l.fine.Row(v)
	free, largest := 0, 0.0
	for i, u := range to {
		if size := math.Abs(j[i]); l.group[u] != fixed {
			free, largest = free+1, max(largest, size)
		}
	}
	isDominated := 2*largest >= l.slack[v]+math.Abs(l.field[v])
	return isTriangle(free, l.field[v]) || isDominated
}

// isTriangle reports whether a star has three couplings at most, counting a field as one.
func isTriangle(couplings int, field float64) bool {
	if field != 0 {
		couplings++
	}
	return couplings <= 3
}

// Eliminate makes the coarse glass of what Reduce has left.
func (l *Level) Eliminate(coarse *Glass) {
	coarse.Field = buffer.Resized(coarse.Field, len(l.root))
	for group, v := range l.root {
		coarse.Field[group] = l.field[v]
		to, j := l.fine.Row(v)
		for i, u := range to {
			if other := l.group[u]; other > int32(group) {
				l.bonds = append(l.bonds, bond{int32(group), other, j[i]})
			}
		}
	}
	for v, group := range l.group {
		if group != eliminated {
			continue
		}
		to, j := l.addStar(int32(v))
		if isTriangle(len(to), l.field[v]) {
			l.starToTriangle(coarse, to, j, l.field[v])
		} else {
			l.follow(coarse, to, j, l.field[v])
		}
	}
	l.buildRows(coarse)
}

// addStar keeps the field of v and its couplings to free neighbours, and returns the latter.
func (l *Level) addStar(v int32) ([]int32, []float64) {
	stars := &l.stars
	to, j := l.fine.Row(v)
	for i, u := range to {
		if l.group[u] >= 0 {
			stars.To, stars.J = append(stars.To, u), append(stars.J, j[i])
		}
	}
	stars.Field, stars.Start = append(stars.Field, l.field[v]), append(stars.Start, int32(len(stars.To)))
	return stars.Row(int32(stars.Len() - 1))
}

// follow hands the terms of a star to the neighbour that dominates it.
func (l *Level) follow(coarse *Glass, to []int32, j []float64, field float64) {
	dominant := 0
	for i, coupling := range j {
		if math.Abs(coupling) > math.Abs(j[dominant]) {
			dominant = i
		}
	}
	leader, sign := l.group[to[dominant]], float64(against(j[dominant]))
	coarse.Field[leader] += sign * field
	for i, u := range to {
		if i != dominant {
			l.bonds = append(l.bonds, bond{leader, l.group[u], sign * j[i]})
		}
	}
}

// starToTriangle writes -|a·s₁ + b·s₂ + c·s₃|, the least that a star can cost, as couplings between its ends.
// The field is a coupling to a spin that is always +1.
func (l *Level) starToTriangle(coarse *Glass, to []int32, j []float64, field float64) {
	ends, star := [3]int32{fixed, fixed, fixed}, [3]float64{2: field}
	for i, u := range to {
		ends[i], star[i] = l.group[u], j[i]
	}
	for _, corner := range [...][3]int{{0, 1, 2}, {0, 2, 1}, {1, 2, 0}} {
		u, w, a, b, c := ends[corner[0]], ends[corner[1]], star[corner[0]], star[corner[1]], math.Abs(star[corner[2]])
		coupling := (max(math.Abs(a-b), c) - max(math.Abs(a+b), c)) / 2
		if w >= 0 {
			l.bonds = append(l.bonds, bond{u, w, coupling})
		} else if u >= 0 {
			coarse.Field[u] += coupling
		}
	}
}

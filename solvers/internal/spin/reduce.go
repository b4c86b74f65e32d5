package spin

import "math"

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
			l.root, l.Coarse.Field = append(l.root, int32(v)), append(l.Coarse.Field, l.field[v])
		}
	}
	return len(l.root)
}

// fixDominated leaves, for each free variable, its field with the fixed neighbours', and the sum of its free couplings' sizes.
func (l *Level) fixDominated() {
	g := l.fine
	l.field, l.slack = append(l.field[:0], g.Field...), resized(l.slack, g.Len())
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

// freeArcs returns how many free neighbours v has, and the index in its row of the strongest, if that one dominates, or -1.
func (l *Level) freeArcs(v int32) (count, dominant int) {
	to, j := l.fine.Row(v)
	largest := 0.0
	for i, u := range to {
		if l.group[u] != fixed {
			if count++; math.Abs(j[i]) > largest {
				largest, dominant = math.Abs(j[i]), i
			}
		}
	}
	if count == 0 || 2*largest < l.slack[v]+math.Abs(l.field[v]) {
		dominant = -1
	}
	return count, dominant
}

func (l *Level) isRemovable(v int32) bool {
	count, dominant := l.freeArcs(v)
	return dominant >= 0 || count <= 2 || count == 3 && l.field[v] == 0
}

// Eliminate makes the coarse glass of what Reduce has left.
func (l *Level) Eliminate() {
	for v, group := range l.group {
		to, j := l.fine.Row(int32(v))
		if group >= 0 {
			for i, u := range to {
				if other := l.group[u]; other > group {
					l.bonds = append(l.bonds, bond{group, other, j[i]})
				}
			}
		} else if group == eliminated {
			if _, dominant := l.freeArcs(int32(v)); dominant >= 0 {
				l.follow(int32(v), dominant)
			} else {
				l.starToTriangle(int32(v))
			}
		}
	}
	l.buildRows()
}

// follow hands the terms of v to the neighbour that decides it.
func (l *Level) follow(v int32, dominant int) {
	to, j := l.fine.Row(v)
	leader, sign := l.group[to[dominant]], float64(against(j[dominant]))
	l.Coarse.Field[leader] += sign * l.field[v]
	for i, u := range to {
		if other := l.group[u]; other >= 0 && i != dominant {
			l.bonds = append(l.bonds, bond{leader, other, sign * j[i]})
		}
	}
}

// starToTriangle writes -|a·s₁ + b·s₂ + c·s₃|, the least that v can cost, as couplings between its neighbours.
// The field is a coupling to a spin that is always +1.
func (l *Level) starToTriangle(v int32) {
	ends, star, n := [3]int32{fixed, fixed, fixed}, [3]float64{2: l.field[v]}, 0
	to, j := l.fine.Row(v)
	for i, u := range to {
		if l.group[u] >= 0 {
			ends[n], star[n] = l.group[u], j[i]
			n++
		}
	}
	for _, corner := range [...][3]int{{0, 1, 2}, {0, 2, 1}, {1, 2, 0}} {
		u, w, a, b, c := ends[corner[0]], ends[corner[1]], star[corner[0]], star[corner[1]], math.Abs(star[corner[2]])
		coupling := (max(math.Abs(a-b), c) - max(math.Abs(a+b), c)) / 2
		if w >= 0 {
			l.bonds = append(l.bonds, bond{u, w, coupling})
		} else if u >= 0 {
			l.Coarse.Field[u] += coupling
		}
	}
}

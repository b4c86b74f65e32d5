package mrf

import (
	"math"
	"math/bits"
	"slices"
)

// CheapCeiling returns the least ceiling, from limit above a table's least cost up, such that no cost lies between it
// and twice as far above the least. In a submodular table the sets that cost no more then form a lattice.
func CheapCeiling(values []float64, limit float64) float64 {
	least := slices.Min(values)
	for raised := true; raised; {
		raised = false
		for _, cost := range values {
			if above := cost - least; above > limit && above <= 2.5*limit && above <= math.MaxFloat64 {
				limit, raised = above, true
			}
		}
	}
	return min(least+1.1*limit, math.MaxFloat64)
}

// breakTable looks for two sets, as indexes into a table over binary variables, that break the submodular inequality.
// Neighbouring sets suffice only among costs of one magnitude, so it looks again below each gap in the costs.
func breakTable(values []float64) (a, b int, found bool) {
	least := slices.Min(values)
	for ceiling := math.MaxFloat64; least <= ceiling; {
		search := tableSearch{values: values, ceiling: ceiling}
		spread, cheap := 0.0, 0
		for _, cost := range values {
			if cost <= ceiling {
				spread, cheap, search.largest = max(spread, cost-least), cheap+1, max(search.largest, math.Abs(cost))
			}
		}
		if cheap < 2 {
			break
		}
		if search.run() {
			return search.a, search.b, true
		}
		ceiling = CheapCeiling(values, 1e-7*spread)
		if ceiling >= least+spread {
			break
		}
	}
	return 0, 0, false
}

// tableSearch checks that the sets that cost at most the ceiling form a lattice, and that costs are submodular on it.
type tableSearch struct {
	values           []float64
	ceiling, largest float64
	a, b             int
}

func (s *tableSearch) broken(a, b int) bool {
	s.a, s.b = a, b
	return breaks(s.values[a], s.values[b], s.values[a&b], s.values[a|b], s.largest)
}

func (s *tableSearch) run() bool {
	// closures[i] is the smallest cheap set that holds i, and the last entry is the smallest of all.
	n := bits.TrailingZeros(uint(len(s.values)))
	closures := slices.Repeat([]int{-1}, n+1)
	for set, cost := range s.values {
		for rest := set | 1<<n; rest != 0 && cost <= s.ceiling; rest &= rest - 1 {
			closure := &closures[bits.TrailingZeros(uint(rest))]
			if *closure >= 0 && *closure&^set != 0 && s.broken(*closure, set) {
				return true
			}
			*closure &= set
		}
	}
	steps := make([]int, 0, n)
	for set, cost := range s.values {
		if cost > s.ceiling {
			continue
		}
		steps = steps[:0]
		for _, closure := range closures[:n] {
			if closure < 0 || closure&^set == 0 {
				continue
			}
			if s.broken(set, closure) || slices.ContainsFunc(steps, func(other int) bool { return s.broken(other, set|closure) }) {
				return true
			}
			steps = append(steps, set|closure)
		}
	}
	return false
}

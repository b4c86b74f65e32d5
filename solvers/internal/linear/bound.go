package linear

// What the multipliers prove. Nothing here relies on how they were found.

import (
	"math"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// lagrangian returns the least, over the literals that are left, of some costs plus each row's multiplier times its excess,
// less what rounding may have added. It overwrites the costs with the prices. A multiplier of the wrong sign counts as 0.
func (s *simplex) lagrangian(prices []float64, constant float64, rows func(yield func(row int32, multiplier float64) bool)) float64 {
	var total mrf.Sum
	total.Add(constant)
	size, entries := 0.0, 0
	for row, multiplier := range rows {
		limit := s.High[row]
		if multiplier < 0 {
			limit = s.Low[row]
		}
		if multiplier == 0 || math.IsInf(limit, 0) {
			continue
		}
		literals, amounts := s.Row(row)
		for i, literal := range literals {
			prices[literal] += multiplier * amounts[i]
		}
		total.Add(-multiplier * limit)
		size, entries = size+math.Abs(multiplier)*(math.Abs(limit)+1), entries+len(literals)
	}
	for v := range s.variables() {
		least := math.Inf(1)
		for literal := s.first[v]; literal < s.first[v+1]; literal++ {
			if s.allowed[literal] && prices[literal] < least {
				least = prices[literal]
			}
		}
		total.Add(least)
		size += math.Abs(least)
	}
	s.spend(int64(2*entries + 2*len(prices)))
	const rounding = 1e-14
	return total.Value() - rounding*size
}

// bound returns a bound on every labeling that is left, and fills in the price of each literal. A labeling costs at least
// the bound plus what each of its literals costs above its variable's cheapest.
func (s *simplex) bound(prices []float64) float64 {
	copy(prices, s.costs)
	return s.lagrangian(prices, s.constant, func(yield func(int32, float64) bool) {
		for _, t := range s.tight {
			yield(t.row, s.multipliers[t.row])
		}
	})
}

// provesInfeasible reports whether the last step's direction is a certificate that no labeling is left (Farkas).
func (s *simplex) provesInfeasible() bool {
	t := &s.step
	s.buffer = append(s.buffer[:0], make([]float64, len(s.costs))...)
	return s.lagrangian(s.buffer, 0, func(yield func(int32, float64) bool) {
		for i, by := range t.direction {
			yield(s.tight[i].row, by)
		}
		yield(t.entering.row, t.entering.side)
	}) > feasibility/100
}

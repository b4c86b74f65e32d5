package submodular

import (
	"math"
	"math/bits"
	"slices"
)

// shape is a finite submodular function taken apart: a constant, slopes, cuts, and a term that is never negative and is
// 0 on the whole set, so that zeros are a base of it.
type shape struct {
	empty       float64 // the cost of the empty set
	least, span float64 // of all costs
	slope       float64 // of every member
	slopes      []float64
	cuts        []Edge // between positions
	kind        Kind
	from        int32 // where the term's costs start in Values, or -1 if there is no term
}

func (s *shape) reset(costs []float64) {
	least := slices.Min(costs)
	*s = shape{empty: costs[0], least: least, span: slices.Max(costs) - least, slopes: s.slopes[:0], cuts: s.cuts[:0], from: -1}
}

// fitCount takes apart a concave function of the count.
func (s *shape) fitCount(p *Problem, costs []float64) {
	s.reset(costs)
	s.addCount(p, costs)
}

func (s *shape) addCount(p *Problem, costs []float64) {
	n := len(costs) - 1
	s.slope = (costs[n] - costs[0]) / float64(n)
	switch {
	case n < 2 || isLinear(costs):
	case n == 2:
		cut := costs[1] - costs[0] - s.slope
		s.cuts = append(s.cuts, Edge{0, 1, cut, cut})
	default:
		s.kind, s.from = Count, int32(len(p.Values))
		p.Values = slices.Grow(p.Values, n+1)
		for k, cost := range costs[:n] {
			p.Values = append(p.Values, max(cost-costs[0]-s.slope*float64(k), 0))
		}
		p.Values = append(p.Values, 0)
	}
}

// fitTable takes apart a table whose last member runs fastest.
func (s *shape) fitTable(p *Problem, given []float64) {
	s.reset(given)
	n := bits.TrailingZeros(uint(len(given)))
	if n == 0 {
		return
	}
	from := len(p.Values)
	for set := range given {
		p.Values = append(p.Values, given[bits.Reverse32(uint32(set))>>(32-n)]-given[0])
	}
	costs := p.Values[from:]
	rounding := 1e-15 * float64(n*n) * (math.Abs(s.least) + s.span)
	if counts, ok := s.findCutsAndCount(costs, n, rounding); ok {
		p.Values = p.Values[:from]
		s.addCount(p, counts[:n+1])
		return
	}
	// The slopes are the mean of the vertices of the two opposite orders.
	s.cuts, s.slopes, s.kind, s.from = s.cuts[:0], s.slopes[:0], Table, int32(from)
	whole := len(costs) - 1
	for i := range n {
		below, above := 1<<i-1, whole&^(2<<i-1)
		s.slopes = append(s.slopes, (costs[below|1<<i]-costs[below]+costs[above|1<<i]-costs[above])/2)
	}
	for set := range costs {
		for rest := set; rest != 0; rest &= rest - 1 {
			costs[set] -= s.slopes[bits.TrailingZeros(uint(rest))]
		}
		costs[set] = max(costs[set], 0)
	}
	costs[whole] = 0
}

// findCutsAndCount tries to write a table as slopes, cuts and a function of the count, which it returns. Every table of
// three members has this form, and so has the root of the cut of a 2×2 window. The count takes over the weakest coupling
// of any pair, so it is concave: that pair would otherwise break submodularity.
func (s *shape) findCutsAndCount(costs []float64, n int, rounding float64) (counts [32]float64, ok bool) {
	coupling := func(i, j int) float64 { return costs[1<<i] + costs[1<<j] - costs[1<<i|1<<j] }
	weakest := math.Inf(1)
	for i := range n {
		s.slopes = append(s.slopes, costs[1<<i])
		for j := range i {
			weakest = min(weakest, coupling(i, j))
		}
	}
	for i := range n {
		for j := range i {
			if cut := (coupling(i, j) - weakest) / 2; cut > rounding/float64(n*n) {
				s.cuts = append(s.cuts, Edge{int32(j), int32(i), cut, cut})
				s.slopes[i] -= cut
				s.slopes[j] -= cut
			}
		}
	}
	for set, rest := range costs {
		for i, slope := range s.slopes {
			rest -= slope * float64(set>>i&1)
		}
		for _, cut := range s.cuts {
			rest -= cut.Out * float64((set>>cut.U^set>>cut.V)&1)
		}
		if k := bits.OnesCount(uint(set)); set == 1<<k-1 {
			counts[k] = rest
			if math.Abs(rest) <= rounding {
				counts[k] = 0
			}
		} else if math.Abs(rest-counts[k]) > 2*rounding {
			return counts, false
		}
	}
	return counts, true
}

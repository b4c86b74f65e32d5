package emit

// The variables of a sum and their scales, in a form that equal sums share.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// members is the variables of a sum. Equal lists are one value.
type members struct {
	ids    []int32
	scales []float64 // nil where each is 1
	total  float64   // of the scales
	next   *members  // with the same hash
}

func (m *members) scale(i int) float64 {
	if m.scales == nil {
		return 1
	}
	return m.scales[i]
}

// listOf returns members whose scales, times a factor, are these weights. It leaves out those of weight 0.
func (e *emitter) listOf(ids []int32, weights []float64) (list *members, factor float64) {
	m := &members{ids: make([]int32, 0, len(ids))}
	uniform := true
	for i, weight := range weights {
		if weight != 0 {
			uniform = uniform && (factor == 0 || weight == factor)
			m.ids, factor = append(m.ids, ids[i]), weight
		}
	}
	m.total = float64(len(m.ids))
	if !uniform {
		m.scales = slices.DeleteFunc(slices.Clone(weights), func(weight float64) bool { return weight == 0 })
		factor = normalise(m.scales)
		var total mrf.Sum
		for _, scale := range m.scales {
			total.Add(scale)
		}
		m.total = total.Value()
	}
	hash := hashOf(e.large.seed, m.ids) + hashOf(e.large.seed, m.scales)
	for list = e.large.lists[hash]; list != nil; list = list.next {
		if slices.Equal(list.ids, m.ids) && slices.Equal(list.scales, m.scales) {
			return list, factor
		}
	}
	e.large.held += float64(8*len(m.ids) + 16*len(m.scales) + 4*cliqueBytes)
	e.env.Afford(e.large.held, "the cliques")
	m.next, e.large.lists[hash] = e.large.lists[hash], m
	return m, factor
}

// normalise divides weights by a factor, which it returns. If all are negative they become positive. If all are short
// decimals they become whole numbers with no common divisor, which solvers add exactly in any order.
func normalise(weights []float64) (factor float64) {
	factor = 1
	if slices.Max(weights) < 0 {
		factor = -1
		for i := range weights {
			weights[i] = -weights[i]
		}
	}
	shift, isDecimal := decimalShift(weights)
	if !isDecimal {
		return factor
	}
	divisor := int64(0)
	for i, weight := range weights {
		weights[i] = math.Round(weight * shift)
		for rest := int64(math.Abs(weights[i])); rest != 0 && divisor != 1; {
			divisor, rest = rest, divisor%rest
		}
	}
	for i := range weights {
		weights[i] /= float64(divisor)
	}
	return factor * float64(divisor) / shift
}

// decimalShift returns the least power of ten that makes the weights whole, if their total is then still exact.
func decimalShift(weights []float64) (shift float64, ok bool) {
	const largestTotal, largestShift = 1 << 46, 1e18
	const rounding = 3e-16 // a weight may be a product of two decimals
	shift, total := 1.0, 0.0
	for _, weight := range weights {
		total += math.Abs(weight)
		for total*shift <= largestTotal && shift <= largestShift && math.Abs(math.Round(weight*shift)/shift-weight) > rounding*math.Abs(weight) {
			shift *= 10
		}
		if total*shift > largestTotal || shift > largestShift {
			return 0, false
		}
	}
	return shift, true
}

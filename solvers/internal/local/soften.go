package local

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	// A cost is hard if it is hardFloor at least, and lies above a gap of hardGap binary orders that no cost falls in.
	// The floor keeps rounding noise, such as 1e-17 beside 1, from making ordinary costs look hard.
	hardFloor = 1 << 19
	hardGap   = 16
	// hardSpan is the most that a hard cost may be, in penalties.
	hardSpan = 1 << 20
)

// softener maps costs to finite ones of a range that sums of moves can hold.
type softener struct {
	hard    float64 // the least magnitude that is changed
	factor  float64 // what hard finite costs are multiplied by
	penalty float64
	largest []float64 // for each table, its largest finite magnitude; nil if no finite cost is hard
}

func exactSoftener() softener { return softener{hard: math.Inf(1), penalty: 0x1p700} }

func (s *softener) cost(cost float64) float64 {
	if math.Abs(cost) < s.hard {
		return cost
	}
	return s.hardCost(cost)
}

func (s *softener) hardCost(cost float64) float64 {
	if !(math.Abs(cost) <= math.MaxFloat64) {
		return s.penalty
	}
	return min(max(cost*s.factor, -hardSpan*s.penalty), hardSpan*s.penalty)
}

// shrinks reports whether an edge has a hard cost that is finite.
func (s *softener) shrinks(table int32, weight float64) bool {
	return s.largest != nil && math.Abs(weight)*s.largest[table] >= s.hard
}

func newSoftener(m *mrf.Model) softener {
	s := softener{hard: math.Inf(1), factor: 1}
	spans := tableSpans(m)
	reach, top := s.reach(m, spans)
	if top >= hardFloor {
		if s.hard = hardThreshold(m, spans); s.hard <= top {
			for _, span := range spans {
				s.largest = append(s.largest, span.magnitude())
			}
			reach, _ = s.reach(m, spans)
		}
	}
	if s.penalty = 1.25 * reach; reach == 0 {
		s.penalty = 1
	}
	if s.largest != nil {
		s.factor = min(1, s.penalty/s.hard)
		s.penalty *= min(max(top/s.hard, 1), hardSpan)
	}
	return s
}

// span is the range of some costs. An empty one has low above high.
type span struct{ low, high float64 }

func (s span) width() float64 { return max(s.high-s.low, 0) }

func (s span) magnitude() float64 { return max(-s.low, s.high, 0) }

// spanOf returns the range of the costs whose magnitudes are below a limit.
func spanOf(costs []float64, limit float64) span {
	s := span{math.Inf(1), math.Inf(-1)}
	for _, cost := range costs {
		if math.Abs(cost) >= limit {
			continue
		}
		if cost < s.low {
			s.low = cost
		}
		if cost > s.high {
			s.high = cost
		}
	}
	return s
}

func tableCosts(t *mrf.Table) []float64 {
	if t.Values == nil {
		return []float64{t.Same, t.Apart}
	}
	return t.Values
}

func tableSpans(m *mrf.Model) []span {
	spans := make([]span, len(m.Tables()))
	for i := range spans {
		spans[i] = spanOf(tableCosts(&m.Tables()[i]), math.Inf(1))
	}
	return spans
}

// cliqueCosts calls visit with each clique and its potential's costs, or a sample of them where they are a function.
func cliqueCosts(m *mrf.Model, visit func(c *mrf.Clique, costs []float64)) {
	samples := make([][]float64, len(m.Potentials()))
	for index := range int32(m.NumCliques()) {
		c := m.Clique(index)
		if samples[c.Potential] == nil {
			samples[c.Potential] = sampleCosts(&m.Potentials()[c.Potential], len(c.Members))
		}
		visit(&c, samples[c.Potential])
	}
}

func sampleCosts(p *mrf.Potential, members int) []float64 {
	const samples = 4
	costs := []float64{}
	switch p.Kind {
	case mrf.Tabulated:
		return p.Values
	case mrf.Custom:
		on := make([]bool, members)
		for i := range samples + 1 {
			for position := range members * i / samples {
				on[position] = true
			}
			costs = append(costs, p.Func(on))
		}
	default:
		for _, curve := range p.Curves {
			if curve.Func == nil {
				curve.Low, curve.High = 0, float64(len(curve.Values))
			}
			costs = append(costs, curve.At(1))
			for i := range samples + 1 {
				costs = append(costs, curve.At(curve.Low+(curve.High-curve.Low)*float64(i)/samples))
			}
		}
	}
	slices.Sort(costs)
	return slices.Compact(costs)
}

// reach returns the most that costs below s.hard can change with one variable, and the largest magnitude among them.
func (s *softener) reach(m *mrf.Model, spans []span) (reach, top float64) {
	sums := make([]float64, m.NumVariables())
	for v := range int32(len(sums)) {
		if m.HasUnary(v) {
			own := spanOf(m.Unary(v), s.hard)
			sums[v], top = own.width(), max(top, own.magnitude())
		}
	}
	edges := m.Edges()
	for e, table := range edges.Table {
		own, weight := spans[table], math.Abs(edges.Weight[e])
		if s.shrinks(table, weight) {
			own = spanOf(tableCosts(&m.Tables()[table]), s.hard/weight)
		}
		width := weight * own.width()
		sums[edges.U[e]] += width
		sums[edges.V[e]] += width
		top = max(top, weight*own.magnitude())
	}
	cliqueCosts(m, func(c *mrf.Clique, costs []float64) {
		own := spanOf(costs, s.hard/math.Abs(c.Weight))
		for _, v := range c.Members {
			sums[v] += math.Abs(c.Weight) * own.width()
		}
		top = max(top, math.Abs(c.Weight)*own.magnitude())
	})
	return spanOf(sums, math.Inf(1)).magnitude(), top
}

// hardThreshold returns the power of two just below the hard finite costs, or +Inf if there are none.
func hardThreshold(m *mrf.Model, spans []span) float64 {
	var seen [2048]bool // by binary exponent
	mark := func(weight float64, costs []float64) {
		for _, cost := range costs {
			seen[math.Float64bits(weight*cost)>>52&2047] = true
		}
	}
	for v := range int32(m.NumVariables()) {
		if m.HasUnary(v) {
			mark(1, m.Unary(v))
		}
	}
	marked := make([]float64, len(spans)) // for each table, the last weight's power of two
	edges := m.Edges()
	for e, table := range edges.Table {
		if order := powerOfTwoBelow(edges.Weight[e]); order != marked[table] {
			marked[table] = order
			mark(edges.Weight[e], tableCosts(&m.Tables()[table]))
		}
	}
	cliqueCosts(m, func(c *mrf.Clique, costs []float64) { mark(c.Weight, costs) })
	last := 0
	for exponent := 1; exponent < len(seen)-1; exponent++ {
		if !seen[exponent] {
			continue
		}
		if threshold := math.Ldexp(0.5, exponent-1023); last > 0 && exponent-last > hardGap && 2*threshold >= hardFloor {
			return threshold
		}
		last = exponent
	}
	return math.Inf(1)
}

func powerOfTwoBelow(x float64) float64 {
	_, exponent := math.Frexp(x)
	return math.Ldexp(0.5, exponent)
}

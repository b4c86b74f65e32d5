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
	spans := m.TableSpans()
	soft := s.extentOf(m, spans)
	top := soft.top
	if top >= hardFloor {
		s.hard = hardThreshold(m, spans)
		if s.hard <= top {
			for _, span := range spans {
				s.largest = append(s.largest, span.Magnitude())
			}
			soft = s.extentOf(m, spans)
		}
	}
	s.penalty = soft.base + 1.25*soft.reach
	if soft.reach == 0 {
		s.penalty = max(2*soft.base, 1)
	}
	if s.largest != nil {
		s.factor = min(1, s.penalty/s.hard)
		s.penalty *= min(max(top/s.hard, 1), hardSpan)
	}
	return s
}

// extent describes the costs that are not hard.
type extent struct {
	reach float64 // the most that they can change with one variable
	top   float64 // their largest magnitude
	// base is the most that a term with hard costs has to pay anyway, or 0. The penalty replaces that, so it counts from there.
	base float64
}

func (s *softener) extentOf(m *mrf.Model, spans []mrf.Span) extent {
	var top, base float64
	raiseBase := func(weight float64, own mrf.Span, costs []float64) {
		least := min(weight*own.Low, weight*own.High)
		if least > base && own.Low <= own.High && slices.ContainsFunc(costs, func(cost float64) bool { return weight*cost >= s.hard }) {
			base = least
		}
	}
	sums := make([]float64, m.NumVariables())
	for v := range int32(len(sums)) {
		if m.HasUnary(v) {
			own := mrf.SpanOf(m.Unary(v), s.hard)
			sums[v], top = own.Width(), max(top, own.Magnitude())
			raiseBase(1, own, m.Unary(v))
		}
	}
	edges, tables := m.Edges(), m.Tables()
	for e, table := range edges.Table {
		own, weight := spans[table], math.Abs(edges.Weight[e])
		shrinks := s.shrinks(table, weight)
		if shrinks {
			own = mrf.SpanOf(tables[table].Costs(), s.hard/weight)
		}
		if shrinks || tables[table].HasInf {
			raiseBase(edges.Weight[e], own, tables[table].Costs())
		}
		width := weight * own.Width()
		sums[edges.U[e]] += width
		sums[edges.V[e]] += width
		top = max(top, weight*own.Magnitude())
	}
	m.SampleCliques(func(c *mrf.Clique, costs []float64) {
		own := mrf.SpanOf(costs, s.hard/math.Abs(c.Weight))
		for _, v := range c.Members {
			sums[v] += math.Abs(c.Weight) * own.Width()
		}
		top = max(top, math.Abs(c.Weight)*own.Magnitude())
		raiseBase(c.Weight, own, costs)
	})
	return extent{reach: mrf.SpanOf(sums, math.Inf(1)).Magnitude(), top: top, base: base}
}

// hardThreshold returns the power of two just below the hard finite costs, or +Inf if there are none.
func hardThreshold(m *mrf.Model, spans []mrf.Span) float64 {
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
			mark(edges.Weight[e], m.Tables()[table].Costs())
		}
	}
	m.SampleCliques(func(c *mrf.Clique, costs []float64) { mark(c.Weight, costs) })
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

package mrf

import (
	"math"
	"slices"
)

// Span is the range of some costs. An empty one has Low above High.
type Span struct{ Low, High float64 }

// Width returns by how much the costs differ.
func (s Span) Width() float64 { return max(s.High-s.Low, 0) }

// Magnitude returns the largest absolute cost.
func (s Span) Magnitude() float64 { return max(-s.Low, s.High, 0) }

// SpanOf returns the range of the costs whose magnitudes are below a limit. A limit of +Inf takes the finite ones.
func SpanOf(costs []float64, limit float64) Span {
	s := Span{math.Inf(1), math.Inf(-1)}
	for _, cost := range costs {
		if math.Abs(cost) >= limit {
			continue
		}
		if cost < s.Low {
			s.Low = cost
		}
		if cost > s.High {
			s.High = cost
		}
	}
	return s
}

func finiteSpan(costs []float64) Span { return SpanOf(costs, math.Inf(1)) }

// TableSpans returns the range of each table's finite costs.
func (m *Model) TableSpans() []Span {
	m = m.Tabulated()
	spans := make([]Span, len(m.tables))
	for i := range spans {
		spans[i] = finiteSpan(m.tables[i].Costs())
	}
	return spans
}

// SampleCliques calls visit with each clique and its potential's costs, or a sample of them where they are a function.
func (m *Model) SampleCliques(visit func(c *Clique, costs []float64)) {
	samples := make([][]float64, len(m.potentials))
	for index := range int32(m.NumCliques()) {
		c, p := m.Clique(index), m.PotentialOf(index)
		if samples[c.Potential] == nil {
			samples[c.Potential] = p.kind().sampleCosts(p, len(c.Members))
		}
		visit(&c, samples[c.Potential])
	}
}

// eachTerm calls visit with the weight of each term, the constant included, and a summary of its costs. It summarises
// costs that terms share only once.
func eachTerm[T any](m *Model, summarise func(costs []float64) T, visit func(weight float64, summary T)) {
	m = m.Tabulated()
	visit(1, summarise([]float64{m.constant}))
	for v := range int32(len(m.counts)) {
		if m.HasUnary(v) {
			visit(1, summarise(m.Unary(v)))
		}
	}
	tables := make([]T, len(m.tables))
	for i := range tables {
		tables[i] = summarise(m.tables[i].Costs())
	}
	for edge := range m.EachEdge() {
		visit(edge.Weight, tables[edge.Table])
	}
	potentials := map[int32]T{}
	m.SampleCliques(func(c *Clique, costs []float64) {
		if _, known := potentials[c.Potential]; !known {
			potentials[c.Potential] = summarise(costs)
		}
		visit(c.Weight, potentials[c.Potential])
	})
}

// Ceiling returns the sum of each term's largest absolute finite cost. Of cliques that are functions it sees a sample.
func (m *Model) Ceiling() (total float64) {
	eachTerm(m, finiteSpan, func(weight float64, s Span) { total += math.Abs(weight) * s.Magnitude() })
	return total
}

// SmallestCost returns the least size of a cost that is not zero, or +Inf, and whether all finite costs are whole
// numbers. Of cliques that are not tables it sees a sample, so they never count as whole.
func (m *Model) SmallestCost() (smallest float64, whole bool) {
	type grain struct {
		smallest float64
		whole    bool
	}
	smallest = math.Inf(1)
	whole = !slices.ContainsFunc(m.potentials, func(p Potential) bool { return !p.IsTable() })
	eachTerm(m, func(costs []float64) grain {
		g := grain{math.Inf(1), true}
		for _, cost := range costs {
			if cost != 0 {
				g = grain{min(g.smallest, math.Abs(cost)), g.whole && cost == math.Floor(cost)}
			}
		}
		return g
	}, func(weight float64, g grain) {
		smallest = min(smallest, math.Abs(weight)*g.smallest)
		whole = whole && g.whole && weight == math.Floor(weight)
	})
	return smallest, whole
}

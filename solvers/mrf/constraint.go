package mrf

// A linear constraint is a Summed clique whose curve is a wall: it costs nothing within a range of the sum, and +Inf outside.
// So every solver takes one, contraction keeps it, and those that know constraints ask Allowed for the range.

import (
	"math"
	"slices"
	"sync"
)

// Literal is what one label of a variable adds to the sum of a constraint.
type Literal struct {
	Variable, Label int32
	Amount          float64
}

// WallCurve returns the curve that forbids every sum outside a range, whose ends may be infinite.
func WallCurve(allowed Span) Curve {
	wall := func(sum float64) float64 {
		if allowed.Low <= sum && sum <= allowed.High {
			return 0
		}
		return math.Inf(1)
	}
	return Curve{Scale: 1, Func: wall, Low: math.Inf(-1), High: math.Inf(1), HasLeast: true, Wall: &allowed}
}

// Allowed returns the sums that a curve permits, if it costs nothing on one range of them and +Inf on all others.
func (c *Curve) Allowed() (allowed Span, isWall bool) {
	switch {
	case c.Scale == 0:
		return Span{math.Inf(-1), math.Inf(1)}, true
	case c.Wall != nil:
		return *c.Wall, true
	case c.Func != nil:
		return allowed, false
	}
	first, last := len(c.Values), -1
	for sum, cost := range c.Values {
		if cost == 0 && (last < 0 || last == sum-1) {
			first, last = min(first, sum), sum
		} else if !math.IsInf(cost, 1) {
			return allowed, false
		}
	}
	allowed = Span{float64(first), float64(last)}
	if last == len(c.Values)-1 {
		allowed.High = math.Inf(1)
	}
	return allowed, true
}

// AddConstraint requires the amounts of the literals that hold to add up to a number in a range. The sum is exact if they are whole.
func (b *Builder) AddConstraint(name string, literals []Literal, allowed Span) {
	curve := WallCurve(allowed)
	curve.Low, curve.High = 0, 0
	c := Clique{Weight: 1}
	for _, literal := range literals {
		if !b.checkVariable(literal.Variable) {
			return
		}
		labels := b.model.counts[literal.Variable]
		if literal.Label < 0 || literal.Label >= labels {
			b.fail("constraint %q has the label %d of %s, which has %d", name, literal.Label, b.model.VariableName(literal.Variable), labels)
			return
		}
		c.Members, c.Scales = append(c.Members, literal.Variable), append(c.Scales, literal.Amount)
		c.Maps = append(c.Maps, b.Indicator(labels, literal.Label))
		curve.Low, curve.High = curve.Low+min(literal.Amount, 0), curve.High+max(literal.Amount, 0)
	}
	c.Potential = b.AddPotential(Potential{Name: name, Kind: Summed, Curves: []Curve{curve}})
	b.AddClique(c)
}

// Indicator returns the label map that puts one of so many labels in bin 0.
func (b *Builder) Indicator(labels, label int32) int32 {
	key := [2]int32{labels, label}
	index, known := b.indicators[key]
	if !known {
		bins := slices.Repeat([]int32{-1}, int(labels))
		bins[label] = 0
		index = b.AddLabelMap(LabelMap{Bin: bins})
		if b.indicators == nil {
			b.indicators = map[[2]int32]int32{}
		}
		b.indicators[key] = index
	}
	return index
}

// variant returns a copy of a model that is about to get other terms, so that what narrowing found no longer holds.
func (m *Model) variant() Model {
	other := *m
	other.narrowing, other.origin = &narrowingCache{}, nil
	return other
}

// WithoutCliques returns the model less the cliques for which drop is true. The two share all but their cliques.
func (m *Model) WithoutCliques(drop func(c int32) bool) *Model {
	m = m.Tabulated()
	rest := m.variant()
	rest.cliques, rest.potentials = cliqueStore{}, slices.Repeat([]Potential{{Kind: Summed}}, len(m.potentials))
	rest.hasInf = slices.Contains(m.unary, math.Inf(1)) || slices.ContainsFunc(m.tables, func(t Table) bool { return t.HasInf })
	kept := make([]bool, len(m.potentials))
	for c, record := range m.cliques.records {
		if !drop(int32(c)) {
			rest.cliques.add(m.Clique(int32(c)))
			kept[record.potential] = true
		}
	}
	for i := range m.potentials {
		if kept[i] {
			rest.potentials[i] = m.potentials[i]
			facts, _ := m.potentials[i].kind().check(&m.potentials[i])
			rest.hasInf = rest.hasInf || facts.hasInf
		}
	}
	rest.indexLazily()
	if m.formulas != nil {
		rest.separateFormulas()
	}
	return &rest
}

// WithUnaries returns the model with other unary costs, given for every label of every variable in order. None may be NaN
// or -Inf. The two share the memory of all other terms.
func (m *Model) WithUnaries(costs []float64) *Model {
	m = m.Tabulated()
	other := m.variant()
	other.unary = append(make([]float64, m.maxLabels, m.maxLabels+len(costs)), costs...)
	other.unaryAt, other.largestUnary = make([]int, len(m.counts)), largestFinite(costs)
	other.hasInf = m.hasInf || slices.Contains(costs, math.Inf(1))
	at := m.maxLabels
	for v, count := range m.counts {
		other.unaryAt[v], at = at, at+int(count)
	}
	other.precision = sync.OnceValue(other.measurePrecision)
	other.narrowing, other.origin = &narrowingCache{}, nil // whose models hold the old costs
	if m.formulas != nil {
		other.separateFormulas()
	}
	return &other
}

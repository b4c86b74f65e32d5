package mrf

// A linear constraint is a Summed clique whose curve is a wall: it costs nothing within a range of the sum, and +Inf outside.
// So every solver takes one, contraction keeps it, and those that know constraints ask Allowed for the range.

import (
	"math"
	"slices"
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

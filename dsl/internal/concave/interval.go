package concave

import (
	"math"

	"github.com/quench-mrf/quench/dsl/internal/ir"
)

// interval holds every value that a quantity takes. Its ends may be infinite, and are never NaN.
type interval struct{ low, high float64 }

func point(x float64) interval { return between(x, x) }

func anything() interval { return interval{math.Inf(-1), math.Inf(1)} }

// between returns the least interval that holds some numbers. A NaN could be anything.
func between(first float64, more ...float64) interval {
	i := interval{first, first}
	for _, x := range more {
		i = interval{min(i.low, x), max(i.high, x)}
	}
	if math.IsNaN(i.low) {
		return anything()
	}
	return i
}

func (i interval) isPoint() bool { return i.low == i.high }

func (i interval) isZero() bool { return i.low == 0 && i.high == 0 }

func (i interval) holds(x float64) bool { return i.low <= x && x <= i.high }

func (i interval) size() float64 { return max(-i.low, i.high) }

func (i interval) hull(j interval) interval { return between(i.low, i.high, j.low, j.high) }

func (i interval) plus(j interval) interval { return between(i.low+j.low, i.high+j.high) }

func (i interval) negated() interval { return interval{-i.high, -i.low} }

func (i interval) times(j interval) interval {
	product := func(a, b float64) float64 { return ir.Scalar(ir.Mul, a, b) }
	return between(product(i.low, j.low), product(i.low, j.high), product(i.high, j.low), product(i.high, j.high))
}

func (i interval) scaled(factor float64) interval { return i.times(point(factor)) }

// positivePart is for the argument of a root or a logarithm, which has no cost below 0.
func (i interval) positivePart() interval { return interval{max(i.low, 0), max(i.high, 0)} }

func (i interval) power(exponent float64) interval {
	if exponent != math.Floor(exponent) {
		i = i.positivePart()
	}
	ends := between(math.Pow(i.low+0, exponent), math.Pow(i.high+0, exponent))
	switch {
	case i.low >= 0 || i.high < 0 || exponent == 0:
		return ends
	case exponent < 0:
		return anything()
	}
	return ends.hull(point(0))
}

func (i interval) monotone(f func(float64) float64) interval { return between(f(i.low), f(i.high)) }

func (i interval) sine() interval {
	if !(i.high-i.low < 2*math.Pi) {
		return interval{-1, 1}
	}
	passes := func(angle float64) bool {
		return math.Ceil((i.low-angle)/(2*math.Pi)) <= (i.high-angle)/(2*math.Pi)
	}
	values := i.monotone(math.Sin)
	if passes(math.Pi / 2) {
		values.high = 1
	}
	if passes(-math.Pi / 2) {
		values.low = -1
	}
	return values
}

func (i interval) cosine() interval { return i.plus(point(math.Pi / 2)).sine() }

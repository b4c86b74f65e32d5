package mrf

// Labels that are vectors are numbered as the digits of a number are, and their pair costs are often a sum over the
// components. A message then takes one pass along each axis of the labels, in place of one over all pairs of labels.

import (
	"math"
	"slices"
)

// Separable is a table in the form Same + min(Cap, Σ Axis.Table(digit of the row, digit of the column)).
type Separable struct {
	Same float64
	Cap  float64     // +Inf where no sum is cut short
	Axes []LabelAxis // two or more, from the fastest to the slowest
}

// LabelAxis is one digit of a label: label / Stride % Table.Rows. Its table is 0 on the diagonal, and nowhere less.
type LabelAxis struct {
	Stride int
	Table  Table
}

// Separate finds axes in the numbers of a table that has no other form, and returns nil if there are none.
// It reads the table about twice if it succeeds, and otherwise seldom more than a few rows.
func (t *Table) Separate() *Separable {
	if t.Kind != General || t.Rows != t.Cols || math.IsInf(t.At(0, 0), 1) {
		return nil
	}
	s := &Separable{Same: t.At(0, 0), Cap: slices.Max(t.Values[:t.Cols])}
	rest, stride := int(t.Rows), 1
	for size := 2; size <= rest/2; size++ {
		if rest%size == 0 && t.splits(stride, size, s.Cap) {
			s.Axes = append(s.Axes, t.axis(stride, size))
			rest, stride, size = rest/size, stride*size, 1
		}
	}
	if s.Axes == nil {
		return nil
	}
	s.Axes, s.Cap = append(s.Axes, t.axis(stride, rest)), s.Cap-s.Same
	uncut := 0.0
	for _, axis := range s.Axes {
		if slices.Min(axis.Table.Values) < 0 || !axis.Table.hasZeroDiagonal() {
			return nil
		}
		uncut += slices.Max(axis.Table.Values)
	}
	if uncut <= s.Cap || nearlyEqual(uncut, s.Cap) {
		s.Cap = math.Inf(1)
	}
	return s
}

// splits reports whether, among the labels that are multiples of the stride, a digit of this size has costs of its own.
func (t *Table) splits(stride, size int, highest float64) bool {
	n, block, same := int(t.Rows), stride*size, t.Values[0]
	for a := 0; a < n; a += stride {
		row, outer, inner := t.Values[a*n:][:n], t.Values[a/block*block*n:], t.Values[a%block*n:]
		for first := 0; first < n; first += block {
			for b := 0; b < block; b += stride {
				if !nearlyEqual(row[first+b], min(outer[first]-same+inner[b], highest)) {
					return false
				}
			}
		}
	}
	return true
}

func (t *Table) axis(stride, size int) LabelAxis {
	part := Table{Rows: int32(size), Cols: int32(size)}
	for a := range size {
		for b := range size {
			part.Values = append(part.Values, t.At(int32(a*stride), int32(b*stride))-t.Values[0])
		}
	}
	part.HasInf = slices.Contains(part.Values, math.Inf(1))
	part.classify()
	return LabelAxis{stride, part}
}

func (t *Table) hasZeroDiagonal() bool {
	for a := range t.Rows {
		if t.At(a, a) != 0 {
			return false
		}
	}
	return true
}

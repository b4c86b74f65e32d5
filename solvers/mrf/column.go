package mrf

import "math"

// UnaryColumn fills costs with the cost of one label for the variables from the given one on, which all have it.
func (m *Model) UnaryColumn(label, from int32, costs []float64) {
	unary := m.unary[label:]
	for i, at := range m.unaryAt[from:][:len(costs)] {
		costs[i] = unary[at]
	}
}

// UnaryRises fills rises with the cost of label 1 less that of label 0, for the variables from the given one on.
// Label 1 costs +Inf in a variable that has only one.
func (m *Model) UnaryRises(from int32, rises []float64) {
	counts := m.counts[from:][:len(rises)]
	for i, at := range m.unaryAt[from:][:len(rises)] {
		one := math.Inf(1)
		if counts[i] > 1 {
			one = m.unary[at+1]
		}
		rises[i] = one - m.unary[at]
	}
}

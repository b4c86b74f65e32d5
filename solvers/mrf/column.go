package mrf

// UnaryColumn fills costs with the cost of one label for the variables from the given one on, which all have it.
func (m *Model) UnaryColumn(label, from int32, costs []float64) {
	unary := m.unary[label:]
	for i, at := range m.unaryAt[from:][:len(costs)] {
		costs[i] = unary[at]
	}
}

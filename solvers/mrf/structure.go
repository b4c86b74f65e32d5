package mrf

// EdgesAttract reports whether the form of every edge's table shows that it is a metric, with a weight that draws the
// labels together. Every expansion and every swap is then one cut.
func (m *Model) EdgesAttract() bool {
	for e, index := range m.edges.Table {
		t := &m.tables[index]
		if t.Kind != Potts && t.Kind != TruncatedLinear || m.edges.Weight[e]*(t.Apart-t.Same) < 0 {
			return false
		}
	}
	return true
}

package mrf

// Conditional returns, for each label of v, the cost of the terms that read v while the other variables keep their
// labels. It changes labels[v] as it works, and restores it.
func (m *Model) Conditional(labels []int32, v int32) []float64 {
	costs := append([]float64(nil), m.Unary(v)...)
	edges := m.edgeList()
	for _, arc := range m.Adjacency().Of(v) {
		table, weight := &m.Tables()[edges.Table[arc.Edge()]], edges.Weight[arc.Edge()]
		if arc.FromV() {
			table.AddRow(costs, labels[arc.To], weight)
		} else {
			table.AddColumn(costs, labels[arc.To], weight)
		}
	}
	for _, t := range m.dense {
		t.addConditional(costs, labels, v)
	}
	var scratch CliqueScratch
	own, places := labels[v], m.Incidence().Of(v)
	for i, place := range places {
		if i > 0 && place.Clique == places[i-1].Clique {
			continue
		}
		for label := range costs {
			labels[v] = int32(label)
			costs[label] += m.CliqueCost(place.Clique, labels, &scratch)
		}
	}
	labels[v] = own
	return costs
}

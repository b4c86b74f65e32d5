package mrf

import "slices"

// EdgesAttract reports whether every edge's table Attracts at its weight.
func (m *Model) EdgesAttract() bool {
	return m.formulas == nil && !m.anyEdge(func(table int32, weight float64) bool { return !m.tables[table].Attracts(weight) })
}

// EdgesArePotts reports whether every edge only tests its labels for equality.
func (m *Model) EdgesArePotts() bool {
	return m.formulas == nil && !m.anyEdge(func(table int32, _ float64) bool { return !m.tables[table].IsPotts() })
}

// HasFlatUnary reports whether all labels of v have the same unary cost.
func (m *Model) HasFlatUnary(v int32) bool {
	costs := m.Unary(v)
	return !m.HasUnary(v) || !slices.ContainsFunc(costs, func(cost float64) bool { return cost != costs[0] })
}

// LabelsAreAlike reports whether the terms' forms show that renaming the labels changes no energy, as in colouring,
// clustering and max-cut.
func (m *Model) LabelsAreAlike() bool {
	for v, count := range m.counts {
		if int(count) != m.maxLabels || !m.HasFlatUnary(int32(v)) {
			return false
		}
	}
	for c := range int32(m.NumCliques()) {
		if !m.countsAlike(c) {
			return false
		}
	}
	return m.EdgesArePotts() && !slices.ContainsFunc(m.dense, func(t *DenseTerm) bool { return !t.Table.IsPotts() })
}

// countsAlike reports whether a clique pays the same tabulated curve for the count of each label.
func (m *Model) countsAlike(c int32) bool {
	clique, p := m.Clique(c), m.PotentialOf(c)
	if !p.IsSum() || clique.Maps != nil || clique.Offsets != nil || len(p.Curves) < m.maxLabels {
		return false
	}
	return !slices.ContainsFunc(p.Curves, func(curve Curve) bool {
		return curve.Func != nil || curve.Scale != p.Curves[0].Scale || !slices.Equal(curve.Values, p.Curves[0].Values)
	})
}

// CallsFunctions reports whether scoring a labeling may run the user's own code.
func (m *Model) CallsFunctions() bool {
	return slices.ContainsFunc(m.potentials, func(p Potential) bool { return p.CallsFunction() })
}

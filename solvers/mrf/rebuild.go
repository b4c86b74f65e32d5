package mrf

import "slices"

// Rebuild returns a builder that holds all of m, and shares its tables and formulas. It has more variables with these label counts.
func (m *Model) Rebuild(more ...int32) *Builder {
	b := NewBuilder(slices.Concat(m.counts, more))
	if len(more) == 0 {
		b.SetNames(m.names)
	}
	if len(more) == 0 && m.shape != nil {
		b.SetShape(m.shape...)
	}
	for _, f := range m.formulas {
		b.AddFormula(f)
	}
	m = m.Stored()
	b.AddConstant(m.Constant())
	for v := range int32(m.NumVariables()) {
		if m.HasUnary(v) {
			b.AddUnary(v, m.Unary(v))
		}
	}
	for i, t := range m.Tables() {
		if t.Values == nil {
			b.AddPotts(t.Rows, t.Cols, t.Same, t.Apart)
		} else {
			b.AdoptTable(t.Rows, t.Cols, t.Values)
		}
		if name := m.TableName(int32(i)); name != "" {
			b.NameTable(int32(i), name)
		}
	}
	edges := m.Edges()
	for e := range edges.Len() {
		b.AddEdge(edges.U[e], edges.V[e], edges.Table[e], edges.Weight[e])
	}
	for _, potential := range m.Potentials() {
		b.AddPotential(potential)
	}
	for _, labelMap := range m.LabelMaps() {
		b.AddLabelMap(labelMap)
	}
	for c := range int32(m.NumCliques()) {
		b.AddClique(m.Clique(c))
	}
	for _, t := range m.dense {
		b.AddDenseTerm(t)
	}
	return b
}

package mrf

import "slices"

// AdoptUnaries is Unaries for costs that are already in memory, and comes before any other unary cost.
// The buffer holds MaxLabels zeros and then the costs. Nobody may change it again, so no more unary costs may follow.
func (b *Builder) AdoptUnaries(from, to int32, buffer []float64) {
	m := &b.model
	end := m.maxLabels
	for v := from; v < to; v++ {
		m.unaryAt[v] = end
		end += int(m.counts[v])
	}
	if len(m.unary) != m.maxLabels || len(buffer) != end {
		b.fail("%d unary costs cannot be adopted for variables %d..%d", len(buffer), from, to-1)
		return
	}
	m.unary = buffer
}

// ReserveUnaries makes room for so many more unary costs, so that what Unaries returns stays valid while they are added.
func (b *Builder) ReserveUnaries(costs int) {
	m := &b.model
	m.unary = append(make([]float64, 0, len(m.unary)+costs), m.unary...)
}

// ReserveCliques makes room for so many more cliques, with so many members in all.
func (b *Builder) ReserveCliques(cliques, members int) {
	s := &b.model.cliques
	s.records, s.members = slices.Grow(s.records, cliques), slices.Grow(s.members, members)
}

// AdoptEdges is AddEdges for edges that are already in memory, and comes before any other edge. Where they keep
// the promises of Edges, Build only reads them, so several models may share them.
func (b *Builder) AdoptEdges(edges Edges) {
	if b.model.edges.Len() > 0 {
		b.fail("edges cannot be adopted after others")
		return
	}
	b.model.edges = Edges{slices.Clip(edges.U), slices.Clip(edges.V), slices.Clip(edges.Table), slices.Clip(edges.Weight)}
}

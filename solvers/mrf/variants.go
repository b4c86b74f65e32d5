package mrf

// Models that share most of another's terms.

import (
	"math"
	"slices"
)

// WithoutCliques returns the model less the cliques for which drop is true. The two share all but their cliques.
func (m *Model) WithoutCliques(drop func(c int32) bool) *Model {
	m = m.Tabulated()
	rest := m.terms
	rest.cliques, rest.potentials = cliqueStore{}, slices.Repeat([]Potential{{Kind: Summed}}, len(m.potentials))
	rest.hasInf = math.IsInf(m.constant, 1) || slices.Contains(m.unary, math.Inf(1)) ||
		slices.ContainsFunc(m.tables, func(t Table) bool { return t.HasInf })
	kept := make([]bool, len(m.potentials))
	for c, record := range m.cliques.records {
		if !drop(int32(c)) {
			rest.cliques.add(m.Clique(int32(c)))
			kept[record.potential] = true
		}
	}
	for i := range m.potentials {
		if kept[i] {
			rest.potentials[i] = m.potentials[i]
			facts, _ := m.potentials[i].kind().check(&m.potentials[i])
			rest.hasInf = rest.hasInf || facts.hasInf
		}
	}
	return newModel(rest)
}

// WithUnaries returns the model with other unary costs, given for every label of every variable in order. None may be NaN
// or -Inf. The two share the memory of all other terms, and formulas stay formulas.
func (m *Model) WithUnaries(costs []float64) *Model {
	other := m.terms
	other.unary = append(make([]float64, m.maxLabels, m.maxLabels+len(costs)), costs...)
	other.unaryAt, other.largestUnary = make([]int, len(m.counts)), largestFinite(costs)
	other.hasInf = m.hasInf || slices.Contains(costs, math.Inf(1))
	at := m.maxLabels
	for v, count := range m.counts {
		other.unaryAt[v], at = at, at+int(count)
	}
	variant := newModel(other)
	if m.formulas == nil { // or else the factors are indexed as tables, which each model makes for itself
		variant.sharedFactors = m.factorsAlone()
	}
	return variant
}

package linear

// The rows of an edge rule out what a chosen label forbids. A clause for each label and its supports, the labels that it allows
// at the other end, also rules out a label once those are gone. Propagation then keeps arc consistency (Gent, "Arc consistency in SAT").

import (
	"github.com/quench-mrf/quench/solvers/internal/linear/internal/sat"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// support is a label of one end of an edge, and the labels that it allows at the other.
type support struct {
	label   int32
	allowed []int32
}

// supportsOf lists the labels of one end that are likely to lose all their supports: those that have few, and forbid many.
func supportsOf(labels, others int32, cost func(label, other int32) float64) (supports []support) {
	const mostAllowed, allowedPerForbidden = 32, 3
	for label := range labels {
		var allowed []int32
		for other := int32(0); other < others && len(allowed) <= mostAllowed; other++ {
			if !isForbidden(cost(label, other)) {
				allowed = append(allowed, other)
			}
		}
		if forbidden := int(others) - len(allowed); len(allowed) <= min(mostAllowed, allowedPerForbidden*forbidden) && forbidden > 1 {
			supports = append(supports, support{label, allowed})
		}
	}
	return supports
}

// addSupports adds the clauses of every edge. They follow from the rows, so they forbid nothing more.
func (f *formula) addSupports() {
	m, first := f.system.Model, f.system.First
	ofRows, ofColumns := make([][]support, len(m.Tables())), make([][]support, len(m.Tables()))
	for i := range m.Tables() {
		if t := &m.Tables()[i]; t.HasInf && !isDifferent(t) {
			ofRows[i] = supportsOf(t.Rows, t.Cols, t.At)
			ofColumns[i] = supportsOf(t.Cols, t.Rows, transposedAt(t))
		}
	}
	var clause []sat.Literal
	add := func(supports []support, v, neighbour int32) {
		for _, s := range supports {
			clause = append(clause[:0], f.literals[first[v]+s.label].Not())
			for _, other := range s.allowed {
				clause = append(clause, f.literals[first[neighbour]+other])
			}
			f.AddClause(clause...)
		}
	}
	edges := m.Edges()
	for e, table := range edges.Table {
		add(ofRows[table], edges.U[e], edges.V[e])
		add(ofColumns[table], edges.V[e], edges.U[e])
	}
}

func transposedAt(t *mrf.Table) func(column, row int32) float64 {
	return func(column, row int32) float64 { return t.At(row, column) }
}

// Package mrf holds a discrete energy model, the energy of a labeling, and the interface that solvers share.
//
// The energy of a labeling x is
//
//	Constant + Σ_v Unary(v)[x_v] + Σ_e Weight[e] · Table[e](x_U[e], x_V[e]) + Σ_c Weight · Potential(x_c),
//
// plus that of any DenseTerms.
//
// Labels are positions, counted from 0. A cost may be +Inf, which forbids a configuration, but never NaN or -Inf.
package mrf

import (
	"fmt"
	"strconv"
	"unsafe"
)

// Model is immutable, so any number of solves may share it. Its methods return views of flat storage,
// which callers must not change. A Builder makes one.
type Model struct {
	terms
	derived
}

// terms is all that a model is made of. It holds no cache, so another model may start from a copy: see newModel.
type terms struct {
	counts    []int32
	maxLabels int
	constant  float64
	shape     []int
	hasInf    bool

	// For largestCost: the largest size of a unary cost, if that is huge, and of an edge's weight.
	largestUnary, heaviestEdge float64

	hasNegativeWeight bool // on an edge

	// unary opens with maxLabels zeros, shared by every variable that has no costs of its own.
	unary   []float64
	unaryAt []int

	edges  Edges // those in no stencil
	tables []Table

	stencils     []*Stencil
	stencilAt    []int // how many listed edges come before each
	stencilEdges int

	dense []*DenseTerm

	formulas     []*Formula
	formulaEdges int

	cliques    cliqueStore
	potentials []Potential
	labelMaps  []LabelMap

	names      Names
	tableNames map[int32]string
}

// Edges lists the pairwise terms by column. Edge e costs Weight[e] times table Table[e], whose rows are the labels of U[e].
// The ends differ and come in either order, and a pair may have several edges. A weight is finite and not zero,
// and it is positive where the table holds +Inf.
type Edges struct {
	U, V, Table []int32
	Weight      []float64
}

// Len returns the number of edges.
func (e Edges) Len() int { return len(e.U) }

// Slice returns the edges from..to-1, in the same memory.
func (e Edges) Slice(from, to int) Edges {
	return Edges{U: e.U[from:to], V: e.V[from:to], Table: e.Table[from:to], Weight: e.Weight[from:to]}
}

// Names spells variables and labels in messages as the user wrote them. Either function may be nil.
type Names struct {
	Variable func(v int32) string
	Label    func(v, label int32) string
}

// NumVariables returns the length of a labeling.
func (m *Model) NumVariables() int { return len(m.counts) }

// LabelCounts returns how many labels each variable has: one at least.
func (m *Model) LabelCounts() []int32 { return m.counts }

// MaxLabels returns the largest label count, or 0 for a model with no variables.
func (m *Model) MaxLabels() int { return m.maxLabels }

// IsBinary reports whether no variable has more than two labels. Some may have only one.
func (m *Model) IsBinary() bool { return m.maxLabels <= 2 }

// HasInf reports whether a unary cost, a table, a formula, a wall or a tabulated curve may forbid something.
func (m *Model) HasInf() bool { return m.hasInf }

// Constant returns the part of the energy that no label changes. It may be +Inf.
func (m *Model) Constant() float64 { return m.constant }

// Shape returns the axes of the grid that the variables fill in row-major order, or nil.
// It says nothing about which variables the edges join.
func (m *Model) Shape() []int { return m.shape }

// Unary returns the cost of each label of v.
func (m *Model) Unary(v int32) []float64 {
	from := m.unaryAt[v]
	to := from + int(m.counts[v])
	return m.unary[from:to:to]
}

// HasUnary reports whether v has costs of its own. Where it has none, Unary returns zeros.
func (m *Model) HasUnary(v int32) bool { return m.unaryAt[v] != 0 }

// Edges returns the pairwise terms. If the model has Stencils, the first call builds the list.
func (m *Model) Edges() Edges { return *m.edgeList() }

func (m *Model) edgeList() *Edges {
	m = m.Tabulated()
	if m.stencils == nil {
		return &m.edges
	}
	m = m.indexer()
	return m.allEdges.get(m.listEdges)
}

// Tables returns the tables that edges share.
func (m *Model) Tables() []Table { return m.Tabulated().tables }

// EdgeCost returns the cost of edge e when its U has label a and its V has label b.
func (m *Model) EdgeCost(e, a, b int32) float64 {
	edges := m.edgeList()
	return edges.Weight[e] * m.Tables()[edges.Table[e]].At(a, b)
}

// VariableName returns the name of v for a message.
func (m *Model) VariableName(v int32) string {
	if m.names.Variable != nil {
		return m.names.Variable(v)
	}
	return fmt.Sprintf("x[%d]", v)
}

// LabelName returns the name of one of v's labels for a message.
func (m *Model) LabelName(v, label int32) string {
	if m.names.Label != nil {
		return m.names.Label(v, label)
	}
	return strconv.Itoa(int(label))
}

// TableName returns the name of the term that a table came from, or "".
func (m *Model) TableName(table int32) string { return m.Tabulated().tableNames[table] }

// Bytes returns the memory that the model's numbers take, without the indexes that solvers ask for.
func (m *Model) Bytes() int {
	total := 12*len(m.counts) + 8*len(m.unary) + EdgeBytes*m.edges.Len() + m.cliques.bytes()
	for _, s := range m.stencils {
		total += s.Bytes()
	}
	for _, f := range m.formulas {
		total += f.Bytes()
	}
	for i := range m.tables {
		total += int(unsafe.Sizeof(m.tables[i])) + 8*len(m.tables[i].Values)
	}
	for _, t := range m.dense {
		total += t.Bytes()
	}
	for i := range m.potentials {
		total += m.potentials[i].bytes()
	}
	return total
}

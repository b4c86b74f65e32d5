package mrf

import (
	"iter"
	"math"
	"slices"
)

// EdgeBytes is what each edge takes in a list.
const EdgeBytes = 20

// AddStencil adds the edges of a stencil from NewStencil, without a copy. One that breaks the contract of Stencil is
// added edge by edge, so that Build mends it or names the mistake.
func (b *Builder) AddStencil(s *Stencil) {
	m := &b.model
	switch {
	case len(s.Bonds) == 0:
	case m.takesStencil(s):
		m.stencils, m.stencilAt = append(m.stencils, s), append(m.stencilAt, m.edges.Len())
	default:
		s.list(b.AddEdges(s.NumEdges()))
	}
}

func (m *Model) takesStencil(s *Stencil) bool {
	labels := m.stencilLabels(s)
	return labels > 0 && !slices.ContainsFunc(s.Bonds, func(b Bond) bool {
		if uint(b.Table) >= uint(len(m.tables)) || b.Step == 0 {
			return true
		}
		t := &m.tables[b.Table]
		isFinite := b.Range.Magnitude() <= math.MaxFloat64
		return t.Rows != labels || t.Cols != labels || !isFinite || t.HasInf && b.Range.Low < 0
	})
}

// stencilLabels returns the number of labels that all of a stencil's variables have, or else 0.
func (m *Model) stencilLabels(s *Stencil) int32 {
	from, to := int(s.First), int(s.First)+s.Sites()
	if s.Variables != nil {
		from, to = len(m.counts), 0
		for _, v := range s.Variables {
			if v >= 0 {
				from, to = min(from, int(v)), max(to, int(v)+1)
			}
		}
	}
	if from < 0 || from >= to || to > len(m.counts) {
		return 0
	}
	if counts := m.counts[from:to]; len(counts) > 1 && !sameLabels(counts[1:], counts[:len(counts)-1]) {
		return 0
	}
	return m.counts[from]
}

// placeStencils comes before the listed edges are normalised, and allows for those that will then go.
func (b *Builder) placeStencils() {
	m := &b.model
	e, dropped := 0, 0
	for i, s := range m.stencils {
		for ; e < m.stencilAt[i]; e++ {
			if m.edges.Weight[e] == 0 || m.edges.U[e] == m.edges.V[e] {
				dropped++
			}
		}
		m.stencilAt[i] -= dropped
		m.stencilEdges += s.NumEdges()
	}
	for bond := range m.bonds() {
		m.hasNegativeWeight = m.hasNegativeWeight || bond.Range.Low < 0
		m.heaviestEdge = max(m.heaviestEdge, bond.Range.Magnitude())
	}
}

// Stencils returns the pairwise terms that are kept as grids.
func (m *Model) Stencils() []*Stencil { return m.stencils }

// ListedEdges returns the pairwise terms that are in no stencil.
func (m *Model) ListedEdges() Edges { return m.edges }

// NumEdges returns the length of Edges, without building it.
func (m *Model) NumEdges() int { return m.edges.Len() + m.stencilEdges }

func (m *Model) bonds() iter.Seq[*Bond] {
	return func(yield func(*Bond) bool) {
		for _, s := range m.stencils {
			for i := range s.Bonds {
				if !yield(&s.Bonds[i]) {
					return
				}
			}
		}
	}
}

// anyEdge reports whether some edge passes a test that goes only by its table and the sign of its weight.
func (m *Model) anyEdge(test func(table int32, weight float64) bool) bool {
	for bond := range m.bonds() {
		if test(bond.Table, bond.Range.Low) || test(bond.Table, bond.Range.High) {
			return true
		}
	}
	for e, table := range m.edges.Table {
		if test(table, m.edges.Weight[e]) {
			return true
		}
	}
	return false
}

// Edge is one pairwise term. See Edges.
type Edge struct {
	U, V, Table int32
	Weight      float64
}

// EachEdge yields the edges in the order of Edges, without building that list.
func (m *Model) EachEdge() iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		e := 0
		listed := func(end int) bool {
			for ; e < end; e++ {
				if !yield(Edge{m.edges.U[e], m.edges.V[e], m.edges.Table[e], m.edges.Weight[e]}) {
					return false
				}
			}
			return true
		}
		for i, s := range m.stencils {
			if !listed(m.stencilAt[i]) || !s.each(yield) {
				return
			}
		}
		listed(m.edges.Len())
	}
}

// bondRun is the sites first..end-1 of one row, at which a bond fits.
type bondRun struct {
	*Bond
	first, end int
}

// rows yields the sites from..to-1 of each row, with the bonds that fit somewhere in it.
func (s *Stencil) rows(yield func(from, to int, runs []bondRun) bool) bool {
	width := s.Shape[len(s.Shape)-1]
	var runs []bondRun
	for from, sites := 0, s.Sites(); from < sites; from += width {
		runs = runs[:0]
		for i := range s.Bonds {
			for first, end := range s.Runs(&s.Bonds[i], from, from+width) {
				runs = append(runs, bondRun{&s.Bonds[i], first, end})
			}
		}
		if !yield(from, from+width, runs) {
			return false
		}
	}
	return true
}

func (s *Stencil) each(yield func(Edge) bool) bool {
	return s.rows(func(from, to int, runs []bondRun) bool {
		for p := from; p < to; p++ {
			for _, run := range runs {
				if p < run.first || p >= run.end || run.At(p) == 0 {
					continue
				}
				if !yield(Edge{s.Variable(p), s.Variable(p + run.Step), run.Table, run.At(p)}) {
					return false
				}
			}
		}
		return true
	})
}

// list writes the edges to the start of a list.
func (s *Stencil) list(to Edges) {
	e := 0
	s.each(func(edge Edge) bool {
		to.U[e], to.V[e], to.Table[e], to.Weight[e] = edge.U, edge.V, edge.Table, edge.Weight
		e++
		return true
	})
}

func (m *Model) listEdges() *Edges {
	n := m.NumEdges()
	all := &Edges{U: make([]int32, n), V: make([]int32, n), Table: make([]int32, n), Weight: make([]float64, n)}
	e := 0
	for edge := range m.EachEdge() {
		all.U[e], all.V[e], all.Table[e], all.Weight[e] = edge.U, edge.V, edge.Table, edge.Weight
		e++
	}
	return all
}

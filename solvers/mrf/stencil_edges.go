package mrf

import (
	"iter"
	"math"
	"slices"

	"github.com/quench-mrf/quench/internal/buffer"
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
		s.list(b.AddEdges(s.NumEdges()), 0)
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
func (m *Model) Stencils() []*Stencil { return m.Tabulated().stencils }

// ListedEdges returns the pairwise terms that are in no stencil.
func (m *Model) ListedEdges() Edges { return m.Tabulated().edges }

// NumEdges returns the length of Edges, without building it.
func (m *Model) NumEdges() int { return m.edges.Len() + m.stencilEdges + m.formulaEdges }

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
	const batch = 1 << 13
	return func(yield func(Edge) bool) {
		var scratch Edges
		for from := 0; from < m.NumEdges(); from += batch {
			edges := m.EdgeRange(from, min(from+batch, m.NumEdges()), &scratch)
			for e, u := range edges.U {
				if !yield(Edge{u, edges.V[e], edges.Table[e], edges.Weight[e]}) {
					return
				}
			}
		}
	}
}

// EdgeRange returns the edges from..to-1 of Edges, without building that list. Those of a model with stencils are written
// to the scratch memory, which grows as it needs. A range should hold thousands, since finding its start takes as long.
func (m *Model) EdgeRange(from, to int, scratch *Edges) Edges {
	m = m.Tabulated()
	if m.stencils == nil {
		return m.edges.Slice(from, to)
	}
	n := to - from
	*scratch = Edges{buffer.Resized(scratch.U, n), buffer.Resized(scratch.V, n), buffer.Resized(scratch.Table, n), buffer.Resized(scratch.Weight, n)}
	at := 0 // the number of the next edge
	// overlap takes so many more edges, and returns where in the scratch those in the range go, and how many come before.
	overlap := func(count int) (Edges, int) {
		first, end := min(max(at, from), to), max(min(at+count, to), from)
		skipped := min(max(from-at, 0), count)
		at += count
		return scratch.Slice(first-from, end-from), skipped
	}
	copyListed := func(first, end int) {
		part, skipped := overlap(end - first)
		source := m.edges.Slice(first+skipped, end)
		copy(part.U, source.U)
		copy(part.V, source.V)
		copy(part.Table, source.Table)
		copy(part.Weight, source.Weight)
	}
	listed := 0
	for i, s := range m.stencils {
		copyListed(listed, m.stencilAt[i])
		listed = m.stencilAt[i]
		s.list(overlap(s.NumEdges()))
	}
	copyListed(listed, m.edges.Len())
	return *scratch
}

// list fills a list with the stencil's edges, after skipping some.
func (s *Stencil) list(to Edges, skipped int) {
	// bondRun is the sites first..end-1 of one row, at which a bond fits.
	type bondRun struct {
		*Bond
		first, end int
	}
	var runs []bondRun
	block, _ := slices.BinarySearch(s.edgesThrough, skipped+1)
	e, width := -skipped, s.Shape[len(s.Shape)-1]
	if block > 0 {
		e += s.edgesThrough[block-1]
	}
	for p := block * countedSites; e < to.Len() && to.Len() > 0; {
		end := min((p/width+1)*width, p+countedSites)
		runs = runs[:0]
		for i := range s.Bonds {
			for first, last := range s.Runs(&s.Bonds[i], p, end) {
				runs = append(runs, bondRun{&s.Bonds[i], first, last})
			}
		}
		for ; p < end; p++ {
			for _, run := range runs {
				if p < run.first || p >= run.end || run.At(p) == 0 {
					continue
				}
				if uint(e) < uint(len(to.U)) {
					to.U[e], to.V[e], to.Table[e], to.Weight[e] = s.Variable(p), s.Variable(p+run.Step), run.Table, run.At(p)
				}
				e++
			}
		}
	}
}

func (m *Model) listEdges() *Edges {
	all := &Edges{}
	m.EdgeRange(0, m.NumEdges(), all)
	return all
}

package mrf

import "github.com/quench-mrf/quench/internal/memory"

// Size holds the counts that the time and the memory of a solver grow with.
type Size struct {
	Variables, Edges, Cliques, Members int
	// Labels sums the label counts of the variables, EdgeLabels those of both ends of each edge, and MemberLabels
	// those of each member of each clique.
	Labels, EdgeLabels, MemberLabels int
	// TableEntries counts the stored costs of the edges' tables, and EdgeEntries the label pairs of all edges.
	TableEntries, EdgeEntries int
	// EdgeList is the bytes that Model.Edges adds to a model with stencils or formulas.
	EdgeList int
}

// SizeOf counts a model. It reads the edges and members only if the label counts differ.
func SizeOf(m *Model) Size {
	s := Size{Variables: len(m.counts), Edges: m.NumEdges(), Cliques: m.NumCliques(), Members: len(m.cliques.members)}
	if m.stencils != nil {
		s.EdgeList = EdgeBytes * s.Edges
	}
	s.EdgeList += m.TableBytes()
	for _, f := range m.formulas {
		s.TableEntries += f.NumEdges() * int(f.Rows) * int(f.Cols)
	}
	for _, count := range m.counts {
		s.Labels += int(count)
	}
	for i := range m.tables {
		s.TableEntries += len(m.tables[i].Values)
	}
	if k := m.maxLabels; s.Labels == k*s.Variables {
		s.EdgeLabels, s.EdgeEntries, s.MemberLabels = 2*k*s.Edges, k*k*s.Edges, k*s.Members
		return s
	}
	for e, u := range m.edges.U {
		rows, cols := int(m.counts[u]), int(m.counts[m.edges.V[e]])
		s.EdgeLabels += rows + cols
		s.EdgeEntries += rows * cols
	}
	for bond := range m.bonds() {
		labels := int(m.tables[bond.Table].Rows)
		s.EdgeLabels += 2 * labels * bond.Count
		s.EdgeEntries += labels * labels * bond.Count
	}
	for _, f := range m.formulas {
		s.EdgeLabels += int(f.Rows+f.Cols) * f.NumEdges()
		s.EdgeEntries += int(f.Rows) * int(f.Cols) * f.NumEdges()
	}
	for _, v := range m.cliques.members {
		s.MemberLabels += int(m.counts[v])
	}
	return s
}

// Bytes returns the memory of a structure that takes so many bytes for each variable, edge and member of a clique.
func (s Size) Bytes(perVariable, perEdge, perMember int) int {
	return perVariable*s.Variables + perEdge*s.Edges + perMember*s.Members
}

// Footprint estimates the bytes that one search of a solver takes, beside the model's own.
type Footprint struct {
	// Least is what the search cannot do without. A solve is refused if that is not left.
	Least int
	// Peak adds the structures that only make it faster or stronger, as far as they grow within MemoryLeft.
	Peak int
}

// Fixed returns the footprint of a search that has no use for more memory than it needs.
func Fixed(bytes int) Footprint { return Footprint{Least: bytes, Peak: bytes} }

// Optional returns the footprint of a structure that a search can do without.
func Optional(bytes int) Footprint { return Footprint{Peak: bytes} }

// Plus returns the footprint of two things that are in memory together.
func (f Footprint) Plus(other Footprint) Footprint {
	return Footprint{Least: f.Least + other.Least, Peak: f.Peak + other.Peak}
}

// Estimator is a Solver that can tell its footprint from a model's numbers, in one pass over them at most.
type Estimator interface {
	Footprint(m *Model) Footprint
}

// FootprintOf returns a solver's footprint on a model that it accepts. One that is no Estimator counts as taking nothing.
func FootprintOf(solver Solver, m *Model) Footprint {
	if estimator, ok := solver.(Estimator); ok {
		return estimator.Footprint(m)
	}
	return Footprint{}
}

// MemoryLeft returns the bytes that the memory limit leaves for solving a model. It ignores what else the process
// holds, so a choice that goes by it is the same in every run under that limit.
func MemoryLeft(m *Model) int {
	held := m.Bytes()
	if m.origin != nil {
		held += m.origin.Wide.Bytes()
	}
	return max(memory.Limit()-held, 0)
}

// Affords reports whether so many bytes are within MemoryLeft. For a small number, that takes no time.
func Affords(m *Model, bytes int) bool { return bytes < memory.Small || bytes <= MemoryLeft(m) }

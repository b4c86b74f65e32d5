package mrf

// Arc is an edge as one of its ends sees it.
type Arc struct {
	To   int32 // the other end
	half int32 // twice the edge's index, plus 1 when seen from V
}

// Edge returns the index of the arc's edge.
func (a Arc) Edge() int32 { return a.half >> 1 }

// FromV reports whether the arc leaves its edge's V, whose labels are the table's columns.
func (a Arc) FromV() bool { return a.half&1 == 1 }

// ArcCost returns the cost of an arc of a variable with the label own, when the other end has the label other.
func (m *Model) ArcCost(arc Arc, own, other int32) float64 {
	if arc.FromV() {
		own, other = other, own
	}
	return m.EdgeCost(arc.Edge(), own, other)
}

// Adjacency lists each variable's edges in compressed rows, in the order of Edges.
type Adjacency struct {
	Start []int32
	Arcs  []Arc
}

// Of returns the arcs that leave v.
func (a *Adjacency) Of(v int32) []Arc { return a.Arcs[a.Start[v]:a.Start[v+1]] }

// Adjacency returns each variable's edges. The first call builds the index.
func (m *Model) Adjacency() *Adjacency {
	m = m.indexer()
	return m.adjacency.get(m.buildAdjacency)
}

// Membership is one place of a variable in a clique.
type Membership struct {
	Clique   int32
	Position int32 // index into the clique's Members
}

// Incidence lists each variable's places in cliques in compressed rows, ordered by clique.
type Incidence struct {
	Start       []int32
	Memberships []Membership
}

// Of returns the places of v.
func (i *Incidence) Of(v int32) []Membership { return i.Memberships[i.Start[v]:i.Start[v+1]] }

// Incidence returns each variable's cliques. The first call builds the index.
func (m *Model) Incidence() *Incidence {
	m = m.indexer()
	return m.incidence.get(m.buildIncidence)
}

func (m *Model) buildAdjacency() *Adjacency {
	edges := m.Edges()
	return NewAdjacency(len(m.counts), edges.U, edges.V)
}

// NewAdjacency indexes the edges that join us[e] and vs[e], among so many variables.
func NewAdjacency(variables int, us, vs []int32) *Adjacency {
	next := rowCursors(variables, us, vs)
	arcs := make([]Arc, 2*len(us))
	for e, u := range us {
		v := vs[e]
		arcs[next[u+1]] = Arc{To: v, half: int32(2 * e)}
		next[u+1]++
		arcs[next[v+1]] = Arc{To: u, half: int32(2*e + 1)}
		next[v+1]++
	}
	return &Adjacency{Start: next, Arcs: arcs}
}

func (m *Model) buildIncidence() *Incidence {
	next := rowCursors(len(m.counts), m.cliques.members)
	places := make([]Membership, len(m.cliques.members))
	for c := range int32(m.NumCliques()) {
		for position, v := range m.Members(c) {
			places[next[v+1]] = Membership{Clique: c, Position: int32(position)}
			next[v+1]++
		}
	}
	return &Incidence{Start: next, Memberships: places}
}

// rowCursors returns, at index v+1, where row v starts. Advancing each cursor over its row leaves the row starts.
func rowCursors(rows int, lists ...[]int32) []int32 {
	cursors := make([]int32, rows+1)
	for _, list := range lists {
		for _, v := range list {
			cursors[v+1]++
		}
	}
	total := int32(0)
	for i, size := range cursors {
		cursors[i] = total
		total += size
	}
	return cursors
}

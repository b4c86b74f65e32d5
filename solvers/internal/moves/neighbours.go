package moves

import "github.com/quench-mrf/quench/solvers/mrf"

// Arc is an edge as one of its ends sees it.
type Arc struct {
	Weight          float64
	To, Edge, Table int32
	FromV           bool // the arc leaves its edge's V, whose labels are the table's columns
	// IsComputed says that Table is the index of a formula, in which Edge is the edge's number.
	IsComputed bool
}

// Neighbours lists the edges of a variable, for several goroutines at once.
type Neighbours interface {
	AppendArcs(arcs []Arc, v int32) []Arc
}

// listed is the Neighbours of a model without formulas, from its list of edges.
type listed struct{ model *mrf.Model }

func (l listed) AppendArcs(arcs []Arc, v int32) []Arc {
	edges := l.model.Edges()
	for _, arc := range l.model.Adjacency().Of(v) {
		e := arc.Edge()
		arcs = append(arcs, Arc{Weight: edges.Weight[e], To: arc.To, Edge: e, Table: edges.Table[e], FromV: arc.FromV()})
	}
	return arcs
}

// unlisted is the Neighbours of any model. It reads grids as they are, in a bit for each edge. The Edge of its arcs
// means something only in a formula.
type unlisted struct {
	grids []gridArcs
	lists []listArcs
}

// NewUnlisted returns Neighbours that make no list of a grid's edges, and no table of a formula's.
func NewUnlisted(m *mrf.Model) Neighbours {
	var n unlisted
	for _, s := range m.Stored().Stencils() {
		n.grids = append(n.grids, newGridArcs(s, stored))
	}
	if edges := m.Stored().ListedEdges(); edges.Len() > 0 {
		n.lists = append(n.lists, newListArcs(edges, stored, m.NumVariables()))
	}
	for i, f := range m.Formulas() {
		if f.Stencil != nil {
			n.grids = append(n.grids, newGridArcs(f.Stencil, int32(i)))
		} else {
			n.lists = append(n.lists, newListArcs(mrf.Edges{U: f.U, V: f.V}, int32(i), m.NumVariables()))
		}
	}
	return &n
}

// stored stands for the formula of edges that have tables.
const stored = -1

func (n *unlisted) AppendArcs(arcs []Arc, v int32) []Arc {
	for i := range n.grids {
		arcs = n.grids[i].appendArcs(arcs, v)
	}
	for i := range n.lists {
		arcs = n.lists[i].appendArcs(arcs, v)
	}
	return arcs
}

type gridArcs struct {
	*mrf.Stencil
	formula int32
	sites   int
	present []uint64 // a bit for bond k at site p, at k·sites + p
	siteOf  []int32  // under a mask, of each variable: its site plus 1, or 0
}

func newGridArcs(s *mrf.Stencil, formula int32) gridArcs {
	g := gridArcs{Stencil: s, formula: formula, sites: s.Sites()}
	g.present = make([]uint64, len(s.Bonds)*g.sites/64+1)
	for k := range s.Bonds {
		bond := &s.Bonds[k]
		for first, end := range s.Runs(bond, 0, g.sites) {
			for p := first; p < end; p++ {
				if slot := uint(k*g.sites + p); bond.At(p) != 0 {
					g.present[slot/64] |= 1 << (slot % 64)
				}
			}
		}
	}
	for site, v := range s.Variables {
		if missing := int(v) + 1 - len(g.siteOf); missing > 0 {
			g.siteOf = append(g.siteOf, make([]int32, missing)...)
		}
		if v >= 0 {
			g.siteOf[v] = int32(site + 1)
		}
	}
	return g
}

// site returns the site of a variable, or -1 if it is not on the grid.
func (g *gridArcs) site(v int32) int {
	switch {
	case g.Variables == nil && uint(v-g.First) < uint(g.sites):
		return int(v - g.First)
	case int(v) < len(g.siteOf):
		return int(g.siteOf[v]) - 1
	}
	return -1
}

func (g *gridArcs) appendArcs(arcs []Arc, v int32) []Arc {
	site := g.site(v)
	if site < 0 {
		return arcs
	}
	for k := range g.Bonds {
		bond := &g.Bonds[k]
		arc := Arc{Table: bond.Table}
		if g.formula != stored {
			arc.Table, arc.IsComputed = g.formula, true
		}
		if tail := site - bond.Step; uint(tail) < uint(g.sites) && g.has(k*g.sites+tail) {
			arc.To, arc.Edge, arc.Weight, arc.FromV = g.Variable(tail), int32(k*g.sites+tail), bond.At(tail), true
			arcs = append(arcs, arc)
		}
		if g.has(k*g.sites + site) {
			arc.To, arc.Edge, arc.Weight, arc.FromV = g.Variable(site+bond.Step), int32(k*g.sites+site), bond.At(site), false
			arcs = append(arcs, arc)
		}
	}
	return arcs
}

func (g *gridArcs) has(slot int) bool { return g.present[uint(slot)/64]>>(uint(slot)%64)&1 == 1 }

type listArcs struct {
	mrf.Edges
	formula   int32
	adjacency *mrf.Adjacency
}

func newListArcs(edges mrf.Edges, formula int32, variables int) listArcs {
	return listArcs{edges, formula, mrf.NewAdjacency(variables, edges.U, edges.V)}
}

func (l *listArcs) appendArcs(arcs []Arc, v int32) []Arc {
	for _, a := range l.adjacency.Of(v) {
		arc := Arc{To: a.To, Edge: a.Edge(), FromV: a.FromV(), Table: l.formula, IsComputed: l.formula != stored}
		if !arc.IsComputed {
			arc.Table, arc.Weight = l.Table[arc.Edge], l.Weight[arc.Edge]
		}
		arcs = append(arcs, arc)
	}
	return arcs
}

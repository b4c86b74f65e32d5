package moves

import "github.com/quench-mrf/quench/solvers/mrf"

// Arc is an edge as one of its ends sees it.
type Arc struct {
	Weight          float64
	To, Edge, Table int32
	FromV           bool // the arc leaves its edge's V, whose labels are the table's columns
}

// Neighbours lists the edges of a variable, for several goroutines at once.
type Neighbours interface {
	AppendArcs(arcs []Arc, v int32) []Arc
}

// listed is the Neighbours of any model, from its list of edges.
type listed struct{ model *mrf.Model }

func (l listed) AppendArcs(arcs []Arc, v int32) []Arc {
	edges := l.model.Edges()
	for _, arc := range l.model.Adjacency().Of(v) {
		e := arc.Edge()
		arcs = append(arcs, Arc{Weight: edges.Weight[e], To: arc.To, Edge: e, Table: edges.Table[e], FromV: arc.FromV()})
	}
	return arcs
}

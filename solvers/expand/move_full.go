package expand

import (
	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/internal/flow"
	"github.com/quench-mrf/quench/solvers/internal/moves"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	partSize = 1 << 13 // variables in one parallel job
	batch    = 64      // edges or variables that are worked on together, in the nearest cache
)

// span is a range of at most a batch of edges.
type span struct{ from, to int32 }

// part is a range of variables with the edges among them.
type part struct {
	from, to int32
	edges    []span
	gaining  int  // how many of its nodes have excess
	repels   bool // some edge is not submodular in the move
	changes  []moves.Change
}

// fullMove solves a move on a graph with a node for each variable and an edge for each edge, which is built once.
type fullMove struct {
	*metric
	edges   mrf.Edges
	graph   flow.Graph
	parts   []part
	between part      // the edges that join two parts
	excess  []float64 // zero between moves
	changes []moves.Change
}

func newParts(variables int) (parts []part) {
	for from := 0; from < variables; from += partSize {
		parts = append(parts, part{from: int32(from), to: int32(min(from+partSize, variables))})
	}
	return parts
}

func newFullMove(x *metric) *fullMove {
	n := len(x.held)
	w := &fullMove{metric: x, edges: x.state.Model.Edges(), parts: newParts(n), excess: make([]float64, n)}
	for e, u := range w.edges.U {
		p := &w.parts[u/partSize]
		if u/partSize != w.edges.V[e]/partSize {
			p = &w.between
		}
		if last := len(p.edges) - 1; last >= 0 && p.edges[last].to == int32(e) && int32(e)-p.edges[last].from < batch {
			p.edges[last].to++
		} else {
			p.edges = append(p.edges, span{int32(e), int32(e + 1)})
		}
	}
	w.graph.Connect(n, w.edges.U, w.edges.V, x.state.Threads)
	return w
}

func (w *fullMove) inParts(do func(p *part)) {
	parallel.For(w.state.Threads, len(w.parts), func(_, i int) { do(&w.parts[i]) })
}

// solve returns the changes of the best move, or false if it is not submodular.
func (w *fullMove) solve(alpha int32, halted func() bool) ([]moves.Change, bool) {
	gaining, submodular := w.load(alpha)
	if !submodular {
		return nil, false
	}
	solve := w.graph.Solve
	if gaining < len(w.held)/32 {
		solve = w.graph.SolveSource
	}
	w.state.Work += 5*int64(len(w.held)+w.edges.Len()) + 50*int64(gaining)
	for again := true; again; again = w.counts != nil && w.counts.tighten(&w.graph, w.changes) {
		if !solve(w.state.Threads, halted) {
			return nil, true
		}
		w.state.Work += w.graph.Work()
		w.listChanges(alpha)
		solve = w.graph.SolveSource
	}
	if w.duals != nil {
		w.keepFlow(&w.between, alpha)
		w.inParts(func(p *part) { w.keepFlow(p, alpha) })
	}
	return w.changes, true
}

func (w *fullMove) load(alpha int32) (gaining int, submodular bool) {
	w.graph.Truncate(len(w.held), w.edges.Len())
	w.loadEdges(&w.between, alpha)
	w.inParts(func(p *part) {
		w.loadEdges(p, alpha)
		w.addUnaries(p, alpha)
		if w.counts == nil {
			w.loadNodes(p)
		}
	})
	if w.counts != nil {
		w.counts.relax(alpha, w.excess)
		w.inParts(w.loadNodes)
	}
	submodular = !w.between.repels
	for i := range w.parts {
		gaining, submodular = gaining+w.parts[i].gaining, submodular && !w.parts[i].repels
	}
	return gaining, submodular
}

// loadEdges leaves alpha's duals full, for keepFlow to finish.
func (w *fullMove) loadEdges(p *part, alpha int32) {
	var buffer [batch]link
	excess := w.excess
	for _, s := range p.edges {
		links := buffer[:s.to-s.from]
		edges := w.edges.Slice(int(s.from), int(s.to))
		if !w.evaluate(links, edges, s.from, alpha) {
			p.repels = true
		}
		us, vs := edges.U[:len(links)], edges.V[:len(links)]
		for i := range links {
			w.graph.SetEdge(s.from+int32(i), links[i].forward, links[i].backward)
			excess[us[i]] -= links[i].u
			excess[vs[i]] -= links[i].v
		}
		if w.duals != nil {
			duals := w.duals[alpha][s.from:][:len(links)]
			for i := range duals {
				duals[i] = links[i].full
			}
		}
	}
}

func (w *fullMove) addUnaries(p *part, alpha int32) {
	var buffer [4 * batch]float64
	penalty := w.state.Penalty
	for from := p.from; from < p.to; from += int32(len(buffer)) {
		costs := buffer[:min(len(buffer), int(p.to-from))]
		w.state.Model.UnaryColumn(alpha, from, costs)
		excess, held := w.excess[from:][:len(costs)], w.held[from:][:len(costs)]
		for i, cost := range costs {
			excess[i] += held[i] - penalty.Soften(cost)
		}
	}
}

func (w *fullMove) loadNodes(p *part) {
	gaining := 0
	for i, excess := range w.excess[p.from:p.to] {
		excess = w.rounded(excess)
		if excess > 0 {
			gaining++
		}
		w.graph.SetExcess(p.from+int32(i), excess)
	}
	clear(w.excess[p.from:p.to])
	p.gaining = gaining
}

func (w *fullMove) listChanges(alpha int32) {
	w.inParts(func(p *part) {
		changes := p.changes[:0]
		for v := p.from; v < p.to; v++ {
			if w.graph.Side(v) == flow.Source && w.state.Labels[v] != alpha {
				changes = append(changes, moves.Change{Variable: v, Label: alpha})
			}
		}
		p.changes = changes
	})
	w.changes = w.changes[:0]
	for i := range w.parts {
		w.changes = append(w.changes, w.parts[i].changes...)
	}
}

func (w *fullMove) keepFlow(p *part, alpha int32) {
	duals := w.duals[alpha]
	for _, s := range p.edges {
		for e := s.from; e < s.to; e++ {
			forward, _ := w.graph.Residual(e)
			duals[e] -= forward
		}
	}
}

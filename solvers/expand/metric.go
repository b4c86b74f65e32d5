package expand

// Submodular moves all use one graph, with a node for each variable and an edge for each edge, and start from the
// flows of earlier moves. These are kept as one dual number for each edge and label (Komodakis, Tziritas and
// Paragios, "Fast, approximately optimal solutions for single and dynamic MRFs"): in the move to alpha, an edge's U
// is charged dual[alpha] - dual[its label], as far as that fits, and its V the rest.
//
// Invariant: any duals give the same cuts, so they change only the speed. Cost: two passes over the edges a move,
// and a search that after the first cycle stays near what has changed.

import (
	"context"
	"math"
	"slices"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/internal/binary"
	"github.com/quench-mrf/quench/solvers/internal/flow"
	"github.com/quench-mrf/quench/solvers/internal/moves"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	partSize  = 1 << 13 // variables in one parallel job
	mostDuals = 1 << 28 // beyond 2 GB, moves start from no flow
)

// span is a range of edges.
type span struct{ from, to int32 }

// part is a range of variables with the edges among them.
type part struct {
	from, to int32
	edges    []span
	gaining  int  // how many variables would gain from the move if they had no neighbours
	repels   bool // some edge is not submodular in the move
	changes  []moves.Change
}

type metric struct {
	state   *moves.State
	graph   flow.Graph
	parts   []part
	between part    // the edges that join two parts
	largest float64 // of the edges' costs

	duals   []float64 // label by label; nil if they are not kept
	visited []bool    // the labels that have duals
	held    []float64 // the unary cost of each variable's label
	excess  []float64 // zero between moves
	changes []moves.Change
}

// newMetric returns nil for a model that it does not suit.
func newMetric(state *moves.State, keepDuals bool) *metric {
	m := state.Model
	n, edges, labels := m.NumVariables(), m.Edges(), m.MaxLabels()
	if n == 0 || int(slices.Min(m.LabelCounts())) < labels || slices.ContainsFunc(m.Tables(), func(t mrf.Table) bool { return t.HasInf }) {
		return nil
	}
	x := &metric{state: state, visited: make([]bool, labels), held: make([]float64, n), excess: make([]float64, n)}
	for from := 0; from < n; from += partSize {
		x.parts = append(x.parts, part{from: int32(from), to: int32(min(from+partSize, n))})
	}
	sizes := binary.TableSizes(m)
	for e, u := range edges.U {
		p := &x.parts[u/partSize]
		if u/partSize != edges.V[e]/partSize {
			p = &x.between
		}
		if last := len(p.edges) - 1; last >= 0 && p.edges[last].to == int32(e) {
			p.edges[last].to++
		} else {
			p.edges = append(p.edges, span{int32(e), int32(e + 1)})
		}
		x.largest = max(x.largest, math.Abs(edges.Weight[e])*sizes[edges.Table[e]])
	}
	x.graph.Connect(n, edges.U, edges.V, state.Threads)
	if keepDuals && labels*edges.Len() <= mostDuals {
		x.duals = make([]float64, labels*edges.Len())
	}
	return x
}

func (x *metric) reset() {
	for v, label := range x.state.Labels {
		x.held[v] = x.unary(int32(v), label)
	}
}

func (x *metric) unary(v, label int32) float64 {
	return x.state.Penalty.Soften(x.state.Model.Unary(v)[label])
}

// isPrecise reports whether sums of the edges' costs, of either sign, lose no more than rounding of the energy does.
func (x *metric) isPrecise() bool {
	held := 0.0
	for _, cost := range x.held {
		held += math.Abs(cost)
	}
	if x.largest <= 1e3*held {
		return true
	}
	_, magnitude := x.state.Model.Score(x.state.Labels)
	return x.largest <= 1e3*magnitude
}

func (x *metric) inParts(do func(p *part)) {
	parallel.For(x.state.Threads, len(x.parts), func(_, i int) { do(&x.parts[i]) })
}

// expand makes the move, or returns false if it is not submodular. After that, x is of no more use.
func (x *metric) expand(ctx context.Context, alpha int32) bool {
	gaining, submodular := x.load(alpha)
	if !submodular {
		return false
	}
	solve := x.graph.Solve
	if float64(gaining) < float64(len(x.held))*flow.K[0] || x.visited[alpha] && flow.K[1] > 0 {
		solve = x.graph.SolveSource
	}
	x.state.Work += 10*int64(len(x.held)+x.graph.Edges()) + 200*int64(gaining)
	if !solve(x.state.Threads, func() bool { return ctx.Err() != nil }) {
		return true
	}
	x.visited[alpha] = true
	x.keepFlow(&x.between, alpha)
	x.inParts(func(p *part) {
		x.keepFlow(p, alpha)
		p.changes = p.changes[:0]
		for v := p.from; v < p.to; v++ {
			if x.graph.Side(v) == flow.Source && x.state.Labels[v] != alpha {
				p.changes = append(p.changes, moves.Change{Variable: v, Label: alpha})
			}
		}
	})
	x.changes = x.changes[:0]
	for i := range x.parts {
		x.changes = append(x.changes, x.parts[i].changes...)
	}
	if x.state.Commit(x.changes) {
		for _, change := range x.changes {
			x.held[change.Variable] = x.unary(change.Variable, alpha)
		}
	}
	return true
}

// load sets the graph's capacities. The source's side takes alpha.
func (x *metric) load(alpha int32) (gaining int, submodular bool) {
	x.graph.Restart()
	x.loadEdges(&x.between, alpha)
	x.inParts(func(p *part) {
		x.loadEdges(p, alpha)
		x.loadVariables(p, alpha)
	})
	submodular = !x.between.repels
	for i := range x.parts {
		gaining, submodular = gaining+x.parts[i].gaining, submodular && !x.parts[i].repels
	}
	return gaining, submodular
}

// loadEdges leaves in alpha's duals the values that they would have if the edges were full.
func (x *metric) loadEdges(p *part, alpha int32) {
	edges, tables, labels := x.state.Model.Edges(), x.state.Model.Tables(), x.state.Labels
	count, rounding := edges.Len(), 1e-15*x.largest
	warm := x.duals != nil && (x.visited[alpha] || flow.K[2] > 0)
	for _, s := range p.edges {
		for e := s.from; e < s.to; e++ {
			u, v, t, weight := edges.U[e], edges.V[e], &tables[edges.Table[e]], edges.Weight[e]
			a, b := labels[u], labels[v]
			neither, both := weight*t.At(a, b), weight*t.At(alpha, alpha)
			onlyU := weight*t.At(alpha, b) - neither
			capacity := onlyU + (weight*t.At(a, alpha) - both)
			if capacity < 0 {
				p.repels, capacity = p.repels || capacity < -rounding, 0
			}
			forward := onlyU
			if x.duals != nil {
				own, dual := x.duals[int(a)*count+int(e)], &x.duals[int(alpha)*count+int(e)]
				if warm {
					forward -= *dual - own
				}
				*dual = own + onlyU
			}
			forward = max(min(forward, capacity), 0)
			x.graph.SetEdge(e, forward, capacity-forward)
			x.excess[u] -= onlyU - forward
			x.excess[v] -= both - neither - (onlyU - forward)
		}
	}
}

func (x *metric) loadVariables(p *part, alpha int32) {
	// A node that the last flow left in balance comes back with a rounding error, which would start a search.
	rounding := 1e-14 * x.largest
	gaining := 0
	for v := p.from; v < p.to; v++ {
		excess := x.excess[v] + (x.held[v] - x.unary(v, alpha))
		bits := math.Float64bits(excess)
		if math.Abs(excess) <= rounding {
			bits = 0
		}
		if excess > rounding {
			gaining++
		}
		x.graph.SetExcess(v, math.Float64frombits(bits))
		x.excess[v] = 0
	}
	p.gaining = gaining
}

func (x *metric) keepFlow(p *part, alpha int32) {
	if x.duals == nil {
		return
	}
	duals := x.duals[int(alpha)*x.graph.Edges():]
	for _, s := range p.edges {
		for e := s.from; e < s.to; e++ {
			forward, _ := x.graph.Residual(e)
			duals[e] -= forward
		}
	}
}

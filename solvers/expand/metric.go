package expand

// Submodular moves start from the flows of earlier moves. These are kept as one dual number for each edge and label
// (Komodakis, Tziritas and Paragios, "Fast, approximately optimal solutions for single and dynamic MRFs"): in the
// move to alpha, an edge's U is charged dual[alpha] - dual[its label], as far as that fits, and its V the rest.
//
// Invariant: any duals give the same cuts, so they change only the speed. After a label's move, its duals leave no
// variable a gain from it, and that lasts until the variable or a neighbour changes.

import (
	"context"
	"math"
	"slices"

	"github.com/quench-mrf/quench/internal/buffer"
	"github.com/quench-mrf/quench/solvers/internal/moves"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// dualBytes returns the memory of the duals. It is 0 where they would take over half of what is left, and each move
// then starts from no flow.
func dualBytes(m *mrf.Model) int {
	bytes := 8 * m.MaxLabels() * edgeSlots(m)
	if !mrf.Affords(m, 2*bytes) {
		return 0
	}
	return bytes
}

// metric makes the moves of a model whose edges are finite and whose variables have the same labels.
// In its graphs, the source's side takes alpha.
type metric struct {
	state   *moves.State
	tables  []table
	largest float64 // of the edges' costs

	duals   [][]float64 // by label, and zero until its first move; nil if they are not kept
	visited []bool      // the labels that have duals
	held    []float64   // the unary cost of each variable's label

	whole  wholeMove
	nearby localMove
	counts *counts // nil if there are no cliques
}

// wholeMove solves a move on all the variables.
type wholeMove interface {
	// solve returns the changes of the best move, or false if it is not submodular.
	solve(alpha int32, halted func() bool) ([]moves.Change, bool)
}

// table holds the cost of labels a and b at origin + a·stride + b. A stride of -1 fits a Potts table in two rows.
type table struct {
	costs          []float64
	origin, stride int
}

// newMetric returns nil for a model that it does not suit.
func newMetric(state *moves.State, keepDuals bool) *metric {
	m := state.Model
	n, labels := m.NumVariables(), m.MaxLabels()
	if n == 0 || int(slices.Min(m.LabelCounts())) < labels || slices.ContainsFunc(m.Tables(), func(t mrf.Table) bool { return t.HasInf }) {
		return nil
	}
	x := &metric{state: state, visited: make([]bool, labels), held: make([]float64, n)}
	if m.NumCliques() > 0 {
		x.counts = newCounts(state)
		if x.counts == nil {
			return nil
		}
		x.largest = x.counts.largest
	}
	for _, t := range m.Tables() {
		own := table{costs: t.Values, stride: labels}
		if t.Values == nil {
			own = table{costs: slices.Repeat([]float64{t.Apart}, 2*labels), origin: labels, stride: -1}
			own.costs[labels] = t.Same
		}
		x.tables = append(x.tables, own)
	}
	spans := m.TableSpans()
	listed := m.ListedEdges()
	for e, table := range listed.Table {
		if size := math.Abs(listed.Weight[e]) * spans[table].Magnitude(); size > x.largest {
			x.largest = size
		}
	}
	for _, s := range m.Stencils() {
		for _, bond := range s.Bonds {
			x.largest = max(x.largest, bond.Range.Magnitude()*spans[bond.Table].Magnitude())
		}
	}
	if keepDuals && dualBytes(m) > 0 {
		x.duals = slices.Collect(slices.Chunk(buffer.Dense[float64](labels*edgeSlots(m)), edgeSlots(m)))
	}
	if isGrid(m) {
		grid := newGridMove(x)
		x.whole, state.Neighbours = grid, grid
	} else {
		x.whole = newFullMove(x)
	}
	x.nearby.init(x)
	return x
}

// reset follows a labeling that was replaced.
func (x *metric) reset() {
	for v, label := range x.state.Labels {
		x.held[v] = x.unary(int32(v), label)
	}
	x.nearby.forget()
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

// rounded returns 0 for an excess that is a rounding error. A node that the last flow left in balance comes back
// with one, which would start a search.
func (x *metric) rounded(excess float64) float64 {
	bits := math.Float64bits(excess)
	if bits&^(1<<63) <= math.Float64bits(1e-14*x.largest) {
		bits = 0
	}
	return math.Float64frombits(bits)
}

// expand makes the move, or returns false if it is not submodular. After that, x is of no more use.
func (x *metric) expand(ctx context.Context, alpha int32) bool {
	halted := func() bool { return ctx.Err() != nil }
	changes, ok := x.nearby.solve(alpha, halted)
	if !ok {
		changes, ok = x.whole.solve(alpha, halted)
		if !ok {
			return false
		}
	}
	x.visited[alpha] = true
	if !x.state.Commit(changes) {
		changes = nil
	}
	for _, change := range changes {
		x.held[change.Variable] = x.unary(change.Variable, alpha)
	}
	x.nearby.note(alpha, changes)
	return true
}

// link is an edge in a move, with the flow that the duals give it.
type link struct {
	forward, backward float64 // residual capacities
	u, v              float64 // what it charges each end for taking alpha
	full              float64 // alpha's dual if no forward capacity were left
}

// evaluate fills links for some edges, whose numbers start at from, and reports whether they are all submodular.
func (x *metric) evaluate(links []link, edges mrf.Edges, from, alpha int32) (submodular bool) {
	n := len(links)
	us, vs, tables, weights := edges.U[:n], edges.V[:n], edges.Table[:n], edges.Weight[:n]
	labels, duals, least := x.state.Labels, x.duals, 0.0
	var theirs []float64
	if duals != nil && x.visited[alpha] {
		theirs = duals[alpha][from:][:n]
	}
	for i := range links {
		t, weight, label := &x.tables[tables[i]], weights[i], labels[us[i]]
		a, b := t.origin+int(label)*t.stride, int(labels[vs[i]])
		row := t.origin + int(alpha)*t.stride
		neither, both := t.costs[a+b], t.costs[row+int(alpha)]
		onlyU := weight * (t.costs[row+b] - neither)
		capacity := onlyU + weight*(t.costs[a+int(alpha)]-both)
		if capacity < 0 {
			least, capacity = min(least, capacity), 0
		}
		full := onlyU
		if duals != nil {
			full += duals[label][int(from)+i]
		}
		forward := onlyU
		if i < len(theirs) {
			forward = full - theirs[i]
		}
		// As integers, the bits order these numbers well enough, with no branch to mispredict.
		forward = math.Float64frombits(uint64(max(min(int64(math.Float64bits(forward)), int64(math.Float64bits(capacity))), 0)))
		l := &links[i]
		l.forward, l.backward, l.full = forward, capacity-forward, full
		l.u, l.v = onlyU-forward, weight*(both-neither)-(onlyU-forward)
	}
	return least >= -1e-15*x.largest
}

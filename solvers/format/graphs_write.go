package format

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// The formats of graphs.go hold only binary pairwise models, and each only some of those.

// pair is a weight on two variables.
type pair struct {
	u, v   int32
	weight float64
}

// quadratic is constant + Σ linear[v]·x[v] + Σ weight·x[u]·x[v], over x in {0, 1}.
type quadratic struct {
	constant mrf.Sum
	linear   []mrf.Sum
	pairs    []pair
	scales   []float64 // for each variable, the sum of the magnitudes that went into it
	scale    float64   // and for the constant
}

func checkPairwise(m *mrf.Model) error {
	if m.NumCliques() > 0 || slices.ContainsFunc(m.LabelCounts(), func(n int32) bool { return n != 2 }) {
		return cannotHold("a model that is not pairwise with two labels for each variable", ".LG")
	}
	return nil
}

// edgeCosts returns the costs of the labels 00, 01, 10 and 11.
func edgeCosts(m *mrf.Model, e int) (a, b, c, d float64) {
	edge := int32(e)
	return m.EdgeCost(edge, 0, 0), m.EdgeCost(edge, 0, 1), m.EdgeCost(edge, 1, 0), m.EdgeCost(edge, 1, 1)
}

func expand(m *mrf.Model) (*quadratic, error) {
	if err := checkPairwise(m); err != nil {
		return nil, err
	}
	if m.HasInf() {
		return nil, cannotHold("a forbidden configuration", ".LG")
	}
	q := &quadratic{linear: make([]mrf.Sum, m.NumVariables()), scales: make([]float64, m.NumVariables())}
	addConstant := func(cost float64) {
		q.constant.Add(cost)
		q.scale += math.Abs(cost)
	}
	addLinear := func(v int32, off, on float64) {
		q.linear[v].Add(on)
		q.linear[v].Add(-off)
		q.scales[v] += math.Abs(on) + math.Abs(off)
	}
	addConstant(m.Constant())
	for v := range int32(m.NumVariables()) {
		addConstant(m.Unary(v)[0])
		addLinear(v, m.Unary(v)[0], m.Unary(v)[1])
	}
	edges := m.Edges()
	for e, u := range edges.U {
		a, b, c, d := edgeCosts(m, e)
		addConstant(a)
		addLinear(u, a, c)
		addLinear(edges.V[e], a, b)
		if weight := (a - b) + (d - c); weight != 0 {
			q.pairs = append(q.pairs, pair{min(u, edges.V[e]), max(u, edges.V[e]), weight})
		}
	}
	return q, nil
}

// cancelled reports whether a sum is zero but for the rounding of terms whose magnitudes add up to scale.
func cancelled(sum *mrf.Sum, scale float64) bool { return math.Abs(sum.Value()) <= 1e-15*scale }

// toSpins substitutes x = (1 - s) / 2, so that label 0 is the spin +1.
func (q *quadratic) toSpins() {
	for v := range q.linear {
		half := q.linear[v].Value() / 2
		q.constant.Add(half)
		q.scale += q.scales[v]
		q.linear[v] = mrf.Sum{}
		q.linear[v].Add(-half)
	}
	for i := range q.pairs {
		p := &q.pairs[i]
		p.weight /= 4
		q.constant.Add(p.weight)
		q.linear[p.u].Add(-p.weight)
		q.linear[p.v].Add(-p.weight)
	}
}

// writePairs writes each pair once, in order.
func writePairs(w io.Writer, n int, pairs []pair, factor float64) error {
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Or(cmp.Compare(a.u, b.u), cmp.Compare(a.v, b.v)) })
	merged := pairs[:0]
	for _, p := range pairs {
		if last := len(merged) - 1; last >= 0 && merged[last].u == p.u && merged[last].v == p.v {
			merged[last].weight += p.weight
		} else {
			merged = append(merged, p)
		}
	}
	out := newPrinter(w).integers(n, len(merged)).line()
	for _, p := range merged {
		out.integers(int(p.u)+1, int(p.v)+1).number(factor * p.weight).line()
	}
	return out.flush()
}

// writeQPBO uses 0 and 1 or else spins, whichever needs no constant.
func writeQPBO(w io.Writer, m *mrf.Model) error {
	q, err := expand(m)
	if err != nil {
		return err
	}
	n, constant := m.NumVariables(), q.constant.Value()
	if !cancelled(&q.constant, q.scale) {
		q.toSpins()
		n = -n
	}
	if !cancelled(&q.constant, q.scale) {
		return cannotHold(fmt.Sprintf("a constant, and the labeling of all zeros costs %v", constant), ".cfn or .LG")
	}
	var entries []pair
	for v := range int32(len(q.linear)) {
		if !cancelled(&q.linear[v], q.scales[v]) {
			entries = append(entries, pair{v, v, 2 * q.linear[v].Value()})
		}
	}
	return writePairs(w, n, append(entries, q.pairs...), 0.5)
}

func writeMaxCut(w io.Writer, m *mrf.Model) error {
	q, err := expand(m)
	if err != nil {
		return err
	}
	if !cancelled(&q.constant, q.scale) {
		return cannotHold(fmt.Sprintf("a constant, and the empty cut costs %v", q.constant.Value()), ".cfn or .LG")
	}
	q.toSpins()
	for v := range q.linear {
		if !cancelled(&q.linear[v], q.scales[v]) {
			return cannotHold("a cost on the single variable "+m.VariableName(int32(v)), ".qpbo")
		}
	}
	return writePairs(w, m.NumVariables(), q.pairs, 2)
}

// writeMaxFlow takes as the source and the sink two variables that are held to label 0 and label 1.
// Where the model has none, they are new nodes after its variables.
func writeMaxFlow(w io.Writer, m *mrf.Model) error {
	if err := checkPairwise(m); err != nil {
		return err
	}
	unaries, arcs, err := splitEdges(m)
	if err != nil {
		return err
	}
	nodes, terminals := int32(len(unaries)), [2]int32{}
	var constant mrf.Sum
	constant.Add(m.Constant())
	for label := range terminals {
		v := slices.IndexFunc(unaries, func(costs [2]float64) bool { return math.IsInf(costs[1-label], 1) })
		if terminals[label] = int32(v); v < 0 {
			terminals[label] = nodes
			nodes++
		} else {
			unaries[v][1-label] = unaries[v][label]
		}
	}
	for v, costs := range unaries {
		constant.Add(min(costs[0], costs[1]))
		arcs = append(arcs, arc{terminals[0], int32(v), costs[1] - costs[0]}, arc{int32(v), terminals[1], costs[0] - costs[1]})
	}
	if constant.Value() < 0 {
		return cannotHold(fmt.Sprintf("the negative constant %v", constant.Value()), ".cfn or .LG")
	}
	arcs = append(arcs, arc{terminals[0], terminals[1], constant.Value()})
	if arcs = slices.DeleteFunc(arcs, func(a arc) bool { return a.capacity <= 0 }); slices.ContainsFunc(arcs, arc.isUnbounded) {
		return cannotHold("a forbidden configuration", ".LG")
	}
	out := newPrinter(w).text("p max ").integers(int(nodes), len(arcs)).line()
	out.text(fmt.Sprintf("n %d s\nn %d t\n", terminals[0]+1, terminals[1]+1))
	for _, a := range arcs {
		out.text("a ").integers(int(a.from)+1, int(a.to)+1).number(a.capacity).line()
	}
	return out.flush()
}

func (a arc) isUnbounded() bool { return !(a.capacity <= math.MaxFloat64) }

// splitEdges turns each edge into an arc each way and unary costs, to which it adds the model's own.
func splitEdges(m *mrf.Model) (unaries [][2]float64, arcs []arc, err error) {
	for v := range int32(m.NumVariables()) {
		unaries = append(unaries, [2]float64(m.Unary(v)))
	}
	edges := m.Edges()
	for e, u := range edges.U {
		v := edges.V[e]
		a, b, c, d := edgeCosts(m, e)
		if m.Tables()[edges.Table[e]].HasInf {
			return nil, nil, cannotHold("a forbidden configuration", ".LG")
		}
		forward, back := b-a, c-d
		if forward+back < 0 {
			return nil, nil, cannotHold(fmt.Sprintf("the edge of %s and %s, which is not submodular", m.VariableName(u), m.VariableName(v)), ".LG")
		}
		shift := min(forward, 0) - min(back, 0) // moves a negative capacity to the ends
		unaries[u][0] += a
		unaries[u][1] += d - shift
		unaries[v][1] += shift
		arcs = append(arcs, arc{u, v, forward - shift}, arc{v, u, back + shift})
	}
	return unaries, arcs, nil
}

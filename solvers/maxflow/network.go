package maxflow

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/internal/vec"
	"github.com/quench-mrf/quench/solvers/internal/binary"
	"github.com/quench-mrf/quench/solvers/internal/flow"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// leastNetwork is the number of edges below which the choice of method does not matter.
const leastNetwork = 1 << 10

// cutNetwork solves a model that is no grid, by the method that suits the form of its edges. It returns a Graph's work.
func cutNetwork(run *search.Run, m *mrf.Model, threads int) (work int64) {
	problem, form := describe(m)
	suitsPseudoflow := form == flow.OneWay || form == flow.Seeded
	if suitsPseudoflow && mrf.Affords(m, flow.NetworkBytes(problem.Nodes, 2*problem.Edges)) {
		if labels := cutByPseudoflow(problem, threads, run.Halted); labels != nil {
			run.Prove(labels)
			return 0
		}
	}
	if run.Halted() {
		return 0
	}
	g := spareNetwork.take()
	g.Affords = func(bytes int) bool { return mrf.Affords(m, g.Bytes()+bytes) }
	if form == flow.TwoWay {
		build(g, m, threads)
	} else {
		problem.Build(g)
	}
	if !run.Halted() && g.Solve(threads, run.Halted) {
		run.Prove(labels(g, m))
	}
	g.Affords, work = nil, g.Work()
	spareNetwork.keep(g, g.Bytes())
	return work
}

// describe returns a model's form, and its network unless that form is TwoWay.
func describe(m *mrf.Model) (flow.Problem, flow.Form) {
	edges := m.Edges()
	if edges.Len() < leastNetwork || edges.Len() > flow.MaxArcs/2 {
		return flow.Problem{}, flow.TwoWay
	}
	terms := splitTables(m)
	problem := flow.Problem{Nodes: m.NumVariables(), Edges: edges.Len()}
	problem.Arcs = func(arcs []flow.Arc, from, to int) []flow.Arc {
		us, vs, tables := edges.U[from:to], edges.V[from:to], edges.Table[from:to]
		for i, weight := range edges.Weight[from:to] {
			t, size := &terms[tables[i]][sign(weight)], math.Abs(weight)
			if size*t.One > 0 {
				arcs = append(arcs, flow.Arc{From: us[i], To: vs[i], Capacity: size * t.One})
			}
			if size*t.Zero > 0 {
				arcs = append(arcs, flow.Arc{From: vs[i], To: us[i], Capacity: size * t.Zero})
			}
		}
		return arcs
	}
	problem.Excess = func(v int32) float64 { return unaryExcess(m, v) }
	form := problem.Form()
	if form == flow.TwoWay {
		return problem, form
	}
	excess := excesses(m, terms)
	if excess == nil {
		return problem, flow.TwoWay // where build deals with it
	}
	problem.Excess = func(v int32) float64 { return excess[v] }
	return problem, form
}

// cutByPseudoflow returns the labels of a minimum cut. It returns nil if it is stopped, or if only a Graph can keep the
// rounding errors small.
func cutByPseudoflow(problem flow.Problem, threads int, stop func() bool) []int32 {
	var network flow.Network
	if !network.Cut(problem, threads, stop) {
		return nil
	}
	labels := make([]int32, problem.Nodes)
	for v := range labels {
		labels[v] = int32(vec.Bit(network.OnSource(int32(v))))
	}
	return labels
}

// excesses returns what each variable saves by label 1, or nil if some variable can have neither label.
func excesses(m *mrf.Model, terms [][2]binary.Term) []float64 {
	excess := make([]float64, m.NumVariables())
	for v := range excess {
		excess[v] = unaryExcess(m, int32(v))
	}
	if edges := m.Edges(); shifts(terms) {
		for e, weight := range edges.Weight {
			if t, size := &terms[edges.Table[e]][sign(weight)], math.Abs(weight); size > 0 {
				excess[edges.U[e]] += size * (t.U[0] - t.U[1])
				excess[edges.V[e]] += size * (t.V[0] - t.V[1])
			}
		}
	}
	if slices.ContainsFunc(excess, math.IsNaN) {
		return nil
	}
	return excess
}

// shifts reports whether a table has a part for the terminals under a weight that keeps it submodular.
func shifts(terms [][2]binary.Term) bool {
	for _, signed := range terms {
		for _, t := range signed {
			if !t.Repels && charges(&t) {
				return true
			}
		}
	}
	return false
}

package maxflow

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/binary"
	"github.com/quench-mrf/quench/solvers/internal/flow"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// leastNetwork is the number of edges below which the choice of method does not matter.
const leastNetwork = 1 << 10

// cutOneWay solves a model whose edges mostly go one way, such as a matching or an open pit, without building a Graph.
// It returns nil for other models, if it is stopped, and if only a Graph can keep the rounding errors small.
func cutOneWay(m *mrf.Model, threads int, stop func() bool) []int32 {
	edges, terms := m.Edges(), splitTables(m)
	if edges.Len() < leastNetwork || edges.Len() > flow.MaxArcs/2 {
		return nil
	}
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
	if !problem.MostlyOneWay() {
		return nil
	}
	excess := excesses(m, terms)
	if excess == nil {
		return nil
	}
	problem.Excess = func(v int32) float64 { return excess[v] }
	var network flow.Network
	if !network.Cut(problem, threads, stop) {
		return nil
	}
	labels := make([]int32, len(excess))
	for v := range labels {
		if network.OnSource(int32(v)) {
			labels[v] = 1
		}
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
			if !t.Repels && (t.U[0] != t.U[1] || t.V[0] != t.V[1]) {
				return true
			}
		}
	}
	return false
}

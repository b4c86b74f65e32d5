// Package maxflow minimises binary submodular pairwise energies exactly, with one minimum cut
// (Kolmogorov and Zabih, "What energy functions can be minimized via graph cuts?").
package maxflow

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/internal/binary"
	"github.com/quench-mrf/quench/solvers/internal/flow"
	"github.com/quench-mrf/quench/solvers/internal/stop"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Graph is the flow network itself, for programs that build their own. The zero value is an empty graph.
type Graph = flow.Graph

// The sides on which a Graph's minimum cuts put a node.
const (
	Free   = flow.Free
	Source = flow.Source
	Sink   = flow.Sink
)

// span is how many variables or edges make one parallel job.
const span = 1 << 15

// Solver is the maxflow solver. It has no options.
type Solver struct{}

// Name implements mrf.Solver.
func (Solver) Name() string { return "maxflow" }

// Accepts implements mrf.Solver. It names an edge that is not submodular.
func (Solver) Accepts(m *mrf.Model) error {
	if err := binary.Accepts(m); err != nil {
		return err
	}
	edges, repels := m.Edges(), make([][2]bool, len(m.Tables()))
	for i := range repels {
		table := &m.Tables()[i]
		repels[i] = [2]bool{binary.SplitTable(table, 1).Repels, !table.HasInf && binary.SplitTable(table, -1).Repels}
	}
	for e, table := range edges.Table {
		if repels[table][sign(edges.Weight[e])] {
			return witness(m, int32(e))
		}
	}
	return nil
}

// sign is 1 for a negative weight, and otherwise 0.
func sign(weight float64) uint64 { return math.Float64bits(weight) >> 63 }

func witness(m *mrf.Model, e int32) error {
	edges := m.Edges()
	u, v := edges.U[e], edges.V[e]
	name := m.TableName(edges.Table[e])
	if name == "" {
		name = "the edge"
	}
	pair := func(a, b int32) string { return fmt.Sprintf("(%s, %s)", m.LabelName(u, a), m.LabelName(v, b)) }
	return fmt.Errorf("%s between %s and %s is not submodular: %s and %s cost %v together, more than the %v of %s and %s (qpbo and vcycle take such terms)",
		name, m.VariableName(u), m.VariableName(v), pair(0, 0), pair(1, 1), 0+m.EdgeCost(e, 0, 0)+m.EdgeCost(e, 1, 1),
		m.EdgeCost(e, 0, 1)+m.EdgeCost(e, 1, 0), pair(0, 1), pair(1, 0))
}

// Solve implements mrf.Solver. Its one step is the cut.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	run, err := stop.Begin(ctx, s, m, settings)
	if err != nil {
		return nil, err
	}
	var g Graph
	if run.Continues() {
		build(&g, m, settings.Threads)
		if g.Solve(settings.Threads, run.Halted) {
			run.Prove(labels(&g, m))
		}
	}
	return run.Result(), nil
}

// build makes the graph whose cuts cost what labelings do, up to a constant.
func build(g *Graph, m *mrf.Model, threads int) {
	edges, terms := m.Edges(), make([][2]binary.Term, len(m.Tables()))
	shifts := false
	for i := range terms {
		table := &m.Tables()[i]
		terms[i][0] = binary.SplitTable(table, 1)
		if !table.HasInf {
			terms[i][1] = binary.SplitTable(table, -1)
		}
		for _, t := range terms[i] {
			shifts = shifts || !t.Repels && (t.U[0] != t.U[1] || t.V[0] != t.V[1])
		}
	}
	g.Connect(m.NumVariables(), edges.U, edges.V, threads)
	parallel.Spans(threads, edges.Len(), span, func(from, to int) {
		for e := from; e < to; e++ {
			t, weight := &terms[edges.Table[e]][sign(edges.Weight[e])], math.Abs(edges.Weight[e])
			g.SetEdge(int32(e), weight*t.One, weight*t.Zero)
		}
	})
	var forbidden atomic.Bool
	parallel.Spans(threads, m.NumVariables(), span, func(from, to int) {
		for v := int32(from); v < int32(to); v++ {
			costs, one := m.Unary(v), math.Inf(1)
			if len(costs) == 2 {
				one = costs[1]
			}
			if excess := costs[0] - one; math.IsNaN(excess) {
				forbidden.Store(true)
			} else {
				g.SetExcess(v, excess)
			}
		}
	})
	if forbidden.Load() {
		g.AddTerminal(0, math.Inf(1), math.Inf(1))
	}
	for e := 0; shifts && e < edges.Len(); e++ {
		t, weight := &terms[edges.Table[e]][sign(edges.Weight[e])], math.Abs(edges.Weight[e])
		g.AddTerminal(edges.U[e], weight*t.U[0], weight*t.U[1])
		g.AddTerminal(edges.V[e], weight*t.V[0], weight*t.V[1])
	}
}

// labels returns the labeling of the cut, or nil if no cut is finite.
func labels(g *Graph, m *mrf.Model) []int32 {
	if math.IsInf(g.Flow(), 1) {
		return nil
	}
	labels := make([]int32, m.NumVariables())
	for v := range labels {
		var label int32
		if g.Side(int32(v)) == Source {
			label = 1
		}
		labels[v] = label
	}
	return labels
}

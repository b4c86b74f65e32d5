// Package maxflow minimises binary submodular pairwise energies exactly, with one minimum cut
// (Kolmogorov and Zabih, "What energy functions can be minimized via graph cuts?").
package maxflow

import (
	"context"
	"math"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/internal/vec"
	"github.com/quench-mrf/quench/solvers/internal/binary"
	"github.com/quench-mrf/quench/solvers/internal/flow"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Graph is the flow network itself, for programs that build their own. The zero value is an empty graph.
// Unlike a model, it does not check its numbers: a capacity must not be NaN, nor an edge's negative.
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

// Accepts implements mrf.Solver. It names a pair of variables whose edges together are not submodular.
func (Solver) Accepts(m *mrf.Model) error {
	if err := binary.Accepts(m); err != nil {
		return err
	}
	_, err := submodular(m)
	return err
}

// submodular returns the model in a form in which each edge is submodular.
func submodular(m *mrf.Model) (*mrf.Model, error) {
	if m.CheckSubmodularEdges() == nil {
		return m, nil
	}
	m = binary.Merged(m)
	return m, m.CheckSubmodularEdges()
}

// sign is 1 for a negative weight, and otherwise 0.
func sign(weight float64) uint64 { return math.Float64bits(weight) >> 63 }

// Footprint implements mrf.Estimator.
func (Solver) Footprint(m *mrf.Model) mrf.Footprint {
	if layout := gridOf(m); layout != nil {
		return mrf.Fixed(layout.bytes())
	}
	size := mrf.SizeOf(m)
	return mrf.Fixed(size.EdgeList + size.Bytes(40, 32, 0))
}

// Solve implements mrf.Solver. Its one step is the cut.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	result, _, err := s.SolveCounting(ctx, m, settings)
	return result, err
}

// SolveCounting also returns the work of a Graph's search, which no size foretells. It is 0 where another method made the cut.
func (s Solver) SolveCounting(ctx context.Context, m *mrf.Model, settings mrf.Settings) (result *mrf.Result, work int64, err error) {
	run, err := search.Begin(ctx, s, m, settings)
	if err != nil {
		return nil, 0, err
	}
	if run.Continues() {
		m, _ = submodular(m) // Begin has checked it
		if layout := gridOf(m); layout != nil {
			cutGrid(run, layout, settings.Threads)
		} else {
			work = cutNetwork(run, m, settings.Threads)
		}
	}
	return run.Result(), work, nil
}

func cutGrid(run *search.Run, layout *grid, threads int) {
	// Garbage from before a large cut, and its graph afterwards, would else add to the peak of the whole process.
	if layout.bytes() > largeGraph {
		debug.FreeOSMemory()
		defer runtime.GC()
	}
	g := spareGrid.take()
	solve := func(width int) bool {
		layout.build(g, threads)
		g.Width, g.Affords = width, func(bytes int) bool { return mrf.Affords(layout.model, bytes) }
		return !run.Halted() && g.Solve(threads, run.Halted)
	}
	if solve(layout.width()) && (!g.Blurred() || solve(0)) {
		run.Prove(layout.labels(g))
	}
	spareGrid.keep(g, g.Bytes())
}

// splitTables returns each table's term for either sign of weight.
func splitTables(m *mrf.Model) [][2]binary.Term {
	terms := make([][2]binary.Term, len(m.Tables()))
	for i := range terms {
		table := &m.Tables()[i]
		terms[i][0] = binary.SplitTable(table, 1)
		if !table.HasInf {
			terms[i][1] = binary.SplitTable(table, -1)
		}
	}
	return terms
}

// build makes the graph whose cuts cost what labelings do, up to a constant. It keeps the lists of arcs of a graph that
// an earlier build gave the same edges.
func build(g *Graph, m *mrf.Model, threads int) {
	edges, terms := m.Edges(), splitTables(m)
	g.Restart()
	var matches, shifted bool
	if g.Nodes() == m.NumVariables() && g.Edges() == edges.Len() {
		matches, shifted = setEdges(g, edges, terms, threads)
	}
	if !matches {
		g.Connect(m.NumVariables(), edges.U, edges.V, threads)
		_, shifted = setEdges(g, edges, terms, threads)
	}
	var forbidden atomic.Bool
	parallel.Spans(threads, m.NumVariables(), span, func(from, to int) {
		for v := int32(from); v < int32(to); v++ {
			excess := unaryExcess(m, v)
			if math.IsNaN(excess) {
				forbidden.Store(true)
				excess = 0
			}
			g.SetExcess(v, excess)
		}
	})
	if forbidden.Load() {
		g.AddTerminal(0, math.Inf(1), math.Inf(1))
	}
	for e := 0; shifted && e < edges.Len(); e++ {
		t, weight := &terms[edges.Table[e]][sign(edges.Weight[e])], math.Abs(edges.Weight[e])
		g.AddTerminal(edges.U[e], weight*t.U[0], weight*t.U[1])
		g.AddTerminal(edges.V[e], weight*t.V[0], weight*t.V[1])
	}
}

// unaryExcess returns what label 1 saves. It is NaN if the variable can have neither label.
func unaryExcess(m *mrf.Model, v int32) float64 {
	costs := m.Unary(v)
	if len(costs) == 1 {
		return costs[0] - math.Inf(1)
	}
	return costs[0] - costs[1]
}

// setEdges writes the capacities, given each table's term for either sign of weight. It reports whether the graph has
// these very edges, which costs little on the way, and whether some term also has a part for the terminals.
func setEdges(g *Graph, edges mrf.Edges, terms [][2]binary.Term, threads int) (matches, shifted bool) {
	var differs, shifts atomic.Bool
	parallel.Spans(threads, edges.Len(), span, func(from, to int) {
		us, vs, tables, weights := edges.U[from:to], edges.V[from:to], edges.Table[from:to], edges.Weight[from:to]
		for i := 0; i < len(weights); {
			// Edges come in long runs with one term.
			table, side := tables[i], sign(weights[i])
			t := &terms[table][side]
			if charges(t) && !shifts.Load() {
				shifts.Store(true)
			}
			for one, zero := t.One, t.Zero; i < len(weights) && tables[i] == table && sign(weights[i]) == side; i++ {
				e, size := int32(from+i), math.Abs(weights[i])
				if u, v := g.Ends(e); u != us[i] || v != vs[i] {
					differs.Store(true)
					return
				}
				g.SetEdge(e, size*one, size*zero)
			}
		}
	})
	return !differs.Load(), shifts.Load()
}

// labels returns the labeling of the cut, or nil if no cut is finite.
func labels(g *Graph, m *mrf.Model) []int32 {
	if math.IsInf(g.Flow(), 1) {
		return nil
	}
	labels := make([]int32, m.NumVariables())
	for v := range labels {
		labels[v] = int32(vec.Bit(g.Side(int32(v)) == Source))
	}
	return labels
}

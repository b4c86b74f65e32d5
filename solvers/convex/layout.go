package convex

import (
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/flow"
	"github.com/quench-mrf/quench/solvers/internal/gridflow"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// The bytes of a flow.Graph's nodes and edges, with what pseudoflow adds if it takes over.
const (
	nodeBytes = 32 + 60
	edgeBytes = 32 + 40
)

// sparsest is the most nodes times steps for each edge of a grid. Below that share of edges, lists of arcs take less.
const sparsest = 4

// layout numbers the nodes of the layers. A variable's thresholds are consecutive.
type layout struct {
	start        []int32 // the node of each variable's threshold 1, which label 1 and all later ones have reached
	nodes, edges int
	deferred     int // the edges that may be added

	// A graph whose rungs span only a few distances is a grid, and needs no list of arcs. Otherwise steps is nil.
	steps  []int32
	height int // the thresholds of each variable of a grid
}

func layOut(m *mrf.Model, ladders []*ladder) layout {
	l := layout{start: make([]int32, m.NumVariables())}
	for v, count := range m.LabelCounts() {
		l.start[v] = int32(l.nodes)
		l.nodes += int(count) - 1
		l.edges += max(int(count)-2, 0)
	}
	for edge := range m.EachEdge() {
		ladder := ladders[signedTable(edge.Table, edge.Weight)]
		l.edges += len(ladder.core)
		l.deferred += len(ladder.outer[leftSide]) + len(ladder.outer[rightSide])
	}
	if l.deferred == 0 && l.nodes > 0 && l.nodes == m.NumVariables()*(m.MaxLabels()-1) {
		if grid, ok := l.asGrid(m, ladders); ok {
			return grid
		}
	}
	return l
}

// asGrid takes the layout of variables that have equally many labels. It leaves room for the sites that a mask has removed.
func (l layout) asGrid(m *mrf.Model, ladders []*ladder) (grid layout, ok bool) {
	l.height = m.MaxLabels() - 1
	if sites := maskedSites(m); sites != nil {
		l.start, l.nodes = make([]int32, len(l.start)), len(sites)*l.height
		for site, v := range sites {
			if v >= 0 {
				l.start[v] = int32(site * l.height)
			}
		}
	}
	if l.nodes > mrf.MaxVariables {
		return l, false
	}
	mostSteps := min(gridflow.MaxLinks, sparsest*l.edges/l.nodes) - 1
	for edge := range m.EachEdge() {
		for _, diagonal := range ladders[signedTable(edge.Table, edge.Weight)].diagonals {
			step := l.start[edge.V] - l.start[edge.U] + diagonal
			if step = max(step, -step); !slices.Contains(l.steps, step) {
				l.steps = append(l.steps, step)
			}
			if len(l.steps) > mostSteps {
				return l, false
			}
		}
	}
	return l, l.steps != nil
}

// maskedSites returns the variable at each site, or -1, if one masked grid holds them all.
func maskedSites(m *mrf.Model) []int32 {
	for _, stencil := range m.Stencils() {
		present := 0
		for _, v := range stencil.Variables {
			if v >= 0 {
				present++
			}
		}
		if present == m.NumVariables() {
			return stencil.Variables
		}
	}
	return nil
}

// with returns the layout with more edges.
func (l layout) with(edges int) layout {
	l.edges += edges
	return l
}

func (l layout) bytes() int {
	if l.steps != nil {
		return gridflow.Bytes(l.nodes, 1+len(l.steps)) + l.capacityBytes()
	}
	return nodeBytes*l.nodes + edgeBytes*l.edges
}

// capacityBytes returns the most that the capacities of a grid take: one array for the chains, and two for each step.
func (l layout) capacityBytes() int { return 8 * l.nodes * (1 + 2*len(l.steps)) }

func (l layout) fits(m *mrf.Model) bool {
	return (l.steps != nil || max(l.nodes, l.edges) <= flow.MaxArcs/2) && mrf.Affords(m, l.bytes())
}

package convex

// A cut of a graph with a node for each variable and threshold (Ishikawa, "Exact optimization for Markov random fields with
// convex priors"). A node is on the source's side if the variable's label has reached its threshold.
//
// A curved table has an arc for each pair of labels, but the optimum pays few of them. So the graph starts with the arcs
// near each table's path. An edge gets further ones when a cut would have paid them, and the flow carries on.
//
// Invariant: the arcs that are left out cost nothing or more, so each cut gives a bound. One that pays none is optimal.
// Cost: for K labels, K nodes for each variable, and from K to K² arcs for each edge.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/flow"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// The bytes of a flow.Graph's nodes and edges, with what pseudoflow adds if it takes over.
const (
	nodeBytes = 32 + 60
	edgeBytes = 32 + 40
)

// headroom is how many times the mean magnitude of a variable's costs its flow may be at the start.
const headroom = 1 << 10

type graphSize struct {
	nodes, edges int
	deferred     int // the edges that may be added
}

func (s graphSize) bytes() int { return (nodeBytes+8)*s.nodes + edgeBytes*s.edges }

func (s graphSize) fits(m *mrf.Model) bool {
	return max(s.nodes, s.edges) <= flow.MaxArcs/2 && mrf.Affords(m, s.bytes())
}

func (p *Plan) layeredSize() (s graphSize) {
	for _, count := range p.model.LabelCounts() {
		s.nodes += int(count) - 1
		s.edges += max(int(count)-2, 0)
	}
	for edge := range p.model.EachEdge() {
		l := p.ladders[signedTable(edge.Table, edge.Weight)]
		s.edges += len(l.core)
		s.deferred += len(l.outer[leftSide]) + len(l.outer[rightSide])
	}
	return s
}

type layers struct {
	*Plan
	run   *search.Run
	edges mrf.Edges
	graph flow.Graph
	// start[v] is the node of v's threshold 1, which label 1 and all later ones have reached.
	start []int32
	given [][2]int32 // how many outer rungs each edge has in the graph, on each side
}

func (p *Plan) cutLayers(run *search.Run) {
	l := &layers{Plan: p, run: run, edges: p.model.Edges(), start: make([]int32, p.model.NumVariables()+1)}
	for v, count := range p.model.LabelCounts() {
		l.start[v+1] = l.start[v] + count - 1
	}
	slack := 0.0
	for e, weight := range l.edges.Weight {
		slack += math.Abs(weight) * l.ladder(e).slack
	}
	// A first flow that proves huge beside the optimum may have rounded small costs away, and the cut is then repeated.
	for run.Continues() {
		largest := l.build(headroom * (magnitude(run) / float64(len(l.start))))
		if !l.refine(largest, slack) {
			return
		}
	}
}

func (l *layers) ladder(e int) *ladder {
	return l.ladders[signedTable(l.edges.Table[e], l.edges.Weight[e])]
}

// refine cuts, and adds the arcs that the cut missed, until it misses none. It reports whether the graph is to be built
// again, because the largest flow that it started with is too large for a proof.
func (l *layers) refine(largest, slack float64) (again bool) {
	labels := make([]int32, l.model.NumVariables())
	for !l.run.Halted() && l.graph.Solve(l.threads, l.run.Halted) {
		if !isFinite(l.graph.Flow()) {
			l.run.Prove(nil)
			return false
		}
		l.readLabels(labels)
		energy, size := l.model.ScoreOn(l.threads, labels)
		if largest > staleMagnitude*headroom*(min(size, magnitude(l.run))/float64(len(l.start))) {
			l.run.Step(labels, search.NoBound())
			return true
		}
		missed, wanted := l.missedArcs(labels)
		bound := energy - slack
		if missed > 0 {
			bound -= missed + mrf.ProofTolerance*size
		}
		l.run.Step(labels, bound)
		if missed == 0 || !l.run.Continues() {
			return false
		}
		if !l.addOuter(wanted) {
			l.run.Note("the graph of layers outgrew the memory limit before it had a proof")
			return false
		}
	}
	return false
}

// build makes the graph of the unary costs and the core rungs, and returns the largest flow that it starts with.
func (l *layers) build(limit float64) (largest float64) {
	m, size := l.model, l.layeredSize()
	l.graph.Reset(size.nodes, size.edges)
	l.given = make([][2]int32, l.edges.Len())
	adjacency := m.Adjacency()
	var costs []float64
	for v := range int32(m.NumVariables()) {
		if l.run.Halted() {
			break
		}
		costs = append(costs[:0], m.Unary(v)...)
		for _, arc := range adjacency.Of(v) {
			e := int(arc.Edge())
			own, weight := l.ladder(e).rowCosts, math.Abs(l.edges.Weight[e])
			if arc.FromV() {
				own = l.ladder(e).colCosts
			}
			for label, cost := range own {
				costs[label] += weight * cost
			}
		}
		largest = max(largest, l.addChain(v, costs, limit))
		for _, arc := range adjacency.Of(v) {
			if e := int(arc.Edge()); arc.To > v {
				l.addRungs(e, l.ladder(e).core)
			}
		}
	}
	return largest
}

// addChain joins the thresholds of a variable from the source to the sink, with the cost of one label on each link. A
// link whose cost is within the limit starts full, which leaves its ends an excess and makes paths short. It returns the
// largest such cost.
func (l *layers) addChain(v int32, costs []float64, limit float64) (largest float64) {
	least, last := slices.Min(costs), len(costs)-1
	if !isFinite(least) {
		l.graph.AddTerminal(l.graph.AddNode(), least, least)
		return 0
	}
	if last == 0 {
		return 0
	}
	node := l.start[v]
	inflow := costs[0] - least
	for _, cost := range costs[1:last] {
		capacity, carried := cost-least, 0.0
		if capacity <= limit && isFinite(capacity) {
			capacity, carried = 0, capacity
		}
		l.graph.AddEdge(node, node+1, capacity, math.Inf(1))
		l.graph.AddTerminal(node, inflow, carried)
		node, inflow, largest = node+1, carried, max(largest, carried)
	}
	l.graph.AddTerminal(node, inflow, costs[last]-least)
	return largest
}

func (l *layers) addRungs(e int, rungs []rung) {
	u, v, weight := l.start[l.edges.U[e]]-1, l.start[l.edges.V[e]]-1, math.Abs(l.edges.Weight[e])
	for i := range rungs {
		r := &rungs[i]
		l.graph.AddEdge(u+r.row, v+r.col, weight*r.forward, weight*r.backward)
	}
}

func (l *layers) readLabels(labels []int32) {
	for v := range labels {
		node := l.start[v]
		for node < l.start[v+1] && l.graph.Side(node) == flow.Source {
			node++
		}
		labels[v] = node - l.start[v]
	}
}

// extension asks for the outer rungs of an edge on one side, up to a count.
type extension struct{ edge, side, count int }

// missedArcs returns what a labeling pays on the rungs that are not in the graph, and the rungs to add. An edge gets
// whole rings, and at most doubles them, since most of a leap goes once it has a price.
func (l *layers) missedArcs(labels []int32) (missed float64, wanted []extension) {
	for e, weight := range l.edges.Weight {
		ladder, a, b := l.ladder(e), labels[l.edges.U[e]], labels[l.edges.V[e]]
		if ladder.first == nil || ladder.first[a] <= b && b <= ladder.last[a] {
			continue
		}
		side := leftSide
		if b > ladder.last[a] {
			side = rightSide
		}
		rungs, count := ladder.outer[side], int(l.given[e][side])
		charged, nearest, farthest := 0.0, int32(math.MaxInt32), int32(0)
		for i := count; i < len(rungs); i++ {
			if charge := rungs[i].charge(a, b); charge > 0 {
				charged, nearest, farthest = charged+charge, min(nearest, rungs[i].ring), rungs[i].ring
			}
		}
		if charged == 0 {
			continue
		}
		for count < len(rungs) && rungs[count].ring <= min(farthest+1, 2*nearest) {
			count++
		}
		missed, wanted = missed+math.Abs(weight)*charged, append(wanted, extension{e, side, count})
	}
	return missed, wanted
}

// addOuter adds rungs, and reports whether there was room for them.
func (l *layers) addOuter(wanted []extension) bool {
	size := graphSize{nodes: l.graph.Nodes(), edges: l.graph.Edges()}
	for _, x := range wanted {
		size.edges += x.count - int(l.given[x.edge][x.side])
	}
	if !size.fits(l.model) {
		return false
	}
	for _, x := range wanted {
		if l.run.Halted() {
			break
		}
		l.addRungs(x.edge, l.ladder(x.edge).outer[x.side][l.given[x.edge][x.side]:x.count])
		l.given[x.edge][x.side] = int32(x.count)
	}
	return true
}

package alternatives

// The graph of a submodular problem. A concave function of a count or a sum is a hub for each corner of its chords. A term
// with too many corners is loose: it gets those at the sums of the cuts so far, which makes it cheaper elsewhere. Once a cut
// meets every term at a corner, the graph's minimum is the model's, and its margins are bounds.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/flow"
	"github.com/quench-mrf/quench/solvers/internal/submodular"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	// A term keeps every corner if it has this few, or if the hubs of all terms then have this few edges.
	fewCorners, fewHubEdges = 8, 1 << 20
	// mostRefinements limits how many cuts add corners.
	mostRefinements = 12
)

// looseTerm is a term with only some of its corners.
type looseTerm struct {
	members []int32
	weights []float64 // nil means 1
	cost    func(sum float64) float64
	points  []submodular.Point // the first and the last are the ends
}

// meet adds the corner at the sum of a set, and reports whether that is new.
func (t *looseTerm) meet(isIn func(v int32) bool) bool {
	const rounding = 1e-9
	sum, total := 0.0, t.points[len(t.points)-1].Sum
	for i, v := range t.members {
		if isIn(v) && t.weights == nil {
			sum++
		} else if isIn(v) {
			sum += t.weights[i]
		}
	}
	at := slices.IndexFunc(t.points, func(p submodular.Point) bool { return p.Sum >= sum-rounding*total })
	if at < 0 || math.Abs(t.points[at].Sum-sum) <= rounding*total {
		return false
	}
	t.points = slices.Insert(t.points, at, submodular.Point{Sum: sum, Cost: t.cost(sum)})
	return true
}

// cut finds a maximum flow, with label 1 on the source's side. It returns false if it is stopped.
func (c *cutter) cut() bool {
	g := &c.graph
	loose := c.addWholeTerms()
	c.isExact = c.isExact && len(loose) == 0
	nodes, edges := g.Nodes(), g.Edges()
	isIn := func(v int32) bool { return c.best[v] == 1 }
	var capacities []float64 // of the loose edges, from member to hub
	for refinement := 0; ; refinement++ {
		added := 0
		for i := range loose {
			if loose[i].meet(isIn) {
				added++
			}
		}
		if refinement > 0 && (added == 0 || refinement > mostRefinements) {
			break
		}
		// The other edges keep their flow, and the members take back what they sent to the old hubs.
		for i, capacity := range capacities {
			member, _ := g.Ends(int32(edges + i))
			left, _ := g.Residual(int32(edges + i))
			g.SetExcess(member, g.Excess(member)+capacity-left)
		}
		g.Truncate(nodes, edges)
		for _, t := range loose {
			c.addHubs(t.points, t.members, t.weights)
		}
		capacities = capacities[:0]
		for e := edges; e < g.Edges(); e++ {
			capacity, _ := g.Residual(int32(e))
			capacities = append(capacities, capacity)
		}
		if !g.Solve(c.threads, c.halted) {
			return false
		}
		isIn = func(v int32) bool { return g.Side(v) == flow.Source }
	}
	// The loose terms have done their part. Searches through their many hubs would take a hundred times as long.
	for e := edges; e < g.Edges(); e++ {
		g.SetEdge(int32(e), 0, 0)
	}
	return true
}

// minimum returns the least energy in the graph: the constant, less what no flow could take from the source.
func (c *cutter) minimum() float64 {
	var sum mrf.Sum
	sum.Add(c.Constant)
	for v := range int32(c.graph.Nodes()) {
		sum.Add(-max(c.graph.Excess(v), 0))
	}
	return sum.Value()
}

// addWholeTerms starts the graph with all but the loose terms, and returns those.
func (c *cutter) addWholeTerms() (loose []looseTerm) {
	g := &c.graph
	g.Reset(len(c.X), len(c.Edges)+2*len(c.Members))
	for v, x := range c.X {
		g.SetExcess(int32(v), -x)
	}
	for _, e := range c.Edges {
		if e.Out > 0 || e.In > 0 {
			g.AddEdge(e.U, e.V, e.Out, e.In)
		}
	}
	var points []submodular.Point
	for i := range c.Terms {
		t := &c.Terms[i]
		members, _ := c.Of(t)
		if t.Kind == submodular.Weighted {
			sum := &c.Sums[t.From]
			loose = append(loose, looseTerm{members, sum.Weights, sum.Cost, ends(sum.Total, sum.Cost)})
			continue
		}
		var isFew bool
		costs := c.Costs(t)
		points, isFew = submodular.Corners(points[:0], costs, max(fewCorners, fewHubEdges/len(c.Members)))
		if !isFew {
			cost := func(count float64) float64 { return t.Scale * costs[int(count)] }
			loose = append(loose, looseTerm{members, nil, cost, ends(float64(len(members)), cost)})
			continue
		}
		for i := range points {
			points[i].Cost *= t.Scale
		}
		c.addHubs(points, members, nil)
	}
	return loose
}

func ends(total float64, cost func(float64) float64) []submodular.Point {
	return []submodular.Point{{Cost: cost(0)}, {Sum: total, Cost: cost(total)}}
}

func (c *cutter) addHubs(points []submodular.Point, members []int32, weights []float64) {
	c.noFlows = slices.Grow(c.noFlows, len(members))
	for corner := 1; corner < len(points)-1; corner++ {
		hub := submodular.Tent(points, corner, members, weights)
		hub.AddTo(&c.graph, c.noFlows[:len(members)])
	}
}

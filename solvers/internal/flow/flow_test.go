package flow

import (
	"math"
	"math/rand/v2"
	"testing"
)

type testEdge struct {
	u, v              int32
	forward, backward float64
}

// network mirrors a Graph's capacities, to price cuts independently.
type network struct {
	Graph
	source, sink []float64
	edges        []testEdge
}

func (n *network) reset(nodes int) {
	n.Reset(nodes, 0)
	n.source, n.sink, n.edges = make([]float64, nodes), make([]float64, nodes), nil
}

func (n *network) terminal(v int, source, sink float64) {
	n.AddTerminal(int32(v), source, sink)
	n.source[v] += source
	n.sink[v] += sink
}

func (n *network) edge(u, v int, forward, backward float64) {
	if u != v {
		n.AddEdge(int32(u), int32(v), forward, backward)
		n.edges = append(n.edges, testEdge{int32(u), int32(v), forward, backward})
	}
}

func (n *network) cut(onSource func(v int32) bool) (value float64) {
	for v := range n.source {
		if onSource(int32(v)) {
			value += n.sink[v]
		} else {
			value += n.source[v]
		}
	}
	for _, e := range n.edges {
		if u, v := onSource(e.u), onSource(e.v); u && !v {
			value += e.forward
		} else if v && !u {
			value += e.backward
		}
	}
	return value
}

func (n *network) bruteForce() float64 {
	best := math.Inf(1)
	for set := range 1 << len(n.source) {
		best = min(best, n.cut(func(v int32) bool { return set>>v&1 == 1 }))
	}
	return best
}

// check compares the flow and both extreme cuts with the wanted value.
func (n *network) check(t *testing.T, want float64) {
	t.Helper()
	values := []float64{n.Flow()}
	if !math.IsInf(want, 1) {
		values = append(values,
			n.cut(func(v int32) bool { return n.Side(v) == Source }),
			n.cut(func(v int32) bool { return n.Side(v) != Sink }))
	}
	for _, got := range values {
		if got != want && !(math.Abs(got-want) <= 1e-11*math.Abs(want)+1e-13) || math.IsInf(got, 1) != math.IsInf(want, 1) {
			t.Fatalf("flow and cuts are %v, want %v", values, want)
		}
	}
}

func (n *network) random(rng *rand.Rand, nodes, edges int, capacity func() float64) {
	n.reset(nodes)
	for v := range nodes {
		n.terminal(v, capacity(), capacity())
	}
	for range edges {
		n.edge(rng.IntN(nodes), rng.IntN(nodes), capacity(), capacity())
	}
}

func (n *network) grid(rng *rand.Rand, side int, strength float64) {
	n.reset(side * side)
	for v := range side * side {
		if rng.IntN(4) > 0 {
			n.terminal(v, rng.Float64(), rng.Float64())
		}
		if v%side > 0 {
			n.edge(v-1, v, strength*rng.Float64(), strength*rng.Float64())
		}
		if v >= side {
			n.edge(v-side, v, strength*rng.Float64(), strength*rng.Float64())
		}
	}
}

// change alters something at random.
func (n *network) change(rng *rand.Rand) {
	nodes := len(n.source)
	switch kind := rng.IntN(6); {
	case kind == 0:
		n.AddNode()
		n.source, n.sink = append(n.source, 0), append(n.sink, 0)
		n.edge(nodes, rng.IntN(nodes), rng.Float64(), rng.Float64())
	case kind == 1:
		n.edge(rng.IntN(nodes), rng.IntN(nodes), rng.Float64(), rng.Float64())
	case kind == 2 && len(n.edges) > 0:
		n.Push(int32(rng.IntN(len(n.edges))), rng.NormFloat64())
	case kind == 3 && len(n.edges) > 0:
		i := rng.IntN(len(n.edges))
		e, forward, backward := &n.edges[i], float64(rng.IntN(3)), float64(rng.IntN(3))
		n.ChangeEdge(int32(i), forward-e.forward, backward-e.backward)
		e.forward, e.backward = forward, backward
	default:
		n.terminal(rng.IntN(nodes), 3*rng.NormFloat64(), rng.NormFloat64())
	}
}

func TestAgainstBruteForce(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	sometimes := func(huge float64) func() float64 {
		return func() float64 { return []float64{0, huge, 1e-3, 1e-3, 1e-3}[rng.IntN(5)] * (1 + rng.Float64()) }
	}
	for name, capacity := range map[string]func() float64{
		"ties": func() float64 { return float64(rng.IntN(3)) },
		"real": rng.Float64,
		"huge": sometimes(1e18),
		"inf":  sometimes(math.Inf(1)),
	} {
		t.Run(name, func(t *testing.T) {
			rng = rand.New(rand.NewPCG(1, 1))
			var n network
			for range 2000 {
				n.random(rng, 1+rng.IntN(8), rng.IntN(16), capacity)
				n.Solve(1, nil)
				n.check(t, n.bruteForce())
			}
		})
	}
}

func TestChangesBetweenSolves(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	var n network
	for trial := range 200 {
		n.grid(rng, 2+trial%14, []float64{0.3, 1, 5}[trial%3])
		for range 30 {
			n.Solve(1, nil)
			n.check(t, n.cut(func(v int32) bool { return n.Side(v) == Source }))
			for range 1 + rng.IntN(6) {
				n.change(rng)
			}
		}
	}
}

func TestSolveSourceFindsAMinimumCut(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	var n network
	for trial := range 60 {
		n.grid(rng, []int{3, 12, 100}[trial%20/9], []float64{0.3, 1, 5}[trial%3])
		for range 6 {
			n.SolveSource(2, nil)
			if got := n.cut(func(v int32) bool { return n.Side(v) == Source }); math.Abs(got-n.Flow()) > 1e-9 {
				t.Fatalf("the source side costs %v, but the flow is %v", got, n.Flow())
			}
			if rng.IntN(4) == 0 {
				n.Solve(2, nil)
				n.check(t, n.Flow())
			}
			for range 1 + rng.IntN(6) {
				n.change(rng)
			}
		}
	}
}

func TestHugeCapacitiesInLargeGraphs(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 7))
	for _, huge := range []float64{1e18, math.Inf(1)} {
		var n network
		n.grid(rng, 100, 2)
		for range 300 {
			v := rng.IntN(4000)
			n.terminal(v, huge, 0)
			n.edge(v, v+1, huge, 1e-3)
			n.terminal(v+5000, 0, huge)
			n.edge(v+4900, v+5000, huge, 1e-3)
		}
		n.Solve(2, nil)
		n.check(t, n.Flow())
	}
}

func TestTruncateRestoresTheGraph(t *testing.T) {
	var g Graph
	g.Connect(2, []int32{0}, []int32{1}, 1)
	for range 2 {
		g.SetExcess(0, 9)
		g.SetExcess(1, -9)
		g.SetEdge(0, 2, 0)
		g.Solve(1, nil)
		direct, hub := g.Flow(), g.AddNode()
		g.AddEdge(0, hub, 3, 0)
		g.AddEdge(hub, 1, 4, 0)
		if g.Solve(1, nil); direct != 2 || g.Flow() != 5 {
			t.Fatalf("flows %v and %v, want 2 and 5", direct, g.Flow())
		}
		g.Truncate(2, 1)
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	for _, strength := range []float64{0.3, 3} {
		var one, many network
		one.grid(rand.New(rand.NewPCG(3, 3)), 120, strength)
		many.grid(rand.New(rand.NewPCG(3, 3)), 120, strength)
		one.Solve(1, nil)
		many.Solve(4, nil)
		many.check(t, one.Flow())
		if one.Flow() != many.Flow() {
			t.Errorf("flow is %v on one thread and %v on four", one.Flow(), many.Flow())
		}
		for a := range one.arcs {
			if one.arcs[a] != many.arcs[a] {
				t.Fatalf("arc %d differs between one thread and four", a)
			}
		}
	}
}

func TestStoppedSolveCarriesOn(t *testing.T) {
	var n network
	n.grid(rand.New(rand.NewPCG(4, 4)), 120, 3)
	if n.Solve(2, func() bool { return true }) {
		t.Fatal("Solve ignored stop")
	}
	bound := n.Flow()
	n.Solve(2, nil)
	n.check(t, n.Flow())
	if bound > n.Flow() {
		t.Errorf("the bound %v exceeds the minimum %v", bound, n.Flow())
	}
}

func TestRebuildingAllocatesNothing(t *testing.T) {
	var n network
	n.grid(rand.New(rand.NewPCG(5, 5)), 30, 2)
	allocations := testing.AllocsPerRun(3, func() {
		n.Reset(len(n.source), len(n.edges))
		for v := range n.source {
			n.AddTerminal(int32(v), n.source[v], n.sink[v])
		}
		for _, e := range n.edges {
			n.AddEdge(e.u, e.v, e.forward, e.backward)
		}
		n.Solve(1, nil)
	})
	if allocations > 0 {
		t.Errorf("%v allocations a solve", allocations)
	}
}

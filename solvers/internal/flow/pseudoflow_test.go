package flow

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func capacityKinds(rng *rand.Rand) []func() float64 {
	sometimes := func(huge float64) func() float64 {
		return func() float64 { return []float64{0, 0, huge, 1e-3, 1e-3, 1e-3}[rng.IntN(6)] * (1 + rng.Float64()) }
	}
	return []func() float64{
		func() float64 { return float64(rng.IntN(3)) },
		func() float64 { return max(rng.NormFloat64(), 0) },
		func() float64 { return math.Exp(20 * rng.NormFloat64()) },
		sometimes(1e18),
		sometimes(math.Inf(1)),
	}
}

// solveByTakeovers gives the search no budget, so pseudoflow does all but a path in each round.
func (n *network) solveByTakeovers(goal trees) { n.solveWithin(0, goal, 1, nil) }

// layers is a deep network in which each node has arcs to the next layer.
func (n *network) layers(rng *rand.Rand, depth, width int) {
	n.reset(depth * width)
	for v := range width {
		n.terminal(v, 3, 0)
		n.terminal(depth*width-1-v, 0, math.Inf(1))
	}
	for v := range (depth - 1) * width {
		for range 3 {
			n.edge(v, (v/width+1)*width+rng.IntN(width), rng.Float64(), 0)
		}
	}
}

func TestTakeoverAgainstBruteForce(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 8))
	var n network
	for _, capacity := range capacityKinds(rng) {
		for range 1000 {
			n.random(rng, 1+rng.IntN(8), rng.IntN(20), capacity)
			n.trees = noTrees // leaves out the sweeps, which would do most of the work
			n.solveByTakeovers(bothTrees)
			n.check(t, n.bruteForce())
		}
	}
}

// constant is what every cut pays to the terminals.
func (n *network) constant() (sum float64) {
	for v := range n.source {
		sum += min(n.source[v], n.sink[v])
	}
	return sum
}

func TestTakeoverKeepsAFlowThatCanBeReused(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 9))
	var n network
	for trial := range 100 {
		n.grid(rng, 2+trial%20, []float64{0.3, 1, 5}[trial%3])
		for range 10 {
			n.solveByTakeovers([]trees{sourceTree, bothTrees}[trial%2])
			if got := n.cut(func(v int32) bool { return n.Side(v) == Source }); math.Abs(got-n.Flow()) > 1e-9 {
				t.Fatalf("the source side costs %v, but the flow is %v", got, n.Flow())
			}
			for e, edge := range n.edges {
				if forward, backward := n.Residual(int32(e)); math.Abs(forward+backward-edge.forward-edge.backward) > 1e-9 {
					t.Fatalf("edge %d has %v and %v left of %v", e, forward, backward, edge)
				}
			}
			for range 1 + rng.IntN(20) {
				n.change(rng)
			}
		}
	}
}

func TestNetworkAgainstBruteForce(t *testing.T) {
	rng := rand.New(rand.NewPCG(10, 10))
	var n network
	var p Network
	for kind, capacity := range capacityKinds(rng) {
		trusted := 0
		for range 1000 {
			n.random(rng, 1+rng.IntN(8), rng.IntN(20), capacity)
			if !p.Cut(n.problem(), 1, nil) {
				continue
			}
			trusted++
			want := n.bruteForce()
			if got := n.cut(p.OnSource); got > want*(1+1e-11) && !math.IsInf(n.constant(), 1) {
				t.Fatalf("the cut costs %v, want %v", got, want)
			}
		}
		if trusted < 250 {
			t.Errorf("only %d cuts of kind %d were trusted", trusted, kind)
		}
	}
}

func TestDeepNetworksTakeLinearWork(t *testing.T) {
	var one, many network
	one.layers(rand.New(rand.NewPCG(11, 11)), 2000, 16)
	many.layers(rand.New(rand.NewPCG(11, 11)), 2000, 16)
	var p Network
	if !p.Cut(one.problem(), 2, nil) {
		t.Fatal("the network was not cut")
	}
	one.Solve(1, nil)
	many.Solve(4, nil)
	one.check(t, one.cut(p.OnSource))
	if size := one.Nodes() + 2*one.Edges(); one.Visits() > 60*size {
		t.Errorf("%d visits on a graph of size %d", one.Visits(), size)
	}
	if one.Flow() != many.Flow() || one.Visits() != many.Visits() || !slices.Equal(one.arcs, many.arcs) {
		t.Error("threads change the result")
	}
}

func TestStoppedTakeoverCarriesOn(t *testing.T) {
	var n network
	n.layers(rand.New(rand.NewPCG(12, 12)), 1000, 16)
	var bounds []float64
	for polls := 1; ; polls += 1 + polls/2 {
		left := polls
		if n.solveWithin(0, bothTrees, 1, func() bool { left--; return left < 0 }) {
			break
		}
		bounds = append(bounds, n.Flow())
	}
	n.check(t, n.Flow())
	if len(bounds) < 3 || !slices.IsSorted(append(bounds, n.Flow())) {
		t.Errorf("the bounds were %v, and the flow is %v", bounds, n.Flow())
	}
}

// A node with many children must not look at them all for each merge.
func TestAHubTakesLinearWork(t *testing.T) {
	const half = 20000
	rng := rand.New(rand.NewPCG(13, 13))
	var n network
	n.reset(2*half + 1)
	n.terminal(0, half-1, 0)
	for v := 1; v <= half; v++ {
		n.edge(0, v, 1, 0)
		n.edge(v, half+1+rng.IntN(half), 1, 0)
		n.edge(v, half+1+rng.IntN(half), 1, 0)
		n.terminal(half+v, 0, 2)
	}
	n.Solve(1, nil)
	n.check(t, n.Flow())
	if size := n.Nodes() + 2*n.Edges(); n.Visits() > 60*size {
		t.Errorf("%d visits on a graph of size %d", n.Visits(), size)
	}
}

func TestWithoutMemoryTheSearchFinishes(t *testing.T) {
	var n network
	n.layers(rand.New(rand.NewPCG(14, 14)), 50, 8)
	n.Affords = func(int) bool { return false }
	n.solveByTakeovers(bothTrees)
	n.check(t, n.Flow())
	if n.network.bytes() > 0 {
		t.Error("pseudoflow took memory that was refused")
	}
}

func TestBuildKeepsEveryCut(t *testing.T) {
	rng := rand.New(rand.NewPCG(15, 15))
	var n network
	var g Graph
	for _, capacity := range capacityKinds(rng) {
		for range 500 {
			n.random(rng, 1+rng.IntN(8), rng.IntN(20), capacity)
			n.problem().Build(&g)
			g.Solve(1, nil)
			got, want := n.constant()+g.Flow(), n.bruteForce()
			if got != want && !(math.Abs(got/want-1) < 1e-11) {
				t.Fatalf("the flow is %v, want %v", got, want)
			}
		}
	}
}

package binary

// Roof duality (Hammer, Hansen and Simeone) on the doubled graph of Kolmogorov and Rother, "Minimizing
// nonsubmodular functions with graph cuts", and Improve from Rother et al., "Optimizing binary MRFs via extended
// roof duality". Invariant: writing the decided labels over any labeling does not raise its energy.
// Cost: one max-flow, and for Improve one small update of that flow for each variable that it fixes.

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/quench-mrf/quench/internal/vec"
	"github.com/quench-mrf/quench/solvers/internal/flow"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Undecided is the label of a variable that roof duality leaves open.
const Undecided = -1

// Roof solves Problems. The zero value is ready, and keeps its memory from one to the next.
type Roof struct {
	graph   flow.Graph // node 2v is on the source's side if v is 1, and node 2v+1 if v is 0
	trial   flow.Graph // for Improve, with the same nodes
	doubled bool       // if not, node v is variable v
	open    []int32
	work    int64
}

// buildWork is the work of building a graph, for each node and edge.
const buildWork = 12

// TakeWork returns the work done since the last call, in units of about a nanosecond.
func (r *Roof) TakeWork() int64 {
	work := r.work
	r.work = 0
	return work
}

// cut solves a graph that was just built, or only changed.
func (r *Roof) cut(g *flow.Graph, isNew bool, threads int, stop func() bool) bool {
	finished := g.Solve(threads, stop)
	r.work += g.Work()
	if isNew {
		r.work += buildWork * int64(g.Nodes()+g.Edges())
	}
	return finished
}

// Solve finds the roof dual, and returns false if it is stopped. See flow.Graph.Solve.
func (r *Roof) Solve(p *Problem, threads int, stop func() bool) bool {
	r.doubled, r.open = len(p.Repels) > 0, r.open[:0]
	if !r.doubled {
		p.BuildCut(&r.graph)
		return r.cut(&r.graph, true, threads, stop)
	}
	g := &r.graph
	g.Reset(2*len(p.Unary), 2*(len(p.Attracts)+len(p.Repels)))
	for v, costs := range p.Unary {
		g.AddTerminal(int32(2*v), costs[0], costs[1])
		g.AddTerminal(int32(2*v+1), costs[1], costs[0])
	}
	for repels, pairs := range [][]Pair{p.Attracts, p.Repels} {
		for i, pair := range pairs {
			if i%PollEvery == 0 && stop() {
				return false
			}
			u, v := 2*pair.U, 2*pair.V+int32(repels)
			g.AddEdge(u, v, pair.One, pair.Zero)
			g.AddEdge(v^1, u^1, pair.One, pair.Zero)
		}
	}
	if !r.cut(g, true, threads, stop) {
		return false
	}
	for v := range int32(len(p.Unary)) {
		if r.Label(v) == Undecided {
			r.open = append(r.open, v)
		}
	}
	return true
}

// BuildCut makes g the graph of the unary costs and the pairs that attract.
func (p *Problem) BuildCut(g *flow.Graph) {
	g.Reset(len(p.Unary), len(p.Attracts))
	for v, costs := range p.Unary {
		g.AddTerminal(int32(v), costs[0], costs[1])
	}
	for _, pair := range p.Attracts {
		g.AddEdge(pair.U, pair.V, pair.One, pair.Zero)
	}
}

// Bound returns a lower bound on the problem's energy.
func (r *Roof) Bound() float64 {
	if r.doubled {
		return r.graph.Flow() / 2
	}
	return r.graph.Flow()
}

// Open returns how many variables are undecided. With none, the labels are optimal.
func (r *Roof) Open() int { return len(r.open) }

// Label returns v's label, or Undecided. Some optimum has all of these labels at once.
// Where nothing repels, it is the optimum with the fewest ones.
func (r *Roof) Label(v int32) int32 {
	if r.doubled {
		return decided(&r.graph, v)
	}
	return int32(vec.Bit(r.graph.Side(v) == flow.Source))
}

func decided(g *flow.Graph, v int32) int32 {
	switch one, zero := g.Side(2*v) == flow.Source, g.Side(2*v+1) == flow.Source; {
	case one == zero:
		return Undecided
	case one:
		return 1
	}
	return 0
}

// Fuse writes the decided labels over a labeling.
func (r *Roof) Fuse(labels []int32) {
	for v := range labels {
		if label := r.Label(int32(v)); label != Undecided {
			labels[v] = label
		}
	}
}

// Improve takes a labeling that Fuse has been over. It fixes undecided variables to their labels in random order, and takes
// the labels that roof duality then decides, which cannot raise the energy. If it is stopped, it changes nothing.
func (r *Roof) Improve(labels []int32, rng *rand.Rand, stop func() bool) {
	if len(r.open) == 0 {
		return
	}
	g := &r.trial
	if !r.buildTrial(stop) {
		return
	}
	rng.Shuffle(len(r.open), func(i, j int) { r.open[i], r.open[j] = r.open[j], r.open[i] })
	for _, v := range r.open {
		if decided(g, v) != Undecided {
			continue
		}
		holds := 2*v + 1 - labels[v]
		g.AddTerminal(holds, math.Inf(1), 0)
		g.AddTerminal(holds^1, 0, math.Inf(1))
		if stop() || !r.cut(g, false, 1, stop) {
			return
		}
	}
	for _, v := range r.open {
		if label := decided(g, v); label != Undecided {
			labels[v] = label
		}
	}
}

// buildTrial makes the graph of what the flow leaves between undecided variables, which have no unary costs left.
// Each edge is averaged with its mirror image and rounded to a grid on which sums are exact. Otherwise a residual of
// 1e-16 on one of the two would let every search flood the graph.
func (r *Roof) buildTrial(stop func() bool) bool {
	g := &r.graph
	var sample [15]float64
	for i := range sample {
		forward, backward := g.Residual(int32(i * g.Edges() / len(sample)))
		sample[i] = forward + backward
	}
	slices.Sort(sample[:])
	_, exponent := math.Frexp(sample[len(sample)/2])
	shift := math.Ldexp(1, min(exponent+20, 1000)) // adding it drops all below 2^-32 of a typical capacity

	r.trial.Reset(g.Nodes(), g.Edges())
	for e := int32(0); int(e) < g.Edges(); e += 2 {
		if e%PollEvery == 0 && stop() {
			return false
		}
		if u, v := g.Ends(e); decided(g, u/2) == Undecided && decided(g, v/2) == Undecided {
			f, b := g.Residual(e)
			mirrorF, mirrorB := g.Residual(e + 1)
			f, b = f+mirrorF+shift-shift, b+mirrorB+shift-shift
			r.trial.AddEdge(u, v, f, b)
			r.trial.AddEdge(v^1, u^1, f, b)
		}
	}
	return r.cut(&r.trial, true, 1, stop) // only plants the trees, as nothing has excess
}

// Footprint returns the memory of a Problem and a Roof on all of a model's variables, with its index of edges. Where
// pairs repel, the graph is doubled, and Improve copies that.
func Footprint(m *mrf.Model) mrf.Footprint {
	size := mrf.SizeOf(m)
	footprint := mrf.Fixed(size.EdgeList + size.Bytes(60, 72, 0))
	if !m.EdgesAttract() {
		footprint.Peak += size.Bytes(120, 104, 0)
	}
	return footprint
}

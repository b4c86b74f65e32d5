package flow

// A fresh graph is cut into blocks of consecutive nodes, which are solved side by side and then merged in pairs
// with their search trees (Liu and Sun, "Parallel graph-cuts by adaptive bottom-up merging").
// Invariant: the blocks depend on the graph alone, so every bit of the result is the same on any number of threads.

import (
	"math"

	"github.com/quench-mrf/quench/internal/parallel"
)

// trees says how far the search trees can be reused.
type trees uint8

const (
	noFlow     trees = iota // the graph is fresh
	noTrees                 // there is a flow worth keeping
	sourceTree              // the trees are sound, and the source's is fully grown
	bothTrees
)

// ending says why a search ended. Of two blocks, the later constant prevails.
type ending uint8

const (
	finished ending = iota
	overBudget
	stopped // by the caller, or by an infinite flow
)

// block is a range of nodes, and the outcome of the search on the edges among them.
type block struct {
	from, to int32
	runs     []run   // the edges that begin here, give or take a few
	border   []int32 // an arc of each edge in runs that has an end outside
	flow     float64
	clock    uint32
	visits   int
	ending   ending
}

// run is a range of arcs that holds whole edges.
type run struct{ from, to int32 }

// Solve finds a maximum flow on up to the given number of threads (0 means every core), which never changes
// the result. It calls stop, unless that is nil, several times a millisecond and from any of those threads.
// If stop returns true, Solve returns false: the sides then mean nothing, but Flow is still a bound, and
// a later Solve carries on from the flow so far.
func (g *Graph) Solve(threads int, stop func() bool) bool {
	return g.solveWithin(g.budget(), bothTrees, threads, stop)
}

// SolveSource is Solve for a graph with few nodes of positive excess, such as one with a good warm start.
// It searches only around those, so it may report Sink nodes as Free.
func (g *Graph) SolveSource(threads int, stop func() bool) bool {
	return g.solveWithin(g.budget(), sourceTree, threads, stop)
}

func (g *Graph) solveWithin(budget int, goal trees, threads int, stop func() bool) bool {
	g.visits = 0
	found := 0.0
	for !math.IsInf(g.flow, 1) {
		whole := g.search(task{graph: g, goal: goal, budget: budget, stop: stop, sweeps: g.trees == noFlow && goal == bothTrees}, threads)
		g.flow, g.clock, g.trees, g.touched = g.flow+whole.flow, whole.clock, goal, g.touched[:0]
		g.visits += whole.visits
		if whole.ending == finished {
			return true
		}
		g.trees = noTrees
		found += whole.flow
		if whole.ending == overBudget && !g.canTakeOver() {
			budget = math.MaxInt / 2
			continue
		}
		if whole.ending == stopped || !g.takeOver(found, threads, stop) {
			return math.IsInf(g.flow, 1)
		}
		found += g.network.flow
	}
	return true
}

func (g *Graph) search(job task, threads int) block {
	if g.workers == nil {
		g.workers = make([]search, 1)
	}
	if g.trees < job.goal {
		return g.solveAfresh(job, threads)
	}
	whole := block{to: int32(len(g.nodes)), clock: g.clock}
	s := g.workers[0].begin(job, &whole)
	s.repair(g.touched)
	s.finish(&whole)
	return whole
}

// Visits returns how many arcs and nodes the last solve looked at, which no number of threads changes.
func (g *Graph) Visits() int { return g.visits }

// Work estimates the nanoseconds of the last solve's visits. In a large graph whose edges join distant nodes, most miss the cache.
func (g *Graph) Work() int64 {
	const nearWork, farWork, cachedArcs = 5, 12, 1 << 16
	if len(g.arcs) > cachedArcs && !g.survey().isLocal {
		return farWork * int64(g.visits)
	}
	return nearWork * int64(g.visits)
}

func (g *Graph) solveAfresh(job task, threads int) block {
	blocks := g.divide(g.blockCount())
	if len(blocks) == 1 {
		g.workers[0].solveBlock(job, &blocks[0])
		return blocks[0]
	}
	for len(g.workers) < parallel.Workers(threads, len(blocks)) {
		g.workers = append(g.workers, search{})
	}
	parallel.For(threads, len(blocks), func(worker, i int) { g.workers[worker].solveBlock(job, &blocks[i]) })
	for width := 2; width <= len(blocks); width *= 2 {
		parallel.For(threads, len(blocks)/width, func(worker, i int) {
			g.workers[worker].merge(job, &blocks[i*width], &blocks[i*width+width/2])
		})
	}
	return blocks[0]
}

// leastBlock is the fewest nodes that are worth a thread.
const leastBlock = 1 << 12

// survey is what a sample says of a graph.
type survey struct {
	length  float64 // the mean distance between the numbers of an edge's ends
	isLocal bool    // that is small beside the number of nodes
	isIdle  bool    // most nodes have no terminal, so flow travels far
}

func (g *Graph) survey() survey {
	length, idle := 0.0, 0
	for i := range samples {
		e := int32(sample(i, g.Edges()))
		u, v := g.Ends(e)
		next, _ := g.Ends(e + 1) // edges in no order would all be left to the merges
		length += max(math.Abs(float64(u-v)), math.Abs(float64(u-next))/2) / samples
		if g.nodes[u].excess == 0 {
			idle++
		}
	}
	return survey{length: length, isLocal: float64(len(g.nodes)) >= 40*length, isIdle: idle >= samples/2}
}

// blockCount returns a power of two. Merging repeats work, so blocks stay much longer than a typical edge.
func (g *Graph) blockCount() int {
	const mostBlocks = 64
	if len(g.nodes) < 2*leastBlock || g.Edges() < 2 {
		return 1
	}
	s := g.survey()
	if !s.isLocal {
		return 1
	}
	count, least := 2, max(4*leastBlock, int(200*s.length))
	for count < mostBlocks && !s.isIdle && len(g.nodes)/(2*count) >= least {
		count *= 2
	}
	return count
}

// divide returns blocks that hold every node and every edge once.
func (g *Graph) divide(count int) []block {
	const runLength = 256
	for len(g.blocks) < count {
		g.blocks = append(g.blocks, block{})
	}
	blocks, share := g.blocks[:count], len(g.nodes)/count+1
	for i := range blocks {
		b := &blocks[i]
		*b = block{from: int32(i * share), to: int32(min((i+1)*share, len(g.nodes))), runs: b.runs[:0], border: b.border[:0]}
	}
	for a := 0; a < len(g.arcs); a += runLength {
		b := &blocks[int(min(g.arcs[a].head, g.arcs[a+1].head))/share]
		b.runs = append(b.runs, run{int32(a), int32(min(a+runLength, len(g.arcs)))})
	}
	return blocks
}

func (s *search) solveBlock(job task, b *block) {
	s.begin(job, b).plant(b)
	s.finish(b)
}

// merge extends b over the next block, and searches on from the edges that join the two.
func (s *search) merge(job task, b, next *block) {
	b.to, b.flow, b.clock, b.ending = next.to, b.flow+next.flow, max(b.clock, next.clock), max(b.ending, next.ending)
	b.visits += next.visits
	if b.ending != finished {
		return
	}
	s.begin(job, b)
	border := append(b.border, next.border...)
	b.border = border[:0]
	for _, a := range border {
		if u, v := s.arc(a^1).head, s.arc(a).head; s.outside(u) || s.outside(v) {
			b.border = append(b.border, a)
		} else if s.node(u).side != s.node(v).side {
			s.activate(u)
			s.activate(v)
		}
	}
	s.finish(b)
}

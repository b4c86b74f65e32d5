package trws

// In a wide flat region, messages take long to agree on one label, and their roundings are patchy. Expansion moves
// (Boykov, Veksler and Zabih, "Fast approximate energy minimization via graph cuts") mend that. Only the pixels whose
// belief nearly favours a label take part in its move, so a whole cycle costs about as much as a few iterations.

import (
	"context"
	"math"

	"github.com/quench-mrf/quench/solvers/internal/dual"
	"github.com/quench-mrf/quench/solvers/internal/flow"
)

// expansion is the memory of the moves.
type expansion struct {
	candidates [][]int32 // for each strip and label, the pixels that may take it
	nodes      []int32   // for each pixel, its node in the move, plus 1
	movers     []int32
	graph      flow.Graph
}

// passAndList is a pass up and to the left that lists the candidates.
func (g *grid) passAndList(ctx context.Context) int {
	if g.candidates == nil {
		g.candidates, g.nodes = make([][]int32, g.strips()*g.Labels), make([]int32, len(g.labels))
	}
	for i := range g.candidates {
		g.candidates[i] = g.candidates[i][:0]
	}
	return g.inOrder(ctx, -1, func(first, steps int, beliefs []dual.Vector) int {
		total := g.Pass(first, steps, -1, beliefs)
		for i := range steps {
			g.list(first-i, beliefs[i*g.Labels:][:g.Labels])
		}
		return total
	})
}

// list notes the labels whose belief is within a quarter of a strong edge's slope from the best.
// A wider margin is slower, and ends no lower.
func (g *grid) list(step int, beliefs []dual.Vector) {
	strip, t := step/g.Period-1, step%g.Period
	candidates := g.candidates[strip*g.Labels:][:len(beliefs)]
	for lane := max(0, t-g.width+1); lane <= min(t, dual.Lanes-1, g.height-1-strip*dual.Lanes); lane++ {
		v, least := int32((strip*dual.Lanes+lane)*g.width+t-lane), math.MaxUint16
		for label := range beliefs {
			least = min(least, int(uint16(beliefs[label][lane&(dual.Lanes-1)])))
		}
		limit := least + dual.LargestCap/g.Reach/4
		for label := range beliefs {
			if int(uint16(beliefs[label][lane&(dual.Lanes-1)])) <= limit {
				candidates[label] = append(candidates[label], v)
			}
		}
	}
}

// expand makes one move for each label, and returns its effort.
func (g *grid) expand(ctx context.Context) (work int) {
	halted := func() bool { return ctx.Err() != nil }
	for label := range int32(g.Labels) {
		g.movers = g.movers[:0]
		for strip := range g.strips() {
			for _, v := range g.candidates[strip*g.Labels+int(label)] {
				if g.labels[v] != label {
					g.movers = append(g.movers, v)
					g.nodes[v] = int32(len(g.movers))
				}
			}
		}
		g.graph.Reset(len(g.movers), 2*len(g.movers))
		for _, v := range g.movers {
			g.addMover(v, label)
		}
		if !g.graph.Solve(g.threads, halted) || halted() {
			break
		}
		for node, v := range g.movers {
			g.nodes[v] = 0
			if g.graph.Side(int32(node)) == flow.Sink {
				g.labels[v] = label
			}
		}
		work += 150 * len(g.movers)
	}
	return work
}

// addMover adds a pixel's costs, with the sink's side for taking the label. All are doubled, so that an edge
// between movers can be cut either way at the same whole cost.
func (g *grid) addMover(v, label int32) {
	old, node := g.labels[v], g.nodes[v]-1
	p := g.pixel(v)
	change := 2 * (p.unary(label) - p.unary(old))
	for side, u := range g.around(v) {
		e := p.edge(side)
		if e.limit == 0 {
			continue
		}
		now, mine := e.cost(old, g.labels[u]), e.cost(label, g.labels[u])
		if g.nodes[u] == 0 {
			change += 2 * (mine - now)
			continue
		}
		theirs := e.cost(old, label)
		change += mine - theirs - now
		if u > v {
			apart := float64(mine + theirs - now)
			g.graph.AddEdge(node, g.nodes[u]-1, apart, apart)
		}
	}
	g.graph.AddTerminal(node, float64(change), 0)
}

package trws

// In a wide flat region, messages take long to agree on one label, and their roundings are patchy. Expansion moves
// (Boykov, Veksler and Zabih, "Fast approximate energy minimization via graph cuts") mend that. Only the sites whose
// belief nearly favours a label take part in its move, so a whole cycle costs about as much as a few iterations.

import (
	"context"
	"math/bits"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/dual"
	"github.com/quench-mrf/quench/solvers/internal/flow"
)

// expansion is the memory of the moves.
type expansion struct {
	candidates [][]int32 // for each strip and label, the sites that may take it
	nodes      []int32   // for each site, its node in the move, plus 1
	movers     []int32
	graph      flow.Graph
}

// passAndList is a pass to the side Behind that lists the candidates: the labels whose belief is within a quarter of a strong
// edge's first step from the best. A wider margin is slower, and ends no lower.
func (g *grid) passAndList(ctx context.Context) int {
	if g.candidates == nil {
		g.candidates, g.nodes = make([][]int32, g.NumStrips()*g.Labels), make([]int32, len(g.labels))
	}
	for i := range g.candidates {
		g.candidates[i] = g.candidates[i][:0]
	}
	return g.inOrder(ctx, dual.Behind, func(strip, first, steps int, w *dual.Workspace) int {
		total := g.Pass(w, first, steps, dual.Behind, true)
		for i := range steps {
			g.list(strip, first-i, w.NearBest(g.Line(w.Beliefs, i), g.step/4))
		}
		return total
	})
}

func (g *grid) list(strip, step int, marks []uint32) {
	candidates := g.candidates[strip*g.Labels:][:len(marks)]
	var sites [dual.Lanes]int32
	present := uint32(0)
	for lane := range sites {
		row, column, ok := g.Site(strip, step, lane)
		sites[lane] = int32(row*g.width + column)
		if ok && slices.Max(g.layout.variablesAt(int(sites[lane]))) >= 0 {
			present |= 1 << (2 * lane)
		}
	}
	for label, mark := range marks {
		for mark &= present; mark != 0; mark &= mark - 1 {
			candidates[label] = append(candidates[label], sites[bits.TrailingZeros32(mark)/2])
		}
	}
}

// expand makes one move for each label, and returns its effort.
func (g *grid) expand(ctx context.Context) (work int) {
	halted := func() bool { return ctx.Err() != nil }
	for label := range int32(g.Labels) {
		g.movers = g.movers[:0]
		for strip := range g.NumStrips() {
			for _, v := range g.candidates[strip*g.Labels+int(label)] {
				if g.labels[v] != label {
					g.movers = append(g.movers, v)
					g.nodes[v] = int32(len(g.movers))
				}
			}
		}
		g.graph.Reset(len(g.movers), len(g.Bonds)*len(g.movers))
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
		work += 75 * len(g.Bonds) * len(g.movers)
	}
	return work
}

// addMover adds a site's costs, with the sink's side for taking the label. All are doubled, so that an edge between movers
// can be cut either way at the same whole cost. Where that would be negative, the cut overstates the cost of parting them.
func (g *grid) addMover(v, label int32) {
	old, node := g.labels[v], g.nodes[v]-1
	p := g.siteAt(v)
	change := 2 * (p.unary(label) - p.unary(old))
	var e edge
	for way := range g.ways() {
		if !p.find(&e, way) {
			continue
		}
		u := e.to
		now, mine := e.cost(old, g.labels[u]), e.cost(label, g.labels[u])
		if g.nodes[u] == 0 {
			change += 2 * (mine - now)
			continue
		}
		theirs, both := e.cost(old, label), e.cost(label, label)
		change += mine - theirs + both - now
		if apart := float64(mine + theirs - now - both); u > v && apart > 0 {
			g.graph.AddEdge(node, g.nodes[u]-1, apart, apart)
		}
	}
	g.graph.AddTerminal(node, float64(change), 0)
}

package trws

// In a wide flat region, messages take long to agree on one label, and their roundings are patchy. Expansion moves
// (Boykov, Veksler and Zabih, "Fast approximate energy minimization via graph cuts") mend that. Only the sites whose
// belief nearly favours a label take part in its move, so a whole cycle costs about as much as a few iterations.

import (
	"context"
	"math/bits"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/dual"
)

// expansion is the memory of the moves.
type expansion struct {
	candidates [][]int32 // for each strip and label, the sites that may take it
}

// margin returns how far from the best a candidate's belief may be, for a family's edges: a quarter of their first step,
// or more where that step is a small part of a curve. A wider margin is slower, and ends no lower.
func (f *family) margin(ceiling float64) float64 {
	const ofStep, ofHeight = 1.0 / 4, 1.0 / 32
	if slices.ContainsFunc(f.form.parts, func(p part) bool { return p.values != nil }) {
		return max(ofStep*f.step, ofHeight*min(f.height, ceiling))
	}
	return ofStep * f.step
}

// passAndList is a pass to the side Behind that lists the candidates: the labels whose belief is within the margin.
func (g *grid) passAndList(ctx context.Context) int {
	if g.candidates == nil {
		g.candidates = make([][]int32, g.NumStrips()*g.Labels)
	}
	for i := range g.candidates {
		g.candidates[i] = g.candidates[i][:0]
	}
	return g.inOrder(ctx, dual.Behind, func(strip, first, steps int, w *dual.Workspace) int {
		total := g.Pass(w, first, steps, dual.Behind, true)
		for i := range steps {
			g.list(strip, first-i, w.NearBest(g.Line(w.Beliefs, i), g.margin))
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
	for label := int32(0); label < int32(g.Labels) && ctx.Err() == nil; label++ {
		for strip := range g.NumStrips() {
			for _, v := range g.candidates[strip*g.Labels+int(label)] {
				g.propose(v, label)
			}
		}
		work += g.move(ctx)
	}
	return work
}

package gridflow

// An island is a part of a picture that only faint edges, or none, join to any terminal: a spot behind a sharp contour, or
// a piece that a mask cuts off. A first flow would leave excess and deficits in it that cancel only up to rounding, and
// what is left would choose its side. So islands get no first flow, and follow their faint edges, or else the rule for ties.
//
// The rest, the mainland, is found by joining the stretches of each row to those of the row above. That reads about one
// edge for each node. Where it misses some of the mainland, the first flow is only smaller.

import (
	"math"
	"slices"
)

// faintShare is the share of a usual capacity above which an edge or a terminal far outweighs a first flow's rounding.
const faintShare = 1e-9

// stretch is the nodes first..end-1 of a row, which no faint edge divides.
type stretch struct {
	first, end  int
	parent      int32 // an earlier stretch of the same part, or itself if it is the part's root
	hasTerminal bool  // for a root, anywhere in its part
}

type stretches []stretch

func (s stretches) root(i int) *stretch {
	for int(s[i].parent) != i {
		s[i].parent = s[s[i].parent].parent
		i = int(s[i].parent)
	}
	return &s[i]
}

func (s stretches) join(i, j int) {
	kept, merged := s.root(i), s.root(j)
	if merged.parent < kept.parent {
		kept, merged = merged, kept
	}
	kept.hasTerminal, merged.parent = kept.hasTerminal || merged.hasTerminal, kept.parent
}

// findMainland returns a bitmap of nodes that lie on no island.
func (c *coarseGrid) findMainland(faint float64) []uint16 {
	g, width := c.fine, c.fine.Width
	isTerminal := func(excess float64) bool { return math.Abs(excess) > faint }
	all := c.findStretches(faint)
	above := 0 // the first stretch that may lie above the one in hand
	for own, s := range all {
		from, to := s.first-width, s.end-width
		for all[above].end <= from {
			above++
		}
		for i := above; all[i].first < to; i++ {
			for node := max(all[i].first, from); node < min(all[i].end, to); node++ {
				if g.isFirm(&c.down, node, faint) {
					all.join(i, own)
					break
				}
			}
		}
		root := all.root(own)
		root.hasTerminal = root.hasTerminal || slices.ContainsFunc(g.excess[s.first:s.end], isTerminal)
	}
	mainland := make([]uint16, g.cells)
	for i, s := range all {
		if all.root(i).hasTerminal {
			setBits(mainland, s.first, s.end)
		}
	}
	return mainland
}

// findStretches lists those of two nodes or more, in order, so that the sites that a mask removes take no memory.
func (c *coarseGrid) findStretches(faint float64) (all stretches) {
	g := c.fine
	for rowEnd := g.Width; rowEnd <= g.nodes; rowEnd += g.Width {
		for first := rowEnd - g.Width; first < rowEnd; {
			end := first + 1
			for end < rowEnd && g.isFirm(&c.across, end-1, faint) {
				end++
			}
			if end-first > 1 {
				all = append(all, stretch{first: first, end: end, parent: int32(len(all))})
			}
			first = end
		}
	}
	return all
}

// isFirm reports whether a node's edge along an axis is more than faint in both directions.
func (g *Graph) isFirm(a *coarseAxis, node int, faint float64) bool {
	return g.residual(a.there, node) > faint && g.residual(a.back, node+a.there.step) > faint
}

package gridflow

// A relabelling measures each node's distance to a deficit, by sweeps that lower labels until none can fall.
// It goes no further than the horizon, and leaves the nodes beyond that cut off for the time being.

import (
	"math"
)

// relabel labels the nodes within the horizon, and makes those that hold an excess active. It returns its visits.
func (g *Graph) relabel(horizon, slack int32) (visits int) {
	g.horizon, g.slack = horizon, slack
	g.Team.Spans(g.threads, g.cells, bitmapCells, g.forgetLabels)
	g.Team.Spans(g.threads, g.cells, bitmapCells, g.markBesideDeficits)
	visits = g.rounds(math.MaxInt, func(s *stripe) (visits int) {
		for more := 1; more > 0 && !g.stop(); visits += more {
			more = g.labelSweep(s)
		}
		return visits
	})
	for cell := 0; cell < g.cells; cell += 4 {
		waiting := four(g.bits, g.waiting+cell)
		woken := waiting & four(g.bits, g.labelled+cell)
		setFour(g.bits, g.active+cell, woken)
		setFour(g.bits, g.waiting+cell, waiting&^woken)
	}
	return visits
}

func (g *Graph) bitmap(offset, from, to int) []uint16 { return g.bits[offset+from : offset+to] }

func setFour(words []uint16, i int, value uint64) {
	w := words[i : i+4 : i+4]
	w[0], w[1], w[2], w[3] = uint16(value), uint16(value>>lanes), uint16(value>>(2*lanes)), uint16(value>>(3*lanes))
}

// forgetLabels leaves the deficits of some cells at 0, and all other nodes cut off.
func (g *Graph) forgetLabels(from, to int) {
	for cell := from; cell < to; cell += 4 {
		if active := four(g.bits, g.active+cell); active != 0 {
			for _, bitmap := range [...]int{g.waiting, g.filled, g.labelled} {
				setFour(g.bits, bitmap+cell, four(g.bits, bitmap+cell)|active)
			}
		}
	}
	labelled := g.bitmap(g.labelled, from, to)
	kernels.restart(g.labels[from*lanes:to*lanes], g.bitmap(g.filled, from, to), labelled)
	clear(labelled)
}

// markBesideDeficits marks as pending the nodes of some cells that have an arc with room to a deficit, and are none.
func (g *Graph) markBesideDeficits(from, to int) {
	for cell := from; cell < to; cell += 4 {
		var beside uint64
		filled := four(g.bits, g.filled+cell)
		for i := 0; i < len(g.ways) && filled != 0; i++ {
			w := &g.ways[i]
			beside |= four(g.bits, w.room+cell) &^ g.atHeads(g.filled+cell, w)
		}
		setFour(g.bits, g.pending+cell, beside&filled)
	}
}

// atHeads returns, for the nodes of four cells, the bits that the heads of their arcs have in a bitmap.
func (g *Graph) atHeads(word int, w *way) uint64 {
	word += w.cells
	lane := uint(w.lane) % lanes
	return four(g.bits, word)>>lane | uint64(g.bits[word+4])<<(3*lanes)<<(lanes-lane)
}

// farthestActive returns about the highest label of an active node, or 0 if there is none.
func (g *Graph) farthestActive() (label int32) {
	end := g.active + g.cells
	for at := seek(g.bits, g.active, end, 1); at < end; at = seek(g.bits, at+1, end, 1) {
		label = max(label, g.labels[(at-g.active)*lanes+first(g.bits[at])])
	}
	return label
}

func (g *Graph) hasActive() bool {
	return seek(g.bits, g.active, g.active+g.cells, 1) < g.active+g.cells
}

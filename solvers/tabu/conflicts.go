package tabu

// In colouring, frequency assignment and other constraint problems, every edge is either met or broken, and all broken
// edges cost the same. Such a model is kept as the short lists of labels that clash.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	// mostClashing is the share of a table's pairs that may clash.
	mostClashing = 0.5
	// mostClashLabels limits the labels of all variables together, each of which has a count and a ban.
	mostClashLabels = 1 << 22
)

type clashes struct {
	rowAt []int32 // for each variable, and one more, where its labels start among those of all
	start []int32 // for each variable, where its links start
	links []link
	// sides has two entries for each table. They list, for each label at one end, those at the other that clash with it.
	sides [][][]int32
}

// link is an edge as one of its ends sees it.
type link struct {
	to, rowAt int32
	side      int32 // or equalLabels
}

// equalLabels is the side of an edge whose ends have the same labels, and must differ.
const equalLabels = -1

// CountsConflicts reports whether the energy only counts the broken edges among variables of many labels.
func CountsConflicts(setup search.Setup) bool { return sharedClashes(setup) != nil }

func sharedClashes(setup search.Setup) *clashes {
	return search.Shared(setup, func() *clashes {
		if !countsConflicts(setup.Model) {
			return nil
		}
		return newClashes(setup.Model)
	})
}

func countsConflicts(m *mrf.Model) bool {
	if m.IsBinary() || m.NumCliques() > 0 || m.NumEdges() == 0 {
		return false
	}
	for v := range int32(m.NumVariables()) {
		if !m.HasFlatUnary(v) {
			return false
		}
	}
	edges, steps := m.Edges(), make([]float64, len(m.Tables()))
	var common float64
	for e, table := range edges.Table {
		if steps[table] == 0 {
			steps[table] = stepOf(&m.Tables()[table])
		}
		cost := edges.Weight[e] * steps[table]
		if e == 0 {
			common = cost
		}
		if cost != common || cost <= 0 || edges.Weight[e] < 0 {
			return false
		}
	}
	return mrf.SizeOf(m).Labels <= mostClashLabels
}

// stepOf returns how far a table's higher cost is above its lower, if it has two and the higher is rare, and otherwise 0.
func stepOf(t *mrf.Table) float64 {
	if t.IsPotts() {
		if t.Same <= t.Apart || t.Rows != t.Cols {
			return 0
		}
		return t.Same - t.Apart
	}
	low, high, clashing := slices.Min(t.Values), slices.Max(t.Values), 0
	for _, cost := range t.Values {
		if cost != low && cost != high {
			return 0
		}
		if cost == high {
			clashing++
		}
	}
	if float64(clashing) > mostClashing*float64(len(t.Values)) || math.IsInf(low, 1) {
		return 0
	}
	return high - low
}

func newClashes(m *mrf.Model) *clashes {
	c := &clashes{rowAt: []int32{0}, start: []int32{0}, sides: make([][][]int32, 2*len(m.Tables()))}
	for v, count := range m.LabelCounts() {
		c.rowAt = append(c.rowAt, c.rowAt[v]+count)
	}
	edges := m.Edges()
	c.links = make([]link, 0, 2*edges.Len())
	for v := range int32(m.NumVariables()) {
		for _, arc := range m.Adjacency().Of(v) {
			e := arc.Edge()
			l, table := link{to: arc.To, rowAt: c.rowAt[arc.To], side: equalLabels}, &m.Tables()[edges.Table[e]]
			if !table.IsPotts() {
				l.side = 2 * edges.Table[e]
				if c.sides[l.side] == nil {
					c.sides[l.side], c.sides[l.side+1] = clashingLabels(table)
				}
				if edges.V[e] == v {
					l.side++
				}
			}
			c.links = append(c.links, l)
		}
		c.start = append(c.start, int32(len(c.links)))
	}
	return c
}

func clashingLabels(t *mrf.Table) (ofRows, ofColumns [][]int32) {
	ofRows, ofColumns = make([][]int32, t.Rows), make([][]int32, t.Cols)
	low := slices.Min(t.Values)
	for a := range t.Rows {
		for b := range t.Cols {
			if t.At(a, b) > low {
				ofRows[a], ofColumns[b] = append(ofRows[a], b), append(ofColumns[b], a)
			}
		}
	}
	return ofRows, ofColumns
}

func (c *clashes) linksOf(v int32) []link { return c.links[c.start[v]:c.start[v+1]] }

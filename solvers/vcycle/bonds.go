package vcycle

import (
	"math"
	"math/rand/v2"

	"github.com/quench-mrf/quench/solvers/internal/local"
)

// bonds joins each variable to the neighbour whose edge the labeling satisfies most strongly, give or take noise.
// A binary pair keeps its labels or flips both. Where the table compares labels, only equal ones join, and tables stay shared.
type bonds struct{}

// binder is the work of bonds on one level.
type binder struct {
	stars
	table, own []float64
	compares   []bool // for each table
}

func (bonds) group(l *level, rng *rand.Rand, spend func(int64)) {
	var b binder
	b.reset(l)
	for _, table := range l.model.Tables() {
		compares := max(table.Rows, table.Cols) > 2 && table.ComparesLabels()
		b.compares = append(b.compares, compares || b.onlyCopies)
	}
	n := int32(l.model.NumVariables())
	sizes := make([]int32, n)
	largest := int32(2)
	if !l.model.IsBinary() {
		largest = 4
	}
	// The second pass lets what found no partner join any seed, so that a star shrinks too.
	for _, limit := range [...]int32{largest, n} {
		first := rng.Int32N(n)
		for i := range n {
			v := (first + i) % n
			if !b.isFree(v) {
				continue
			}
			var best local.Arc
			strongest := 0.0
			for _, arc := range l.problem.Arcs(v) {
				if b.canLead(arc.To) && sizes[arc.To]+1 < limit {
					if strength := b.strength(v, arc) * (1 + rng.Float64()); strength > strongest {
						best, strongest = arc, strength
					}
				}
			}
			if strongest > 0 {
				b.bind(v, best)
				sizes[best.To]++
			}
		}
		spend(10 * l.size())
	}
	b.finish()
}

// copies reports whether an end of the arc is to take the very label of the other.
func (b *binder) copies(arc local.Arc) bool {
	return b.compares[b.problem.ArcTable(arc)]
}

// strength returns how much more it costs to move each end of an arc alone than to move both.
func (b *binder) strength(v int32, arc local.Arc) float64 {
	p, counts, current, copies := b.problem, b.model.LabelCounts(), b.current(), b.copies(arc)
	if copies && !b.mayCopy(v, arc.To) {
		return 0
	}
	var own, other int32
	if current != nil && !copies {
		own, other = current[v], current[arc.To]
	}
	nextOwn, nextOther := (own+1)%counts[v], (other+1)%counts[arc.To]
	strength := p.ArcCost(arc, nextOwn, other) + p.ArcCost(arc, own, nextOther) - p.ArcCost(arc, own, other) - p.ArcCost(arc, nextOwn, nextOther)
	if current == nil && !copies {
		return math.Abs(strength)
	}
	return strength
}

func (b *binder) bind(v int32, arc local.Arc) {
	counts := b.model.LabelCounts()
	if b.copies(arc) {
		b.joinAsCopy(v, arc.To)
		return
	}
	b.table, b.own = arcTable(b.problem, v, arc, b.table), b.own[:0]
	for label := range counts[v] {
		b.own = append(b.own, b.problem.UnaryCost(v, label))
	}
	if counts[v] == 2 && counts[arc.To] == 2 {
		center(b.table, make([]float64, 2))
		clear(b.own)
	}
	b.joinAtBest(v, arc, b.table, b.own)
}

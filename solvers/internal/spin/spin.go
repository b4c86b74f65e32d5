// Package spin is the compact form of a binary pairwise model, and the local search that is fastest on it.
//
// Label 0 is the spin +1 and label 1 the spin -1. Up to a constant, the energy is Σ Field[v]·s_v + Σ J·s_u·s_v,
// with each coupling counted once. Flipping v changes it by -2·s_v times v's local field.
package spin

import (
	"github.com/quench-mrf/quench/internal/buffer"
	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Glass lists each variable's couplings in compressed rows. A pair has one coupling at most, which is in both rows.
type Glass struct {
	Field []float64
	Start []int32
	To    []int32
	J     []float64
}

// Fits reports whether a model has a spin form.
func Fits(m *mrf.Model) bool { return m.IsBinary() && m.NumCliques() == 0 }

// New returns the spin form of a problem whose model Fits. A variable with one label has no field and no couplings.
func New(p *local.Problem) *Glass {
	counts := p.Model().LabelCounts()
	arcs := 2 * p.Model().NumEdges()
	g := &Glass{Field: make([]float64, len(counts)), Start: make([]int32, 1, len(counts)+1), To: make([]int32, 0, arcs), J: make([]float64, 0, arcs)}
	place := make([]int32, len(counts))
	for v := range int32(len(counts)) {
		if counts[v] == 2 {
			g.Field[v] = (p.UnaryCost(v, 0) - p.UnaryCost(v, 1)) / 2
			for _, arc := range p.Arcs(v) {
				last := counts[arc.To] - 1
				upUp, upDown, downUp, downDown := p.ArcCost(arc, 0, 0), p.ArcCost(arc, 0, last), p.ArcCost(arc, 1, 0), p.ArcCost(arc, 1, last)
				g.Field[v] += ((upUp - downDown) + (upDown - downUp)) / 4
				g.couple(place, arc.To, ((upUp+downDown)-(upDown+downUp))/4)
			}
		}
		g.endRow()
	}
	return g
}

// couple adds to a coupling of the open row. For each variable, place holds where it last entered a row.
func (g *Glass) couple(place []int32, to int32, j float64) {
	if at := place[to]; at >= g.Start[len(g.Start)-1] && int(at) < len(g.To) && g.To[at] == to {
		g.J[at] += j
		return
	}
	place[to] = int32(len(g.To))
	g.To, g.J = append(g.To, to), append(g.J, j)
}

// endRow closes the open row, without its couplings of zero.
func (g *Glass) endRow() {
	kept := int(g.Start[len(g.Start)-1])
	for at := kept; at < len(g.To); at++ {
		if g.J[at] != 0 {
			g.To[kept], g.J[kept] = g.To[at], g.J[at]
			kept++
		}
	}
	g.To, g.J, g.Start = g.To[:kept], g.J[:kept], append(g.Start, int32(kept))
}

func (g *Glass) clear() { *g = Glass{g.Field[:0], append(g.Start[:0], 0), g.To[:0], g.J[:0]} }

// Copy makes g equal to another glass, in its own memory.
func (g *Glass) Copy(other *Glass) {
	*g = Glass{append(g.Field[:0], other.Field...), append(g.Start[:0], other.Start...), append(g.To[:0], other.To...), append(g.J[:0], other.J...)}
}

// Len returns the number of variables.
func (g *Glass) Len() int { return len(g.Field) }

// Row returns the neighbours of v and their couplings.
func (g *Glass) Row(v int32) ([]int32, []float64) {
	from, to := g.Start[v], g.Start[v+1]
	return g.To[from:to], g.J[from:to]
}

// LocalFields fills each variable's field plus its couplings times its neighbours' spins, and returns the energy.
func (g *Glass) LocalFields(spins []int8, fields []float64) (energy float64) {
	for v, field := range g.Field {
		sum := g.localField(int32(v), spins)
		fields[v] = sum
		energy += float64(spins[v]) * (sum + field)
	}
	return energy / 2
}

func (g *Glass) localField(v int32, spins []int8) float64 {
	sum := g.Field[v]
	to, j := g.Row(v)
	for i, u := range to {
		sum += j[i] * float64(spins[u])
	}
	return sum
}

// FromLabels returns the spins of a labeling, in the given memory where that suffices.
func FromLabels(spins []int8, labels []int32) []int8 {
	spins = buffer.Resized(spins, len(labels))
	for v, label := range labels {
		spins[v] = int8(1 - 2*label)
	}
	return spins
}

// ToLabels fills a labeling of the model from spins.
func ToLabels(labels []int32, spins []int8, m *mrf.Model) {
	for v, count := range m.LabelCounts() {
		labels[v] = int32(1-spins[v]) / 2 & (count - 1)
	}
}

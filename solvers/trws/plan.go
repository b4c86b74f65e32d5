package trws

// How a model's edges make the bonds of a grid. Edges with one offset and like forms, of which each site starts one at
// most, are a family. Families with one offset share a bond if they are on different axes of the labels, as layers are.

import (
	"cmp"
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/dual"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	// mostFamilies is enough for a window of 7 by 7, and for a volume with 26 neighbours.
	mostFamilies = 32
	// sparsest is how many places the bonds may have for each edge, before a list of the edges is faster.
	sparsest = 4
	// longestLag is the most steps that a strip may take for each of its columns.
	longestLag = 5
)

// family is edges that one set of stages serves.
type family struct {
	dual.Offset
	layer int32
	form  *form // of its first edge
	// The largest of each among its edges, with their weights.
	weight, height, step float64

	bond   int
	stages []int // of its bond, one for each part of its form
}

// plan is a model that the grid takes.
type plan struct {
	*layout
	model    *mrf.Model // without its formulas
	formulas []*mrf.Formula
	forms    *forms
	families []family
	bonds    [][]*family
	attracts bool // on every edge between sites, equal labels cost least
}

// IsGrid reports whether the solver has its fast path for the model, and its edges ask neighbours to agree.
func IsGrid(m *mrf.Model) bool {
	p := newPlan(m)
	return p != nil && p.attracts
}

// newPlan returns the plan of the first layout that suits a model and fits in memory, or nil if none does.
func newPlan(m *mrf.Model) *plan {
	for _, layOut := range layouts(m) {
		p := &plan{layout: layOut(), model: m.Stored(), formulas: m.Formulas(), forms: newForms(m.Stored().Tables())}
		if p.measure() && mrf.Affords(m, p.bytes()) {
			return p
		}
	}
	return nil
}

// measure finds the bonds, and reports whether the grid suits them.
func (p *plan) measure() bool {
	if slices.ContainsFunc(p.formulas, p.joinsSites) {
		return false
	}
	p.families, p.attracts = make([]family, 0, mostFamilies), true
	edges := 0
	fits := p.eachRun(func(mrf.Edge) {}, func(r run) {
		f, heaviest := r.family, 0.0
		for _, weight := range r.weights {
			if weight != 0 {
				edges++
			}
			if math.Abs(weight) > heaviest {
				heaviest = math.Abs(weight)
			}
		}
		f.weight, f.height, f.step = max(f.weight, heaviest), max(f.height, heaviest*r.form.height), max(f.step, heaviest*r.form.step)
		p.attracts = p.attracts && r.form.attracts
	})
	if !fits || edges == 0 {
		return false
	}
	p.joinFamilies()
	highest := slices.MaxFunc(p.families, func(a, b family) int { return cmp.Compare(a.height, b.height) }).height
	isInRange := highest > 1e-290 && highest < 1e290
	isDense := len(p.bonds)*len(p.places) <= sparsest*edges*len(p.layers)
	return isInRange && isDense && p.geometry().Steps <= longestLag*p.width
}

// joinsSites reports whether a formula does more than couple layers. Only those that do not become unary costs.
func (p *plan) joinsSites(f *mrf.Formula) bool {
	for edge := range f.Edges(0, f.Slots()) {
		if p.site(p.places[edge.U]) != p.site(p.places[edge.V]) {
			return true
		}
	}
	return false
}

func (p *plan) geometry() dual.Geometry {
	var offsets []dual.Offset
	for _, bond := range p.bonds {
		offsets = append(offsets, bond[0].Offset)
	}
	return dual.NewGeometry(p.rows(), p.width, offsets)
}

func (p *plan) joinFamilies() {
	for i := range p.families {
		f := &p.families[i]
		k := slices.IndexFunc(p.bonds, func(bond []*family) bool {
			return !slices.ContainsFunc(bond, func(other *family) bool { return !p.canJoin(f, other) })
		})
		if k < 0 {
			k, p.bonds = len(p.bonds), append(p.bonds, nil)
		}
		p.bonds[k] = append(p.bonds[k], f)
	}
	slices.SortStableFunc(p.bonds, func(a, b []*family) int {
		return cmp.Or(cmp.Compare(a[0].Rows, b[0].Rows), cmp.Compare(a[0].Columns, b[0].Columns))
	})
}

// canJoin reports whether the costs of two families add up axis by axis.
func (p *plan) canJoin(f, g *family) bool {
	if f.Offset != g.Offset || f.form.isCapped() || g.form.isCapped() {
		return false
	}
	for _, a := range p.axesOf(f) {
		for _, b := range p.axesOf(g) {
			if a.stride%(b.stride*b.size) != 0 && b.stride%(a.stride*a.size) != 0 {
				return false
			}
		}
	}
	return true
}

// axesOf returns the axes of a site's label that the parts of a family's form are on.
func (p *plan) axesOf(f *family) (axes []labelAxis) {
	for _, part := range f.form.parts {
		axes = append(axes, labelAxis{part.size, part.stride * p.layers[f.layer].stride})
	}
	return axes
}

// bytes counts a 16-bit number for each place and label in the unary costs and on each bond, and a third as many on the
// coarser grids.
func (p *plan) bytes() int {
	const perSite, perEdge = 48, 32
	g := p.geometry()
	places := g.NumStrips() * g.Steps * dual.Lanes
	return places*(8*(1+len(p.bonds))*p.labels/3+perEdge*len(p.families)) + perSite*len(p.variables)
}

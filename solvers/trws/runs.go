package trws

// A model's edges in runs along the rows, each of one family. A stencil's runs are whole rows, and a listed edge is its own.

import (
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/dual"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// run is edges from sites that follow one another in a row.
type run struct {
	from    place // the earlier end of the first
	family  *family
	form    *form
	weights []float64 // of one sign, which the form has taken, or 0 for no edge
}

// runFinder walks a plan's edges.
type runFinder struct {
	*plan
	started []uint32 // for each site, a bit for each family that has a run over it
	within  func(mrf.Edge)
	between func(run)
}

// eachRun sorts the edges into those within a site and those between two, and adds the families that are new.
// It returns false at an edge that the grid does not take.
func (p *plan) eachRun(within func(mrf.Edge), between func(run)) bool {
	f := runFinder{p, make([]uint32, p.sites()), within, between}
	for _, s := range p.model.Stencils() {
		for i := range s.Bonds {
			if !f.addBond(s, &s.Bonds[i]) {
				return false
			}
		}
	}
	edges := p.model.ListedEdges()
	for e, u := range edges.U {
		if !f.add(u, edges.V[e], edges.Table[e], edges.Weight[e:e+1]) {
			return false
		}
	}
	return true
}

func (f *runFinder) addBond(s *mrf.Stencil, b *mrf.Bond) bool {
	width := s.Shape[len(s.Shape)-1]
	uniform := slices.Repeat([]float64{b.Weight}, width)
	inRows := f.followsRows(s) && (b.Range.Low > 0) == (b.Range.High > 0)
	for first, end := range s.Runs(b, 0, s.Sites()) {
		weights := uniform[:end-first]
		if b.Weights != nil {
			weights = b.Weights[first:end]
		}
		for i := 0; i < len(weights); {
			length := 1
			if weights[i] != 0 && inRows {
				length = len(weights) - i
			}
			if weights[i] != 0 && !f.add(s.Variable(first+i), s.Variable(first+i+b.Step), b.Table, weights[i:i+length]) {
				return false
			}
			i += length
		}
	}
	return true
}

// followsRows reports whether each row of a stencil is a row of the grid. One that lists its variables is a layer. Another
// is one only if the layers too are the variables in their order, and it starts where one of them does.
func (p *plan) followsRows(s *mrf.Stencil) bool {
	listsVariables := func(s *mrf.Stencil) bool { return s.Variables != nil }
	isLayer := listsVariables(s) || int(s.First)%s.Sites() == 0 && !slices.ContainsFunc(p.model.Stencils(), listsVariables)
	return isLayer && s.Shape[len(s.Shape)-1] == p.width
}

// add takes a run whose first edge joins u and v.
func (f *runFinder) add(u, v, table int32, weights []float64) bool {
	from, to := f.places[u], f.places[v]
	offset := dual.Offset{Rows: int(to.row - from.row), Columns: int(to.column - from.column)}
	if offset == (dual.Offset{}) {
		for i, weight := range weights {
			if variables := f.variablesAt(f.site(from) + i); weight != 0 {
				f.within(mrf.Edge{U: variables[from.layer], V: variables[to.layer], Table: table, Weight: weight})
			}
		}
		return true
	}
	transposed := offset.Rows < 0 || offset.Rows == 0 && offset.Columns < 0
	if transposed {
		from, to, offset = to, from, dual.Offset{Rows: -offset.Rows, Columns: -offset.Columns}
	}
	form := f.forms.of(table, weights[0] < 0, transposed)
	if form == nil || from.layer != to.layer {
		return false
	}
	started, taken := f.started[f.site(from):][:len(weights)], uint32(0)
	for _, bits := range started {
		taken |= bits
	}
	k := f.familyOf(offset, from.layer, form, taken)
	if k < 0 {
		return false
	}
	for i := range started {
		started[i] |= 1 << k
	}
	f.between(run{from, &f.families[k], form, weights})
	return true
}

// familyOf returns the first family that suits a run and is not taken, or -1 if there would be too many.
func (p *plan) familyOf(offset dual.Offset, layer int32, form *form, taken uint32) int {
	for k := range p.families {
		if f := &p.families[k]; f.Offset == offset && f.layer == layer && taken&(1<<k) == 0 && f.form.resembles(form) {
			return k
		}
	}
	if len(p.families) == mostFamilies {
		return -1
	}
	p.families = append(p.families, family{Offset: offset, layer: layer, form: form})
	return len(p.families) - 1
}

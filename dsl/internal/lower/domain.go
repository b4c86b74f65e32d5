package lower

// What the positions in a family of cliques are positions of. That is decided once for the whole model, by the decision
// variables that the family indexes, and never by what else a term mentions.

import (
	"slices"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/dsl/internal/check"
	"github.com/quench-mrf/quench/dsl/internal/sets"
	"github.com/quench-mrf/quench/grammar"
)

// domain returns the decision variables that a family indexes, of those declared so far.
func (l *lowerer) domain(family check.Family) []*Variable {
	var variables []*Variable
	for _, indexing := range l.info.Domains[family] {
		if g := l.globals[indexing.Variable]; g != nil && (!indexing.IfVectors || g.variable.Labels.Width() > 0) {
			variables = append(variables, g.variable)
		}
	}
	return variables
}

// candidates returns the variables whose shapes a family's positions may run over: its domain or, with none, all.
func (l *lowerer) candidates(family check.Family) []*Variable {
	if domain := l.domain(family); len(domain) > 0 {
		return domain
	}
	return l.Variables
}

// needsMasks raises an error if a variable with a mask, which a family indexes, is still to be declared.
func (l *lowerer) needsMasks(family check.Family) {
	for _, indexing := range l.info.Domains[family] {
		if v := indexing.Variable; l.globals[v] == nil && v.Masked {
			panic(grammar.Errorf(l.At, "the members of these cliques depend on the mask of %s, which is declared later", v.Name.Name).
				WithHint("declare %s first", v.Name.Name))
		}
	}
}

// sharedMask returns the mask of the variables that a family indexes, or nil. It raises an error if they disagree on a site that
// the family holds.
func (l *lowerer) sharedMask(family check.Family, variables []*Variable, holds func(yield func(site int32) bool)) []bool {
	at := slices.IndexFunc(variables, func(v *Variable) bool { return v.Mask != nil })
	if at < 0 {
		return nil
	}
	masked := variables[at]
	for _, other := range variables {
		if slices.Equal(other.Mask, masked.Mask) {
			continue
		}
		for site := range holds {
			if masked.lacks(site) != other.lacks(site) {
				panic(l.differentMasks(family, masked, other, site))
			}
		}
	}
	return masked.Mask
}

func (l *lowerer) differentMasks(family check.Family, a, b *Variable, site int32) *grammar.Error {
	indexings := l.info.Domains[family]
	at := indexings[slices.IndexFunc(indexings, func(i check.Indexing) bool { return i.Variable == b.symbol })].At
	return grammar.Errorf(at, "the cliques of %s index both %s and %s, whose masks differ at position %d, so their members are ambiguous",
		brief(family), a.Name, b.Name, site).WithHint("give the two variables one mask, or give each its own cliques")
}

// givenSets lowers a sets param, less the sites that the variables which it indexes lack.
func (l *lowerer) givenSets(family check.Family, g *global) value {
	f := g.family
	if l.declared && g.present != nil {
		f = g.present
	} else if mask := l.sharedMask(family, l.domain(family), slices.Values(f.Members)); mask != nil {
		f = f.Without(missingFrom(mask))
	}
	if l.declared {
		g.present = f
	}
	return l.family(family, f, nil, nil, number)
}

// pictureMask returns the mask for the cliques that a call finds in a picture of some shape. Where they index no variable,
// as in a report, that is the mask of all the variables of that shape, if they have the same.
func (l *lowerer) pictureMask(call *grammar.Call, shape []int) []bool {
	l.needsMasks(call)
	variables := slices.DeleteFunc(slices.Clone(l.candidates(call)), func(v *Variable) bool { return !slices.Equal(v.Shape, shape) })
	if len(l.domain(call)) == 0 && slices.ContainsFunc(variables, func(v *Variable) bool { return !slices.Equal(v.Mask, variables[0].Mask) }) {
		return nil
	}
	return l.sharedMask(call, variables, func(yield func(int32) bool) {
		for site := int32(0); int(site) < array.Size(shape) && yield(site); {
			site++
		}
	})
}

func missingFrom(mask []bool) func(site int32) bool {
	if mask == nil {
		return nil
	}
	return func(site int32) bool { return int(site) < len(mask) && !mask[site] }
}

// picture returns an image or a map, whose last axis is channels if the others are the shape of a variable that its cliques
// may index. It also returns the labels of its axes, and its mask.
func (l *lowerer) picture(call *grammar.Call, e grammar.Expr) picture {
	s := l.store(l.array(e), e, brief(e))
	rank := len(s.shape)
	if rank == 0 || volume(s.shape) > mostSites {
		panic(grammar.Errorf(e, "this must be an image or a map with under 2^31 entries"))
	}
	shaped := func(shape []int) bool {
		return len(shape) > 0 && slices.ContainsFunc(l.candidates(call), func(v *Variable) bool { return slices.Equal(v.Shape, shape) })
	}
	p := picture{Picture: &sets.Picture{Shape: s.shape, Channels: 1, Data: s.table.Floats}, labels: s.axes}
	if !shaped(s.shape) && (shaped(s.shape[:rank-1]) || rank == 3 && s.shape[2] == 3) {
		p.Shape, p.Channels = s.shape[:rank-1], s.shape[rank-1]
	}
	p.mask = l.pictureMask(call, p.Shape)
	p.Missing = missingFrom(p.mask)
	for i, x := range p.Data {
		if !isFinite(x) && (p.Missing == nil || !p.Missing(int32(i/p.Channels))) {
			panic(s.table.Blame(e.Pos(), i))
		}
	}
	return p
}

// picture is where cliques are found.
type picture struct {
	*sets.Picture
	labels []*LabelSet // of its axes; may be nil
	mask   []bool      // or nil
}

// refuseRearranged raises an error where cliques that keep all their members run over an array that has the shape of a
// masked variable, and holes, as x[0..H-1, 0..W-1] has. Its positions may or may not be that variable's sites.
func (x *indexer) refuseRearranged(e grammar.Expr, c *clique) {
	if x.base.has == nil || x.base.role == decision || c.family == nil {
		return
	}
	isMasked := func(v *Variable) bool { return v.Mask != nil }
	at := slices.IndexFunc(x.Variables, func(v *Variable) bool { return isMasked(v) && slices.Equal(v.Shape, c.shape) })
	if at < 0 || slices.ContainsFunc(x.domain(c.family), isMasked) {
		return
	}
	if call, ofPicture := c.family.(*grammar.Call); ofPicture && x.pictureMask(call, c.shape) != nil {
		return
	}
	name := x.Variables[at].Name
	panic(grammar.Errorf(x.e, "%s lacks masked sites, but is not plainly %s, so it is ambiguous whether %s leaves them out", brief(x.e.X), name, brief(e)).
		WithHint("index the variable itself, as in %s[%s]", name, brief(e)))
}

// shapeFilled returns the axes that the row-major positions of a sets param run over, in the array being indexed: those of a
// variable, where the array goes on with them, and otherwise all that are left.
func (x *indexer) shapeFilled(e grammar.Expr, c *clique, room int) []int {
	if x.base.ofVectors {
		room = max(min(room, x.base.rank()-1-len(x.picks)), 1)
	}
	left := x.fixedShape(value{axes: x.base.axes[len(x.picks):][:room]}, e, "an array that a set indexes")
	if room == 1 || x.base.role == decision {
		return left
	}
	longest, fitsWhole := 0, false
	for _, v := range x.candidates(c.family) {
		if n := len(v.Shape); n <= room && slices.Equal(v.Shape, left[:n]) {
			longest = max(longest, n)
		}
		fitsWhole = fitsWhole || array.Size(v.Shape) == array.Size(left)
	}
	switch {
	case longest > 0:
		return left[:longest]
	case fitsWhole || len(x.Variables) == 0:
		return left
	}
	panic(grammar.Errorf(e, "%s has the shape of no decision variable, so it is ambiguous which of its axes %s runs over", brief(x.e.X), brief(e)).
		WithHint("write : for each of the other axes"))
}

package emit

import (
	"slices"
	"strings"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// Arity returns the most variables in one of the piece's factors.
func (p *Piece) Arity() int {
	arity := min(len(p.dense)+len(p.rowVariables), 1)
	if len(p.runs)+len(p.stencils)+len(p.formulas)+len(p.denseTerms) > 0 {
		arity = 2
	}
	rest := p.members
	for _, c := range p.cliques {
		members := rest[:c.size]
		rest = rest[c.size:]
		// A variable is a member once for each sum that it adds to.
		if c.extras > 0 && len(members) > arity {
			members = slices.Compact(slices.Sorted(slices.Values(members)))
		}
		arity = max(arity, len(members))
	}
	return arity
}

// Structure says what solvers find in the piece's numbers. The piece must have come from Assemble.
func (p *Piece) Structure() string {
	var found findings
	p.describeDense(&found)
	p.describeEdges(&found)
	if len(p.formulas) > 0 {
		found.kind("on demand")
	}
	p.describeCliques(&found)
	if len(found.kinds) == 0 {
		return [...]string{"constant", "unary"}[p.Arity()]
	}
	return strings.Join(append(found.kinds, found.properties()...), ", ")
}

// findings is the kinds of factor in a piece, and the properties that were tested on them.
type findings struct {
	kinds []string
	holds map[string]bool
}

func (f *findings) kind(name string) {
	if !slices.Contains(f.kinds, name) {
		f.kinds = append(f.kinds, name)
	}
}

// test records whether one more factor has a property. It is not run once another has failed.
func (f *findings) test(property string, holds func() bool) {
	if f.holds == nil {
		f.holds = map[string]bool{}
	}
	if held, tested := f.holds[property]; held || !tested {
		f.holds[property] = holds()
	}
}

func (f *findings) properties() []string {
	var words []string
	for _, property := range []string{"metric", "concave", "submodular"} {
		if held, tested := f.holds[property]; held {
			words = append(words, property)
		} else if tested {
			words = append(words, "not "+property)
		}
	}
	return words
}

func (p *Piece) describeEdges(found *findings) {
	// The signs of weight that each table has.
	positive, negative := make([]bool, len(p.tables)), make([]bool, len(p.tables))
	for _, s := range p.stencils {
		for _, b := range s.Bonds {
			table := b.Table - p.tableBase
			positive[table], negative[table] = positive[table] || b.Range.High > 0, negative[table] || b.Range.Low < 0
		}
	}
	for _, edges := range p.runs {
		for e, table := range edges.Table {
			if edges.Weight[e] > 0 {
				positive[table-p.tableBase] = true
			} else {
				negative[table-p.tableBase] = true
			}
		}
	}
	const mostTested = 512 // labels of a general table, whose test takes cubic time
	for i := range p.tables {
		t := &p.model.Stored().Tables()[int(p.tableBase)+i]
		if !positive[i] && !negative[i] {
			continue
		}
		if t.Kind == mrf.General {
			found.kind("table")
		} else {
			found.kind(t.Kind.String())
		}
		switch {
		case t.Rows <= 2 && t.Cols <= 2:
			found.test("submodular", func() bool { return (!positive[i] || t.IsSubmodular(1)) && (!negative[i] || t.IsSubmodular(-1)) })
		case t.IsPotts():
			found.test("metric", func() bool { return (!positive[i] || t.Same <= t.Apart) && (!negative[i] || t.Same >= t.Apart) })
		case t.GoesByDistance() || t.Rows <= mostTested:
			found.test("metric", func() bool { return !negative[i] && t.IsMetric() })
		}
	}
}

func (p *Piece) describeCliques(found *findings) {
	m := p.model
	checker := mrf.SubmodularChecker{Model: m}
	for c := p.firstClique; c < p.firstClique+int32(len(p.cliques)); c++ {
		clique := m.Clique(c)
		potential := &m.Potentials()[clique.Potential]
		isBinary := !slices.ContainsFunc(clique.Members, func(v int32) bool { return m.LabelCounts()[v] > 2 })
		switch {
		case potential.IsTable():
			found.kind("table")
		case potential.CallsFunction():
			found.kind("Go function")
		case potential.IsGreatest():
			found.kind("extreme of sums")
		case potential.JoinsSums():
			found.kind("function of sums")
		case !potential.IsSum():
			found.kind("symbolic")
		case clique.Scales != nil || slices.ContainsFunc(clique.Maps, func(i int32) bool { return m.LabelMaps()[i].Amount != nil }):
			found.kind("weighted sum")
		default:
			found.kind("count")
		}
		if potential.IsSum() {
			found.test("concave", func() bool { return isConcave(clique, potential.Curves) })
		}
		if isBinary {
			found.test("submodular", func() bool { return checker.Check(c) == nil })
		}
	}
}

func isConcave(c mrf.Clique, curves []mrf.Curve) bool {
	total := float64(len(c.Members))
	if c.Scales != nil {
		total = 0
		for _, scale := range c.Scales {
			total += scale
		}
	}
	for i, curve := range curves {
		if curve.Func == nil {
			if i > 0 && curve.Scale*curves[i-1].Scale > 0 && len(curves[i-1].Values) > 0 && &curve.Values[0] == &curves[i-1].Values[0] {
				continue
			}
			curve.Low, curve.High = 0, max(min(total, float64(len(curve.Values))), float64(len(curve.Values)-1))
		}
		curve.Scale *= c.Weight
		if curve.Scale != 0 && !curve.IsConcave(curve.Low, curve.High) {
			return false
		}
	}
	return true
}

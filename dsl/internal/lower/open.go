package lower

// Params that are left open, so that a learner can see how the energy depends on them.
//
// An entry of an open param is looked up at its position plus a variable that no loop binds. So nothing that reads it is
// folded or stored, and whatever needs a fixed number finds that it has none.

import (
	"slices"
	"strings"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/dsl/internal/check"
	"github.com/quench-mrf/quench/dsl/internal/ir"
	"github.com/quench-mrf/quench/grammar"
)

// OpenParam is a param whose numbers are to be fitted.
type OpenParam struct {
	Name  string
	Shape []int
	Table *ir.Table // holds the numbers that it starts from

	stored *stored
}

// Entry spells the entry at a row-major position.
func (p *OpenParam) Entry(position int) string {
	return ElementName(p.Name, p.Shape, p.stored.axes, position)
}

// Axes returns what each axis calls its positions, or nil where all count from 0.
func (p *OpenParam) Axes() []array.Axis { return (&Variable{axes: p.stored.axes}).Axes() }

// DeclareOpen is Declare for a param that is a number or an array, and leaves it open. With no value, it starts from zeros.
func (p *Program) DeclareOpen(unit *check.Unit) *OpenParam {
	d := unit.Decl.(*grammar.Param)
	p.run(unit, func(l *lowerer) {
		if _, isGiven := l.arguments[d.Name.Name]; !isGiven && d.Default == nil {
			l.arguments[d.Name.Name] = Argument{Array: l.zerosFor(d)}
		}
		l.readsStarts = true
		l.param(d)
	})
	g := p.globals[p.info.Symbols[d.Name]]
	g.open = &OpenParam{Name: d.Name.Name, Shape: g.stored.shape, Table: g.stored.table, stored: g.stored}
	g.open.Table.Facts, g.stored = ir.Unknown(), nil
	p.open = append(p.open, g.open)
	return g.open
}

// zerosFor returns zeros in a param's shape. A size that the param itself names first is taken from a later one's data.
func (l *lowerer) zerosFor(d *grammar.Param) array.Array {
	shape := make([]int, len(d.Shape))
	for i, e := range d.Shape {
		if l.mentionsOwnSize(e) {
			shape[i] = l.sizeElsewhere(d, e)
		} else {
			shape[i], _ = l.axis(e)
		}
	}
	l.env.Spend(8*volume(shape), d.Name.Name)
	return array.New(shape...)
}

func (l *lowerer) sizeElsewhere(d *grammar.Param, size grammar.Expr) int {
	wanted, _ := size.(*grammar.Ident)
	for _, unit := range l.info.Units {
		other, isParam := unit.Decl.(*grammar.Param)
		if !isParam || wanted == nil {
			continue
		}
		given := l.arguments[other.Name.Name].Array.Shape
		for axis, e := range other.Shape {
			name, _ := e.(*grammar.Ident)
			if name != nil && l.info.Symbols[name] == l.info.Symbols[wanted] && len(given) == len(other.Shape) {
				return given[axis]
			}
		}
	}
	panic(grammar.Errorf(size, "cannot fit %s: nothing gives its size %s", d.Name.Name, brief(size)).
		WithHint("write the size as a number, declare it as a param before %s, or give %[1]s a value to start from", d.Name.Name))
}

func (l *lowerer) openValue(p *OpenParam) value {
	if l.readsStarts {
		return l.storedValue(p.stored)
	}
	if l.unknown == nil {
		l.unknown = l.Var(ir.Indexes(1))
	}
	return value{axes: l.axesOf(p.Shape, p.stored.axes), at: func(index []*ir.Node) *ir.Node {
		return l.Load(p.Table, l.Binary(ir.Add, l.flatten(index, p.Shape), l.unknown))
	}}
}

// refuseOpen raises an error if a node, which must be fixed, reads an open param.
func (l *lowerer) refuseOpen(n *ir.Node, at grammar.Node, what string) {
	if n.Uses(l.unknown) {
		panic(grammar.Errorf(at, "cannot fit %s: %s depends on it, and must be known beforehand", l.OpenNames(n), what))
	}
}

// OpenNames lists the open params that a node reads, for a message.
func (p *Program) OpenNames(n *ir.Node) string {
	var tables []*ir.Table
	n.Visit(func(n *ir.Node) bool {
		tables = append(tables, n.Table)
		return true
	})
	var names []string
	for _, param := range p.open {
		if slices.Contains(tables, param.Table) {
			names = append(names, param.Name)
		}
	}
	return strings.Join(names, " and ")
}

// OpenTerm lowers a term, and returns the variable that is free in just those nodes which read an open param.
// It stands for 0, and is nil if the term reads none.
func (p *Program) OpenTerm(unit *check.Unit) (term *Term, unknown *ir.Node) {
	term = &Term{Name: unit.Name, Decl: unit.Decl.(*grammar.Term)}
	p.run(unit, func(l *lowerer) {
		term.Graph = l.Graph
		term.Instances = l.termInstances(term.Decl)
		unknown = l.unknown
	})
	return term, unknown
}

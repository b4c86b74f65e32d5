package lower

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
)

// A destination is the left side of an assignment.
type destination struct {
	get func() operand
	set func(operand)
	add func(op token.Token, amount operand) // += or -= in one step, if there is such a step
}

// destination evaluates a left side that has been hoisted. If there are others, keep preserves what says where it is.
func (f *function) destination(e ast.Expr, keep func(ast.Expr) operand) destination {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if e.Name == "_" {
			return destination{set: func(operand) {}}
		}
		if object := f.source.Info.Defs[e]; object != nil {
			return destination{set: func(v operand) { f.define(object, v) }}
		}
	case *ast.IndexExpr:
		if f.isMapElement(e) {
			return f.mapDestination(e, keep != nil)
		}
	}
	store := func(place, v operand) { f.store(place, f.assignable(v, place.typ)) }
	if keep != nil {
		place := f.pin(e, keep)
		return destination{set: func(v operand) { store(place(), v) }}
	}
	place := f.operand(e)
	to := destination{get: func() operand { return place }, set: func(v operand) { store(place, v) }}
	if is(place.typ, types.IsInteger|types.IsFloat) {
		to.add = func(op token.Token, amount operand) { f.emit(&ir.Update{To: place.expr, By: amount.expr, Token: op}) }
	}
	return to
}

func (f *function) mapDestination(e *ast.IndexExpr, pinned bool) destination {
	m, key := f.mapAndKey(e)
	if pinned {
		m, key = f.copyOf(m), f.copyOf(key)
	}
	to := destination{get: func() operand { return f.mapGet(m, key)[0] }, set: func(v operand) {
		f.at(e.Lbrack)
		f.mapSet(m, key, v)
	}}
	if real := f.types.Real(m.typ); host.CanMapAdd(real) {
		to.add = func(op token.Token, amount operand) {
			f.at(e.Lbrack)
			f.primitive(f.runtime.MapAdd(real, op == token.SUB), []operand{m, key, amount})
		}
	}
	return to
}

// pin keeps the pointers, slices and indexes that locate a variable. The checks on them come later, in its turn.
func (f *function) pin(e ast.Expr, keep func(ast.Expr) operand) func() operand {
	fixed := func(v operand) func() operand { return func() operand { return v } }
	base := func(x ast.Expr) func() operand {
		switch f.typeOf(x).Underlying().(type) {
		case *types.Struct, *types.Array:
			return f.pin(x, keep)
		}
		return fixed(keep(x))
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.StarExpr:
		p := base(e.X)
		return func() operand { f.at(e.Star); return f.dereference(p()) }
	case *ast.IndexExpr:
		if !f.isMapElement(e) {
			x, i := base(e.X), keep(e.Index)
			return func() operand { v := x(); f.at(e.Lbrack); return f.index(v, i) }
		}
	case *ast.SelectorExpr:
		if selection := f.source.Info.Selections[e]; selection != nil && len(selection.Index()) == 1 {
			x := base(e.X)
			return func() operand { v := x(); f.at(e.Sel.Pos()); return f.field(v, selection.Index()[0]) }
		}
	}
	place := f.operand(e)
	if !isName(e) && place.expr.Op != ir.Local {
		place = pointee(f.copyOf(f.addressOf(place)), place.typ)
	}
	return fixed(place)
}

func isName(e ast.Expr) bool {
	_, ok := ast.Unparen(e).(*ast.Ident)
	return ok
}

// keeper returns how to evaluate a pointer, a slice or an index so that assignments to some left sides do not change it.
func (f *function) keeper(left []ast.Expr) func(ast.Expr) operand {
	mayBeWholeVariable := func(e ast.Expr) bool {
		switch e := ast.Unparen(e).(type) {
		case *ast.IndexExpr:
			return false
		case *ast.SelectorExpr:
			return f.source.Info.Selections[e] == nil
		}
		return true
	}
	namesAreSafe := !slices.ContainsFunc(left, mayBeWholeVariable)
	return func(e ast.Expr) operand {
		if namesAreSafe && isName(e) {
			return f.operand(e)
		}
		return f.snapshot(f.operand(e))
	}
}

func (f *function) assignment(s *ast.AssignStmt) {
	f.hoist(s.Lhs...)
	if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
		f.assign(s.Lhs, f.values(s.Rhs...))
		return
	}
	f.hoist(s.Rhs...)
	to, op := f.destination(s.Lhs[0], nil), s.Tok-token.ADD_ASSIGN+token.ADD
	if to.add != nil && (op == token.ADD || op == token.SUB) {
		to.add(op, f.operand(s.Rhs[0]))
		return
	}
	to.set(f.arithmetic(to.get(), op, s.Rhs[0], s.TokPos))
}

// assign stores values all at once. A left side may be nil.
func (f *function) assign(left []ast.Expr, values []operand) {
	var keep func(ast.Expr) operand
	if len(left) > 1 {
		keep = f.keeper(left)
	}
	destinations := make([]destination, len(left))
	for i, e := range left {
		if e != nil {
			destinations[i] = f.destination(e, keep)
		}
	}
	values = slices.Clone(values)
	for i := 1; i < len(left); i++ { // the first is read before anything is stored
		values[i] = f.snapshot(values[i])
	}
	for i, to := range destinations {
		if to.set != nil {
			to.set(values[i])
		}
	}
}

func (f *function) increment(s *ast.IncDecStmt) {
	f.hoist(s.X)
	to, op := f.destination(s.X, nil), token.ADD
	if s.Tok == token.DEC {
		op = token.SUB
	}
	one := f.one(f.typeOf(s.X))
	if to.add != nil {
		to.add(op, one)
		return
	}
	to.set(f.apply(to.get(), op, one))
}

func (f *function) one(t types.Type) operand {
	one, _ := realConstant(constant.MakeInt64(1), f.erased(t))
	return f.known(one, t)
}

func (f *function) declaration(d *ast.GenDecl) {
	if d.Tok != token.VAR {
		return
	}
	for _, spec := range d.Specs {
		spec := spec.(*ast.ValueSpec)
		values, names := f.values(spec.Values...), make([]ast.Expr, len(spec.Names))
		for i, name := range spec.Names {
			if names[i] = name; len(spec.Values) == 0 {
				values = append(values, f.zero(f.typeOf(spec.Type)))
			}
		}
		f.assign(names, values)
	}
}

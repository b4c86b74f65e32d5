package lower

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A destination is the left side of an assignment.
type destination struct {
	get func() operand
	set func(operand)
}

// destination evaluates a left side that has been hoisted. If pinned, other assignments do not change where it is.
func (f *function) destination(e ast.Expr, pinned bool) destination {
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
			m, key := f.mapAndKey(e)
			if pinned {
				m, key = f.copyOf(m), f.copyOf(key)
			}
			return destination{func() operand { return f.mapGet(m, key)[0] }, func(v operand) {
				f.at(e.Lbrack)
				f.mapSet(m, key, v)
			}}
		}
	}
	store := func(place, v operand) { f.storeLast(place, f.assignable(v, place.typ)) }
	if pinned {
		place := f.pin(e)
		return destination{set: func(v operand) { store(place(), v) }}
	}
	place := f.operand(e)
	return destination{func() operand { return place }, func(v operand) { store(place, v) }}
}

// pin copies the pointers, slices and indexes that locate a variable. The checks on them come later, in its turn.
func (f *function) pin(e ast.Expr) func() operand {
	fixed := func(v operand) func() operand { return func() operand { return v } }
	base := func(x ast.Expr) func() operand {
		switch f.typeOf(x).Underlying().(type) {
		case *types.Struct, *types.Array:
			return f.pin(x)
		}
		return fixed(f.copyOf(f.operand(x)))
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.StarExpr:
		p := base(e.X)
		return func() operand { f.at(e.Star); return f.dereference(p()) }
	case *ast.IndexExpr:
		if !f.isMapElement(e) {
			x, i := base(e.X), f.copyOf(f.operand(e.Index))
			return func() operand { v := x(); f.at(e.Lbrack); return f.index(v, i) }
		}
	case *ast.SelectorExpr:
		if selection := f.source.Info.Selections[e]; selection != nil && len(selection.Index()) == 1 {
			x := base(e.X)
			return func() operand { v := x(); f.at(e.Sel.Pos()); return f.field(v, selection.Index()[0]) }
		}
	}
	place := f.operand(e)
	if _, isName := ast.Unparen(e).(*ast.Ident); !isName {
		place = pointee(f.copyOf(f.addressOf(place)).code, place.typ)
	}
	return fixed(place)
}

// storeLast is store for a value that is not used again. If the last line computed it by arithmetic, that line is
// made to write to the destination instead.
func (f *function) storeLast(to, v operand) {
	if last := len(f.lines) - 1; last >= 0 && v.fresh {
		if code, ok := strings.CutPrefix(f.lines[last], v.code+" = "); ok {
			f.lines[last] = to.code + " = " + code
			return
		}
	}
	f.store(to, v)
}

func (f *function) assignment(s *ast.AssignStmt) {
	f.hoist(s.Lhs...)
	if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
		f.assign(s.Lhs, f.values(s.Rhs...))
		return
	}
	f.hoist(s.Rhs...)
	to := f.destination(s.Lhs[0], false)
	to.set(f.arithmetic(to.get(), s.Tok-token.ADD_ASSIGN+token.ADD, s.Rhs[0], s.TokPos))
}

// assign stores values all at once. A left side may be nil.
func (f *function) assign(left []ast.Expr, values []operand) {
	several := len(left) > 1
	destinations := make([]destination, len(left))
	for i, e := range left {
		if e != nil {
			destinations[i] = f.destination(e, several)
		}
	}
	if several {
		values = slices.Clone(values)
		for i := range left {
			values[i] = f.copyOf(values[i])
		}
	}
	for i, to := range destinations {
		if to.set != nil {
			to.set(values[i])
		}
	}
}

func (f *function) increment(s *ast.IncDecStmt) {
	f.hoist(s.X)
	to, op := f.destination(s.X, false), token.ADD
	if s.Tok == token.DEC {
		op = token.SUB
	}
	v := to.get()
	to.set(f.apply(v, op, f.one(v.typ)))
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

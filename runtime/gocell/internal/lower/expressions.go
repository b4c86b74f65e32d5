package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
	"github.com/quench-mrf/quench/runtime/gocell/internal/source"
)

func (f *function) evaluate(e ast.Expr) []operand {
	if v, ok := f.constantOf(e); ok {
		return []operand{f.known(v, f.typeOf(e))}
	}
	count := 1
	if tuple, ok := f.source.Info.TypeOf(e).(*types.Tuple); ok {
		count = tuple.Len()
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return f.all(e.X)
	case *ast.CallExpr:
		if f.source.Info.Types[e.Fun].IsType() {
			return []operand{f.conversion(e)}
		}
		c := f.prepare(e)
		return c.run(f, c.operands)
	case *ast.TypeAssertExpr:
		v := f.value(e.X)
		f.at(e.Lparen)
		return f.assert(v, f.typeOf(e.Type), count == 2)
	case *ast.UnaryExpr:
		if e.Op == token.ARROW {
			channel := f.value(e.X)
			f.at(e.OpPos)
			return f.receive(channel)[:count]
		}
	case *ast.IndexExpr:
		if f.isMapElement(e) {
			return f.mapGet(f.mapAndKey(e))[:count]
		}
	}
	return []operand{f.single(e)}
}

func (f *function) single(e ast.Expr) operand {
	if id := f.functionName(e); id != nil {
		return f.functionValue(id, f.typeOf(e))
	}
	switch e := e.(type) {
	case *ast.Ident:
		if v, ok := f.source.Info.Uses[e].(*types.Var); ok {
			f.at(e.Pos())
			return f.named(v)
		}
		return operand{typ: types.Typ[types.UntypedNil]}
	case *ast.FuncLit:
		f.at(e.Pos())
		return f.lift(f.typeOf(e), nil, func(g *function) {
			g.functionBody(f.source.Info.TypeOf(e).(*types.Signature), e.Body, (*function).statements)
		})
	case *ast.CompositeLit:
		return f.literal(e, f.typeOf(e))
	case *ast.SelectorExpr:
		return f.selector(e)
	case *ast.IndexExpr:
		base, index := f.operand(e.X), f.operand(e.Index)
		f.at(e.Lbrack)
		return f.index(base, index)
	case *ast.SliceExpr:
		return f.slice(e)
	case *ast.StarExpr:
		p := f.operand(e.X)
		f.at(e.Star)
		return f.dereference(p)
	case *ast.UnaryExpr:
		return f.unary(e)
	case *ast.BinaryExpr:
		return f.binary(e)
	}
	panic(fmt.Sprintf("unexpected %T", e))
}

func (f *function) selector(e *ast.SelectorExpr) operand {
	selection := f.source.Info.Selections[e]
	if selection == nil {
		return f.single(e.Sel)
	}
	if selection.Kind() == types.MethodExpr {
		return f.lift(f.typeOf(e), nil, func(g *function) {
			g.at(e.Sel.Pos())
			g.forward(g.method(g.params[0], selection.Obj()), g.params[1:])
		})
	}
	v := f.operand(e.X)
	f.at(e.Sel.Pos())
	if selection.Kind() == types.MethodVal {
		return f.delay(f.method(v, selection.Obj()), f.typeOf(e))
	}
	for _, i := range selection.Index() {
		v = f.field(v, i)
	}
	return v
}

// field selects the i-th field of a struct, or of the struct that v points to.
func (f *function) field(v operand, i int) operand {
	if isPointer(v.typ) {
		v = f.dereference(v)
	}
	field, real := v.typ.Underlying().(*types.Struct).Field(i), f.types.Real(v.typ)
	if i >= real.NumField() || real.Field(i).Name != field.Name() { // a compiled struct may differ between systems
		found, ok := real.FieldByName(field.Name())
		if !ok || len(found.Index) != 1 {
			refuse("the field %s is not available in cells", field.Name())
		}
		i = found.Index[0]
	}
	return operand{expr: ir.FieldOf(v.expr, i), typ: field.Type(), within: v.within}
}

// sequence dereferences a pointer to an array.
func (f *function) sequence(v operand) operand {
	if isPointer(v.typ) {
		return f.dereference(v)
	}
	return v
}

func (f *function) index(base, index operand) operand {
	base, index = f.sequence(base), f.convert(index, intType)
	if is(base.typ, types.IsString) {
		return f.compute(types.Typ[types.Byte], f.checked(ir.Byte, types.Typ[types.Byte], base, index))
	}
	return f.elementAt(f.here(), base, index)
}

// element indexes an array or a slice that is known to be long enough.
func (f *function) element(base, index operand) operand {
	return f.elementAt(source.Place{}, base, index)
}

func (f *function) elementAt(place source.Place, base, index operand) operand {
	elem := base.typ.Underlying().(interface{ Elem() types.Type }).Elem()
	pointer := types.NewPointer(elem)
	e := f.operation(ir.Element, pointer, base, index)
	e.Place = place
	v := pointee(f.compute(pointer, e), elem)
	if _, isArray := base.typ.Underlying().(*types.Array); isArray {
		v.within = base.within
	}
	return v
}

func (f *function) slice(e *ast.SliceExpr) operand {
	f.hoist(e.X, e.Low, e.High, e.Max)
	base := f.operand(e.X)
	f.at(e.Lbrack)
	base = f.sequence(base)
	if array, ok := base.typ.Underlying().(*types.Array); ok {
		whole := types.NewSlice(array.Elem())
		base = f.compute(whole, f.operation(ir.Whole, whole, f.addressOf(base)))
	}
	args := []operand{base}
	if e.Low == nil {
		args = append(args, f.integer(0))
	}
	for _, bound := range []ast.Expr{e.Low, e.High, e.Max} {
		if bound != nil {
			args = append(args, f.convert(f.operand(bound), intType))
		}
	}
	f.at(e.Lbrack)
	return f.relabel(f.compute(base.typ, f.checked(ir.Slice, base.typ, args...)), f.typeOf(e))
}

func (f *function) isMapElement(e *ast.IndexExpr) bool {
	if f.functionName(e) != nil {
		return false
	}
	_, ok := f.typeOf(e.X).Underlying().(*types.Map)
	return ok
}

func (f *function) mapAndKey(e *ast.IndexExpr) (m, key operand) {
	m, key = f.operand(e.X), f.operand(e.Index)
	f.at(e.Lbrack)
	return m, f.assignable(key, m.typ.Underlying().(*types.Map).Key())
}

func (f *function) mapGet(m, key operand) []operand {
	return f.primitive(f.runtime.MapGet(f.types.Real(m.typ)), []operand{m, key}, m.typ.Underlying().(*types.Map).Elem(), boolType)
}

func (f *function) mapSet(m, key, v operand) {
	f.primitive(f.runtime.MapSet(f.types.Real(m.typ)), []operand{m, key, f.assignable(v, m.typ.Underlying().(*types.Map).Elem())})
}

func (f *function) receive(channel operand) []operand {
	return f.primitive(f.runtime.Receive(f.types.Real(channel.typ)), []operand{channel}, channel.typ.Underlying().(*types.Chan).Elem(), boolType)
}

func (f *function) assert(v operand, t types.Type, commaOK bool) []operand {
	results := f.primitive(f.runtime.Assert(f.types.Real(v.typ), f.types.Real(t), commaOK), []operand{v}, t, boolType)
	if commaOK {
		return results
	}
	return results[:1]
}

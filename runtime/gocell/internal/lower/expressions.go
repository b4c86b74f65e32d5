package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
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
		return operand{code: "nil", typ: types.Typ[types.UntypedNil]}
	case *ast.FuncLit:
		f.at(e.Pos())
		return f.lift(f.typeOf(e), nil, func(g *function) {
			g.functionBody(f.source.Info.TypeOf(e).(*types.Signature), e.Body, func(*function) {})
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
	if _, ok := v.typ.Underlying().(*types.Pointer); ok {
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
	if f.isLarge(v.typ) {
		return f.part(v, f.integer(int(real.Field(i).Offset)), 1, field.Type())
	}
	return operand{code: fmt.Sprintf("%s.F%d", v.primary(), i), typ: field.Type()}
}

// isLarge reports whether values of a type are better not mentioned: each expression costs yaegi a slot of its type
// in every call.
func (f *function) isLarge(t types.Type) bool { return f.erased(t).Size() > 512 }

// part returns what is count strides into a struct, an array or the elements of a slice.
func (f *function) part(whole, count operand, stride uintptr, t types.Type) operand {
	if _, isSlice := whole.typ.Underlying().(*types.Slice); !isSlice {
		whole = f.addressOf(whole)
	}
	p := f.hostErased(func(in []reflect.Value) []reflect.Value {
		return []reflect.Value{reflect.ValueOf(unsafe.Add(in[0].UnsafePointer(), uintptr(in[1].Int())*stride))}
	}, []operand{whole, count}, types.NewPointer(t))[0]
	return pointee(p.code, t)
}

// sequence dereferences a pointer to an array, and makes a slice or a string cheap to read.
func (f *function) sequence(v operand) operand {
	switch v.typ.Underlying().(type) {
	case *types.Pointer:
		return f.dereference(v)
	case *types.Array:
		return v
	}
	return f.simple(f.inVariable(v))
}

// measure applies len or cap to an array, a slice or a string.
func (f *function) measure(builtin string, v operand) operand {
	if array, ok := v.typ.Underlying().(*types.Array); ok {
		return f.integer(int(array.Len()))
	}
	return f.compute(intType, builtin+"("+v.code+")")
}

func (f *function) index(base, index operand) operand {
	base, index = f.sequence(base), f.simple(f.convert(index, intType))
	length := f.measure("len", base)
	switch {
	case !index.constant.IsValid():
		f.failIf(fmt.Sprintf("%s < 0 || %[1]s >= %s", index.code, length.code), host.BadIndex, index, length)
	case !length.constant.IsValid() || index.constant.Int() >= length.constant.Int():
		index = f.inVariable(index)
		f.failIf(index.code+" >= "+length.code, host.BadIndex, index, length)
	}
	return f.element(base, index)
}

// element indexes an array, a slice or a string without a check.
func (f *function) element(base, index operand) operand {
	var elem types.Type = types.Typ[types.Byte]
	if t, ok := base.typ.Underlying().(interface{ Elem() types.Type }); ok {
		elem = t.Elem()
	}
	if f.isLarge(base.typ) || f.isLarge(elem) {
		return f.part(base, index, f.erased(elem).Size(), elem)
	}
	return operand{code: base.primary() + "[" + index.code + "]", typ: elem}
}

func (f *function) slice(e *ast.SliceExpr) operand {
	f.hoist(e.X, e.Low, e.High, e.Max)
	base := f.operand(e.X)
	f.at(e.Lbrack)
	base = f.sequence(base)
	if array, ok := base.typ.Underlying().(*types.Array); ok {
		base = f.hostErased(func(in []reflect.Value) []reflect.Value {
			return []reflect.Value{in[0].Elem().Slice(0, in[0].Elem().Len())}
		}, []operand{f.addressOf(base)}, types.NewSlice(array.Elem()))[0]
	}
	bounds := []operand{f.integer(0), f.measure("len", base)}
	limit := bounds[1]
	if e.Slice3 {
		bounds = append(bounds, operand{})
	}
	if !is(base.typ, types.IsString) {
		limit = f.measure("cap", base)
	}
	for i, bound := range []ast.Expr{e.Low, e.High, e.Max} {
		if bound != nil {
			bounds[i] = f.simple(f.convert(f.operand(bound), intType))
		}
	}
	bad, indexes, previous := "", "", "0"
	for i := range bounds {
		bounds[i] = f.inVariable(bounds[i])
		bad, indexes, previous = bad+previous+" > "+bounds[i].code+" || ", indexes+":"+bounds[i].code, bounds[i].code
	}
	f.at(e.Lbrack)
	f.failIf(bad+previous+" > "+limit.code, host.BadSlice, append([]operand{limit}, bounds...)...)
	return f.relabel(f.compute(base.typ, base.code+"["+indexes[1:]+"]"), f.typeOf(e))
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
	return f.host(f.runtime.MapGet, []operand{m, key}, m.typ.Underlying().(*types.Map).Elem(), boolType)
}

func (f *function) mapSet(m, key, v operand) {
	f.host(f.runtime.MapSet, []operand{m, key, f.assignable(v, m.typ.Underlying().(*types.Map).Elem())})
}

func (f *function) receive(channel operand) []operand {
	return f.host(f.runtime.Receive, []operand{channel}, channel.typ.Underlying().(*types.Chan).Elem(), boolType)
}

func (f *function) assert(v operand, t types.Type, commaOK bool) []operand {
	results := []types.Type{t}
	if commaOK {
		results = append(results, boolType)
	}
	return f.host(f.runtime.Assert(f.types.Real(t), commaOK), []operand{v}, results...)
}

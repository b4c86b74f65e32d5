package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/runtime/gocell/internal/catalog/offer"
	"github.com/quench-mrf/quench/runtime/gocell/internal/check"
	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtypes"
)

// A call has its operands evaluated, but has not been made. For go, defer and method values, another function makes it.
type call struct {
	operands []operand
	run      func(f *function, operands []operand) []operand
}

func (f *function) prepare(e *ast.CallExpr) call {
	fun := ast.Unparen(e.Fun)
	if f.source.Info.Types[fun].IsBuiltin() {
		return f.builtin(fun.(*ast.Ident).Name, e)
	}
	f.hoist(fun)
	f.hoist(e.Args...)
	if c, ok := f.arrayAccess(e); ok {
		return c
	}
	signature := f.typeOf(fun).Underlying().(*types.Signature)
	c, pos := f.callee(fun, signature)
	args, params := f.values(e.Args...), rtypes.TypesOf(signature.Params())
	f.at(pos)
	if last := len(params) - 1; signature.Variadic() && !e.Ellipsis.IsValid() {
		args = append(args[:last:last], f.pack(params[last], args[last:]))
	}
	for i, arg := range args {
		c.operands = append(c.operands, f.assignable(arg, params[i]))
	}
	return c
}

// callee returns a call that still lacks its arguments, and where it is.
func (f *function) callee(fun ast.Expr, signature *types.Signature) (call, token.Pos) {
	if id := f.functionName(fun); id != nil {
		f.at(id.Pos())
		return f.static(f.source.Info.Uses[id].(*types.Func), f.typeArguments(id), flatten(signature)), id.Pos()
	}
	if e, ok := fun.(*ast.SelectorExpr); ok {
		if selection := f.source.Info.Selections[e]; selection != nil && selection.Kind() == types.MethodVal {
			receiver := f.operand(e.X)
			f.at(e.Sel.Pos())
			return f.method(receiver, selection.Obj()), e.Sel.Pos()
		}
	}
	return call{[]operand{f.operand(fun)}, func(f *function, operands []operand) []operand {
		f.calls = true
		return f.invoke(operands[0].expr, ir.Ordinary, operands[1:], rtypes.TypesOf(signature.Results()))
	}}, fun.Pos()
}

// functionName returns the identifier in an expression that names a declared function, perhaps with a package or with
// type arguments. For any other expression it returns nil.
func (f *function) functionName(e ast.Expr) *ast.Ident {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if _, ok := f.source.Info.Uses[e].(*types.Func); ok {
			return e
		}
	case *ast.SelectorExpr:
		if f.source.Info.Selections[e] == nil {
			return f.functionName(e.Sel)
		}
	case *ast.IndexExpr:
		return f.functionName(e.X)
	case *ast.IndexListExpr:
		return f.functionName(e.X)
	}
	return nil
}

func (f *function) typeArguments(id *ast.Ident) []types.Type {
	var arguments []types.Type
	for t := range f.source.Info.Instances[id].TypeArgs.Types() {
		arguments = append(arguments, f.substitute(t))
	}
	return arguments
}

func (f *function) functionValue(id *ast.Ident, t types.Type) operand {
	fn := f.source.Info.Uses[id].(*types.Func)
	if instance, ok := f.source.Info.Instances[id]; ok {
		t = f.substitute(instance.Type)
	}
	f.at(id.Pos())
	signature := flatten(t.Underlying().(*types.Signature))
	if slot := f.lowered(fn, f.typeArguments(id), signature); slot != nil {
		return f.functionIn(slot, t)
	}
	return f.delay(f.static(fn, nil, signature), t)
}

// lowered returns the slot of a function that has source, or nil for one that was compiled into quench.
func (f *function) lowered(fn *types.Func, typeArguments []types.Type, signature *types.Signature) *rtabi.Closure {
	switch {
	case check.IsGeneric(fn):
		return f.instantiate(fn, typeArguments, signature)
	case fn.Pkg().Path() == rtabi.Package:
		return f.slot(fn)
	case f.plan.Generic(fn) != nil:
		return f.instantiate(fn, nil, signature)
	}
	return nil
}

// static returns the call of a function or a concrete method, whose signature has been flattened.
func (f *function) static(fn *types.Func, typeArguments []types.Type, signature *types.Signature) call {
	results, path := rtypes.TypesOf(signature.Results()), fn.Pkg().Path()
	var target *ir.Expr
	callee := ir.Ordinary
	if slot := f.lowered(fn, typeArguments, signature); slot != nil {
		target = f.functionIn(slot, signature).expr
		if path != rtabi.Package {
			callee = ir.Unplaced
		}
	} else {
		target, callee = constantExpr(f.compiled(fn, signature)), ir.Compiled
		if strings.HasPrefix(path, offer.Quench) {
			callee = ir.Patient
		}
	}
	return call{run: func(f *function, args []operand) []operand {
		if path == "math" && isRealFunction(target.Type) { // quick, and cannot fail
			e := f.operation(ir.Apply, results[0], args...)
			e.Value = target.Value
			return []operand{f.compute(results[0], e)}
		}
		f.calls = true
		return f.invoke(target, callee, args, results)
	}}
}

func isRealFunction(t reflect.Type) bool {
	return t == reflect.TypeFor[func(float64) float64]() || t == reflect.TypeFor[func(float64, float64) float64]()
}

// compiled returns a compiled function or method, or what overrides it, with its erased type.
func (f *function) compiled(fn *types.Func, signature *types.Signature) reflect.Value {
	key := fn.Pkg().Path() + "." + fn.Name()
	if receiver := fn.Signature().Recv(); receiver != nil {
		key = fn.Pkg().Path() + "." + baseOf(receiver.Type()).Obj().Name() + "." + fn.Name()
	}
	return f.symbol(fn, key, signature)
}

// symbol returns a compiled function, or the address of a compiled variable, as a value of the erasure of t.
func (f *function) symbol(object types.Object, key string, t types.Type) reflect.Value {
	value := reflect.ValueOf(f.overrides[key])
	if fn, ok := object.(*types.Func); ok && fn.Signature().Recv() != nil && !value.IsValid() {
		method, _ := f.types.Real(fn.Signature().Recv().Type()).MethodByName(fn.Name())
		value = method.Func
	} else if !value.IsValid() {
		symbol, _ := f.catalog.Symbol(object)
		value = reflect.ValueOf(symbol)
	}
	if !value.IsValid() {
		refuse("%s is not available in cells", key)
	}
	if f.table.Erase(value.Type()) != f.erased(t) {
		refuse("%s has the type %s in this build, but is declared as %s", key, value.Type(), rtypes.Format(t))
	}
	return rtabi.Cast(value, f.erased(t))
}

func baseOf(receiver types.Type) *types.Named {
	if pointer, ok := types.Unalias(receiver).(*types.Pointer); ok {
		receiver = pointer.Elem()
	}
	return types.Unalias(receiver).(*types.Named)
}

// method returns the call of a method on a value. It is looked up again, as the value's type may have been a parameter.
func (f *function) method(v operand, selected types.Object) call {
	object, path, _ := types.LookupFieldOrMethod(v.typ, true, selected.Pkg(), selected.Name())
	fn := object.(*types.Func)
	for _, i := range path[:len(path)-1] {
		v = f.field(v, i)
	}
	if types.IsInterface(v.typ) {
		return f.dynamic(v, fn)
	}
	if wantsPointer := rtypes.HasPointerReceiver(fn); wantsPointer && !isPointer(v.typ) {
		v = f.addressOf(v)
	} else if isPointer(v.typ) && !wantsPointer {
		v = f.dereference(v)
	}
	params := append([]types.Type{v.typ}, rtypes.TypesOf(fn.Signature().Params())...)
	c := f.static(fn, slices.Collect(baseOf(v.typ).TypeArgs().Types()), signatureOf(params, rtypes.TypesOf(fn.Signature().Results())))
	c.operands = []operand{v}
	return c
}

// dynamic returns the call of a method of an interface value.
func (f *function) dynamic(v operand, fn *types.Func) call {
	results := rtypes.TypesOf(fn.Signature().Results())
	signature := signatureOf(append([]types.Type{opaqueType}, rtypes.TypesOf(fn.Signature().Params())...), results)
	method, _ := f.types.Real(v.typ).MethodByName(fn.Name())
	lookup := f.checked(ir.Method, signature, v)
	lookup.Index = method.Index
	receiver := operand{expr: ir.FieldOf(v.expr, 1), typ: opaqueType}
	return call{[]operand{f.compute(signature, lookup), receiver}, func(f *function, operands []operand) []operand {
		f.calls = true
		return f.invoke(operands[0].expr, ir.Unplaced, operands[1:], results)
	}}
}

// delay returns a function of type t that makes a call, with its own parameters after the call's operands.
func (f *function) delay(c call, t types.Type) operand {
	return f.lift(t, c.operands, func(g *function) { g.forward(call{run: c.run}, g.params) })
}

// forward makes a call with further arguments, and passes on as many of its results as the function has.
func (f *function) forward(c call, args []operand) {
	for i, v := range c.run(f, append(c.operands, args...))[:len(f.results)] {
		f.store(f.results[i], f.relabel(v, f.results[i].typ))
	}
}

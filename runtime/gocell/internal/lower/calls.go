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
	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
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
		fn := f.simple(operands[0])
		f.failIf(fn.code+" == nil", host.Fail(host.NilDereference))
		f.calls = true
		return f.invoke(fn.code, operands[1:], rtypes.TypesOf(signature.Results()))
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
	return f.delay(f.static(fn, f.typeArguments(id), signature), t) // so a stored value reaches the latest definition
}

// interpreted returns the variable that holds a function, unless the function is compiled.
func (f *function) interpreted(fn *types.Func, typeArguments []types.Type, signature *types.Signature) reflect.Value {
	switch {
	case check.IsGeneric(fn):
		return f.instantiate(fn, typeArguments, signature)
	case fn.Pkg().Path() == rtabi.Package:
		return f.slot(fn)
	}
	return reflect.Value{}
}

// static returns the call of a function or a concrete method, whose signature has been flattened.
func (f *function) static(fn *types.Func, typeArguments []types.Type, signature *types.Signature) call {
	results, path := rtypes.TypesOf(signature.Results()), fn.Pkg().Path()
	target := f.interpreted(fn, typeArguments, signature)
	if !target.IsValid() {
		target = f.compiled(fn, signature)
	}
	return call{run: func(f *function, args []operand) []operand {
		if path == "math" && fn.Signature().Recv() == nil { // quick, and cannot fail
			return f.invoke(f.module.export(target), args, results)
		}
		f.calls = true
		switch {
		case path == rtabi.Package:
			return f.invoke(f.hostVariable(target.Addr(), signature).primary(), args, results)
		case check.IsGeneric(fn): // the library's source has no places, so a panic in it gets the caller's
			return f.hostErased(func(in []reflect.Value) []reflect.Value { return target.Call(in) }, args, results...)
		}
		return f.hostErased(f.runtime.Compiled(target.Call, strings.HasPrefix(path, offer.Quench)), args, results...)
	}}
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
		f.failIf(v.primary()+".F0 == nil", host.Fail(host.NilDereference))
		op := host.Invoke(f.types.Real(v.typ), fn.Name())
		return call{[]operand{v}, func(f *function, args []operand) []operand {
			f.calls = true
			return f.hostErased(op, args, rtypes.TypesOf(fn.Signature().Results())...)
		}}
	}
	_, isPointer := v.typ.Underlying().(*types.Pointer)
	if wantsPointer := rtypes.HasPointerReceiver(fn); wantsPointer && !isPointer {
		v = f.addressOf(v)
	} else if isPointer && !wantsPointer {
		v = f.dereference(v)
	}
	params := append([]types.Type{v.typ}, rtypes.TypesOf(fn.Signature().Params())...)
	c := f.static(fn, slices.Collect(baseOf(v.typ).TypeArgs().Types()), signatureOf(params, rtypes.TypesOf(fn.Signature().Results())))
	c.operands = []operand{v}
	return c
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

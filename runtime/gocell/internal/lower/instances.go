package lower

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"

	"github.com/quench-mrf/quench/runtime/gocell/internal/check"
	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtypes"
	"github.com/quench-mrf/quench/runtime/gocell/internal/source"
)

// An instance is a checked function, with types for its type parameters if it has any.
type instance struct {
	source      *check.Function
	arguments   []types.Type
	substituted map[types.Type]types.Type
	depth       int // of the instances that led to it
	escapes     map[types.Object]bool
}

func newInstance(source *check.Function, arguments []types.Type, depth int) *instance {
	return &instance{source, arguments, map[types.Type]types.Type{}, depth, escaping(source)}
}

// substitute puts the instance's types into a type from its source.
func (in *instance) substitute(t types.Type) types.Type {
	if len(in.arguments) == 0 {
		return t
	}
	if in.substituted[t] == nil {
		in.substituted[t] = rtypes.Rewrite(t, in.substituteLeaf)
	}
	return in.substituted[t]
}

func (in *instance) substituteLeaf(t types.Type) types.Type {
	if param, ok := t.(*types.TypeParam); ok {
		return in.arguments[param.Index()]
	}
	name := t.(*types.Named).Obj()
	if !rtypes.IsLocal(name) {
		return t
	}
	if t.(*types.Named).TypeParams().Len() > 0 {
		refuse("cells cannot declare the generic type %s inside a generic function; move it out", name.Name())
	}
	if in.substituted[t] == nil { // a type declared in a generic function is a new one in each instance
		local := types.NewNamed(types.NewTypeName(name.Pos(), name.Pkg(), name.Name(), nil), nil, nil)
		rtypes.Anchor(local.Obj(), rtypes.AnchorOf(name)+rtypes.Layout(signatureOf(in.arguments, nil)))
		in.substituted[t] = local
		local.SetUnderlying(rtypes.Rewrite(t.Underlying(), in.substituteLeaf))
	}
	return in.substituted[t]
}

func (in *instance) typeOf(e ast.Expr) types.Type {
	return in.substitute(types.Default(in.source.Info.TypeOf(e)))
}

// instantiate returns the slot that will run an instance of a generic function or method.
func (f *function) instantiate(fn *types.Func, arguments []types.Type, signature *types.Signature) *rtabi.Closure {
	source := f.plan.Generic(fn)
	switch {
	case source == nil:
		refuse("%s is not available in cells", fn.Origin().FullName())
	case f.depth > 20 && len(rtypes.Key(signatureOf(arguments, nil))) > 2000 || f.depth > 100:
		refuse("instantiation cycle: %s is used with ever larger types", fn.Name())
	}
	key := fn.Origin().FullName() + rtypes.Key(signatureOf(append(slices.Clone(arguments), signature), nil))
	if f.instances[key] == nil {
		slot := new(rtabi.Closure)
		f.instances[key] = slot
		f.queue = append(f.queue, func() { f.declared(source, arguments, slot, f.depth+1) })
	}
	return f.instances[key]
}

// declared lowers a declared function or method.
func (x *compilation) declared(source *check.Function, arguments []types.Type, slot *rtabi.Closure, depth int) {
	if source.Fault != "" {
		x.broken(source, slot)
		return
	}
	in := newInstance(source, arguments, depth)
	signature := in.substitute(flatten(source.Signature())).(*types.Signature)
	f := x.newFunction(in, rtypes.TypesOf(signature.Params()), rtypes.TypesOf(signature.Results()))
	f.at(source.Decl.Name.Pos())
	if source.Superseded != nil {
		f.refuseOnce(source.Superseded, cannotFollow(source.Object.Name()))
	}
	f.functionBody(source.Signature(), source.Decl.Body, (*function).statements)
	f.at(source.Decl.Name.Pos())
	f.finish(slot)
}

// broken makes a function that no longer compiles say so. It never returns, so it serves for any signature.
func (x *compilation) broken(fn *check.Function, slot *rtabi.Closure) {
	refusal := reflect.ValueOf(host.Refusal(source.Place{}, fn.Fault))
	x.installs = append(x.installs, func() { slot.Define(nil, refusal) })
}

// main lowers the cell's statements, and then the calls of its init and main functions.
func (x *compilation) main() *rtabi.Closure {
	source, slot := x.plan.Main, new(rtabi.Closure)
	f := x.newFunction(newInstance(source, nil, 0), nil, nil)
	f.interpreted = true
	f.functionBody(source.Signature(), source.Decl.Body, func(f *function, list []ast.Stmt) {
		f.cellStatements(list)
		for _, fn := range x.plan.Startup {
			startup := new(rtabi.Closure)
			x.declared(fn, nil, startup, 0)
			f.invoke(f.functionIn(startup, signatureOf(nil, nil)).expr, ir.Ordinary, nil, nil)
		}
	})
	f.entered = false
	f.finish(slot)
	return slot
}

// tableEntry points an entry of a type's method table at the method, or at code that finds its receiver and calls it.
func (x *compilation) tableEntry(method rtypes.Method) {
	fn, signature := method.Func, method.Func.Signature()
	var slot *rtabi.Closure
	if fn.Pkg() != nil && fn.Pkg().Path() == rtabi.Package && !check.IsGeneric(fn) && types.Identical(signature.Recv().Type(), method.Receiver) {
		slot = x.slot(fn)
	} else {
		params := append([]types.Type{method.Receiver}, rtypes.TypesOf(signature.Params())...)
		f := x.newFunction(&instance{source: &check.Function{}}, params, rtypes.TypesOf(signature.Results()))
		f.forward(f.method(f.params[0], fn), f.params[1:])
		slot = new(rtabi.Closure)
		f.finish(slot)
	}
	x.installs = append(x.installs, func() { method.Entry.Lead(slot) })
}

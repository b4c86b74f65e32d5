package lower

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"

	"github.com/quench-mrf/quench/runtime/gocell/internal/check"
	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtypes"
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

// instantiate returns the variable that will hold an instance of a generic function or method.
func (f *function) instantiate(fn *types.Func, arguments []types.Type, signature *types.Signature) reflect.Value {
	source := f.plan.Generic(fn)
	switch {
	case source == nil:
		refuse("%s is not available in cells", fn.Origin().FullName())
	case f.depth > 20 && len(rtypes.Key(signatureOf(arguments, nil))) > 2000 || f.depth > 100:
		refuse("instantiation cycle: %s is used with ever larger types", fn.Name())
	}
	key := fn.Origin().FullName() + rtypes.Key(signatureOf(append(slices.Clone(arguments), signature), nil))
	if !f.instances[key].IsValid() {
		slot := reflect.New(f.erased(signature)).Elem()
		f.instances[key] = slot
		f.queue = append(f.queue, func() { f.declared(source, arguments, slot, f.depth+1) })
	}
	return f.instances[key]
}

// declared lowers a declared function or method.
func (x *compilation) declared(source *check.Function, arguments []types.Type, slot reflect.Value, depth int) {
	if source.Fault != "" {
		x.functionModule.ready = append(x.functionModule.ready, assignment{slot, reflect.MakeFunc(slot.Type(), host.Refuse(source.Fault))})
		return
	}
	in := newInstance(source, arguments, depth)
	signature := in.substitute(flatten(source.Signature())).(*types.Signature)
	f := x.newFunction(x.functionModule, in, rtypes.TypesOf(signature.Params()), rtypes.TypesOf(signature.Results()))
	f.at(source.Decl.Name.Pos())
	if source.Superseded != nil {
		f.failIf(f.hostVariable(reflect.ValueOf(source.Superseded), boolType).code, host.Refuse(source.Object.Name()+
			" has been redefined in a way that this stored value of it cannot follow; run the cell that stores it again"))
	}
	f.functionBody(source.Signature(), source.Decl.Body, func(*function) {})
	f.at(source.Decl.Name.Pos())
	f.finish(slot)
}

// main lowers the cell's statements, and then the calls of its init and main functions.
func (x *compilation) main(slot reflect.Value) {
	source := x.plan.Main
	f := x.newFunction(x.statementModule, newInstance(source, nil, 0), nil, nil)
	f.functionBody(source.Signature(), source.Decl.Body, func(f *function) {
		for _, fn := range x.plan.Startup {
			startup := reflect.New(reflect.TypeFor[func()]())
			x.declared(fn, nil, startup.Elem(), 0)
			f.invoke(f.hostVariable(startup, signatureOf(nil, nil)).primary(), nil, nil)
		}
	})
	f.entered = false
	f.finish(slot)
}

// tableEntry writes the code that compiled callers reach through a type's method table.
func (x *compilation) tableEntry(method rtypes.Method) {
	signature := method.Func.Signature()
	params := append([]types.Type{method.Receiver}, rtypes.TypesOf(signature.Params())...)
	f := x.newFunction(x.functionModule, &instance{source: &check.Function{}}, params, rtypes.TypesOf(signature.Results()))
	f.forward(f.method(f.params[0], method.Func), f.params[1:])
	f.finish(method.Entry.Target(x.erased(f.signature())))
}

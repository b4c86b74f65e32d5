package lower

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/quench-mrf/quench/runtime/gocell/internal/check"
	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtypes"
)

// escaping returns the variables that may outlive an execution of their declaration, as a closure uses them or their
// address is taken. It errs on the side of more.
func escaping(fn *check.Function) map[types.Object]bool {
	escapes := map[types.Object]bool{}
	var walk func(body ast.Node)
	walk = func(body ast.Node) {
		ast.Inspect(body, func(n ast.Node) bool {
			if literal, ok := n.(*ast.FuncLit); ok {
				walk(literal.Body)
				return false
			}
			if id, ok := n.(*ast.Ident); ok && fn.Info.Uses[id] != nil && fn.Info.Uses[id].Pos() < body.Pos() {
				escapes[fn.Info.Uses[id]] = true
			} else if id := root(fn.Info, addressed(fn.Info, n)); id != nil {
				escapes[fn.Info.Uses[id]] = true
			}
			return true
		})
	}
	walk(fn.Decl.Body)
	return escapes
}

// addressed returns the expression whose address a node may take, or nil.
func addressed(info *types.Info, n ast.Node) ast.Expr {
	switch n := n.(type) {
	case *ast.UnaryExpr:
		if n.Op == token.AND {
			return n.X
		}
	case *ast.SliceExpr:
		if !isReference(info.TypeOf(n.X)) {
			return n.X
		}
	case *ast.SelectorExpr:
		if selection := info.Selections[n]; selection != nil && selection.Kind() == types.MethodVal {
			if rtypes.HasPointerReceiver(selection.Obj().(*types.Func)) && !isPointer(selection.Recv()) {
				return n.X
			}
		}
	}
	return nil
}

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

// isReference reports whether what is selected from a value of some type lies outside that value.
func isReference(t types.Type) bool {
	_, isSlice := t.Underlying().(*types.Slice)
	return isSlice || isPointer(t) || is(t, types.IsString)
}

// root returns the variable that an expression is a part of, or nil.
func root(info *types.Info, e ast.Expr) *ast.Ident {
	var whole ast.Expr
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e
	case *ast.SelectorExpr:
		whole = e.X
	case *ast.IndexExpr:
		whole = e.X
	default:
		return nil
	}
	if t := info.TypeOf(whole); t == nil || isReference(t) {
		return nil
	}
	return root(info, whole)
}

// define executes the declaration of a variable with its first value. Each call has its own frame, so only a variable
// whose declaration runs again within a call may need to be allocated.
func (f *function) define(object types.Object, value operand) {
	v, t := object.(*types.Var), f.substitute(object.Type())
	if v.Name() == "_" {
		return
	}
	value = f.assignable(value, t)
	if global := f.source.Globals[v]; global != nil {
		f.store(f.hostVariable(f.address(global), t), value)
		if !global.Bound {
			f.hostFunction(global.Bind, nil)
		}
		if f.definesByLiteral(v) {
			f.updateHandle(v, global)
		}
		return
	}
	if f.escapes[v] && (f.loops > 0 || f.hasGoto) {
		box := f.local(types.NewPointer(t))
		f.store(box, f.allocate(t))
		f.variables[v] = pointee(box, t)
	} else {
		f.variables[v] = f.local(t)
	}
	f.store(f.variables[v], value)
}

// renew gives the next iteration of a loop its own copy of a variable.
func (f *function) renew(object types.Object) {
	if v, ok := f.variables[object]; ok && v.expr.Op == ir.Deref {
		box := f.allocate(v.typ)
		f.store(pointee(box, v.typ), v)
		f.store(f.addressOf(v), box)
	}
}

// variable returns a local variable, capturing it from the enclosing functions if it is theirs.
func (f *function) variable(key any) operand {
	if v, ok := f.variables[key]; ok {
		return v
	}
	outer := f.parent.variable(key)
	pointer := f.local(types.NewPointer(outer.typ))
	f.captured, f.code.Bound = append(f.captured, outer), append(f.code.Bound, pointer.expr.Variable)
	f.variables[key] = pointee(pointer, outer.typ)
	return f.variables[key]
}

// named returns the variable that an identifier refers to.
func (f *function) named(v *types.Var) operand {
	if global := f.source.Globals[v]; global != nil {
		if !global.Bound && f.source != f.plan.Main {
			refusal := host.Refusal(f.here(), v.Name()+" is used before its definition has run")
			f.emit(&ir.Require{Flag: ir.Flag{Value: &global.Bound, Fail: refusal}})
		}
		return f.hostVariable(f.address(global), v.Type())
	}
	if !rtypes.IsLocal(v) && v.Pkg().Path() != rtabi.Package {
		return f.hostVariable(f.symbol(v, v.Pkg().Path()+"."+v.Name(), types.NewPointer(v.Type())), v.Type())
	}
	return f.variable(v)
}

package lower

import (
	"go/ast"
	"go/types"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/check"
	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtypes"
)

// A handle makes `cost := func(...) {...}` at the top of a cell behave like a declared function when it is edited. Once
// its cell has ended, the variable holds the handle, which forwards to the literal. So the copies that later cells store
// follow the next such definition. Copies made by the cell itself need not, as running it makes them again.
type handle struct {
	closure rtabi.Closure
	layout  string
}

// definesByLiteral reports whether a top-level statement defines a variable as a function literal.
func (f *function) definesByLiteral(v *types.Var) bool {
	defines := func(name ast.Expr, value ast.Expr) bool {
		id, isName := name.(*ast.Ident)
		_, isLiteral := ast.Unparen(value).(*ast.FuncLit)
		return isName && isLiteral && f.source.Info.Defs[id] == v
	}
	if _, isFunction := v.Type().Underlying().(*types.Signature); !isFunction {
		return false
	}
	for n := range ast.Preorder(f.source.Decl.Body) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			for i, value := range n.Rhs {
				if defines(n.Lhs[i], value) {
					return true
				}
			}
		case *ast.ValueSpec:
			for i, value := range n.Values {
				if defines(n.Names[i], value) {
					return true
				}
			}
		}
	}
	return false
}

// readsPredecessor reports whether the cell uses what a variable's name meant before, as one that wraps it does.
func (f *function) readsPredecessor(v *types.Var) bool {
	for n := range ast.Preorder(f.source.Decl.Body) {
		if id, ok := n.(*ast.Ident); ok && id.Name == v.Name() {
			if used, ok := f.source.Info.Uses[id].(*types.Var); ok && used != v && f.source.Globals[used] != nil {
				return true
			}
		}
	}
	return false
}

// updateHandle follows the definition of a variable by a function literal.
func (f *function) updateHandle(v *types.Var, global *check.Variable) {
	name, handles, variable := v.Name(), f.handles, f.address(global).Elem()
	old, current := handles[name], &handle{layout: rtypes.Layout(v.Type())}
	switch {
	case old == nil || f.readsPredecessor(v):
		old = nil
	case old.layout == current.layout:
		old, current = nil, old
	}
	refusal := reflect.ValueOf(host.Refusal(f.here(), cannotFollow(name)))
	var literal atomic.Pointer[rtabi.Closure] // once the definition has run
	f.hostFunction(func() {
		literal.Store((*rtabi.Closure)(rtabi.FuncValue(variable)))
		current.closure.Define(nil, variable)
		if old != nil {
			old.closure.Define(nil, refusal)
		}
	}, nil)
	f.settlements = append(f.settlements, func() {
		if literal.Load() == nil {
			return
		}
		handles[name] = current
		if rtabi.FuncValue(variable) == unsafe.Pointer(literal.Load()) { // and not something assigned since
			variable.Set(current.closure.As(variable.Type()))
		}
	})
}

func cannotFollow(name string) string {
	return name + " has been redefined in a way that a stored copy of it cannot follow; run the cell that stores it again"
}

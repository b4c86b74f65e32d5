package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"

	"github.com/quench-mrf/quench/runtime/gocell/internal/fast"
	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtypes"
)

// lift writes a function that may use the variables of f, and returns it as a value of the given type. The bound
// operands are copied now, and the function finds the copies before its parameters.
func (f *function) lift(t types.Type, bound []operand, write func(g *function)) operand {
	signature, place := t.Underlying().(*types.Signature), f.place
	g := f.newFunction(f.instance, append(typesOf(bound), rtypes.TypesOf(signature.Params())...), rtypes.TypesOf(signature.Results()))
	g.parent, g.frame = f, f.frame
	write(g)
	f.place = place
	g.code.Bound, g.code.Params = append(g.code.Bound, g.code.Params[:len(bound)]...), g.code.Params[len(bound):]
	var values []operand
	for _, v := range g.captured {
		values = append(values, f.addressOf(v))
	}
	values = append(values, bound...)
	if len(values) > 0 && !g.interpreted {
		return f.closeOver(fast.New(g.complete(), f.runtime, f.Engine == MachineCode), values, t)
	}
	slot := new(rtabi.Closure)
	g.finish(slot)
	if len(values) == 0 {
		return f.functionIn(slot, t)
	}
	whole := signatureOf(append(typesOf(values), rtypes.TypesOf(signature.Params())...), rtypes.TypesOf(signature.Results()))
	return f.hostErased(host.Bind(slot.As(f.erased(whole)), f.erased(t)), values, t)[0]
}

// closeOver makes a func value of type t that holds the values of a function's bound variables.
func (f *function) closeOver(fn *fast.Function, values []operand, t types.Type) operand {
	pointer := ir.Use(&ir.Variable{Storage: &ir.Storage{Type: reflect.PointerTo(fn.Environment())}})
	f.emit(&ir.Assign{To: pointer, From: &ir.Expr{Op: ir.New, Type: pointer.Type}})
	for i, v := range values {
		f.emit(&ir.Assign{To: ir.FieldOf(ir.Pointee(pointer), 1+i), From: v.expr})
	}
	return f.primitive(fn.Close, []operand{{expr: pointer}}, t)[0]
}

// functionIn returns a slot as a value of type t.
func (f *function) functionIn(slot *rtabi.Closure, t types.Type) operand {
	return f.hostValue(reflect.ValueOf(slot), t)
}

// liftLeaving is lift for a loop, or a loop's body, from which a statement may jump to a label of f. The jump sets a
// variable and returns. The function that the caller gives runs the lifted one, and then the jump is repeated.
func (f *function) liftLeaving(t types.Type, write func(g *function), run func(lifted operand)) {
	exit, key := f.local(intType), new(byte)
	f.variables[key] = exit
	f.store(exit, f.integer(0))
	var exits []*target
	lifted := f.lift(t, nil, func(g *function) {
		g.exit = key
		write(g)
		exits = g.exits
	})
	f.calls = true
	run(lifted)
	for i, to := range exits {
		other := new(ir.Label)
		f.goToIf(f.compare(exit, token.EQL, f.integer(i+1)), false, other)
		f.jump(to)
		f.emit(other)
	}
}

// cellStatements lowers the statements of a cell. Each that has a loop becomes a function, which is compiled to closures.
func (f *function) cellStatements(list []ast.Stmt) {
	if f.Engine == Yaegi {
		f.statements(list)
		return
	}
	if f.hasGoto { // it may make a loop of any of them
		f.compiledStatements(list)
		return
	}
	for i, s := range list {
		if hasLoop(s) {
			f.compiledStatements(list[i : i+1])
		} else {
			f.statements(list[i : i+1])
		}
	}
}

func (f *function) compiledStatements(list []ast.Stmt) {
	defer f.release(len(f.busy))
	f.liftLeaving(signatureOf(nil, nil), func(g *function) { g.statements(list) }, func(lifted operand) {
		f.invoke(lifted.expr, ir.Ordinary, nil, nil)
	})
}

// hasLoop looks for a loop outside function literals, which are compiled anyway.
func hasLoop(s ast.Stmt) (found bool) {
	ast.Inspect(s, func(n ast.Node) bool {
		switch n.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			found = true
		case ast.Expr:
			return false
		}
		return !found
	})
	return found
}

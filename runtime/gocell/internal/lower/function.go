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
	"github.com/quench-mrf/quench/runtime/gocell/internal/source"
)

// A function is one function of package ir, as it is being written.
type function struct {
	*compilation
	*instance
	*frame
	code        *ir.Function
	interpreted bool      // it is for yaegi
	parent      *function // whose variables it may capture

	params, results []operand
	captured        []operand // the parent's variables
	variables       map[any]operand

	busy    []*ir.Storage // of temporaries
	idle    map[reflect.Type][]*ir.Storage
	hoisted map[ast.Expr][]operand

	loops     int       // around the present statement
	calls     bool      // it calls something that could lead back to it
	entered   bool      // it is a function of the user's, which begins with a call to the host
	exits     []*target // outside it, if it is a loop or a loop's body that was lifted
	returning *ir.Label // its last statement
	exit      any       // the key of the variable that says which of those it took
}

func (x *compilation) newFunction(from *instance, params, results []types.Type) *function {
	f := &function{compilation: x, instance: from, code: &ir.Function{}, returning: new(ir.Label), interpreted: x.Engine == Yaegi,
		variables: map[any]operand{},
		idle:      map[reflect.Type][]*ir.Storage{}, hoisted: map[ast.Expr][]operand{}}
	for _, t := range params {
		v := f.local(t)
		f.params, f.code.Params = append(f.params, v), append(f.code.Params, v.expr.Variable)
	}
	for _, t := range results {
		v := f.local(t)
		f.results, f.code.Results = append(f.results, v), append(f.code.Results, v.expr.Variable)
	}
	return f
}

// at notes the place of what is emitted next.
func (f *function) at(pos token.Pos) {
	if f.source.Cell != nil {
		f.place = f.source.Cell.At(pos)
	}
}

// here returns the place for a panic, which in the library's source is nowhere.
func (f *function) here() source.Place {
	if f.source.Cell == nil {
		return source.Place{}
	}
	return f.place
}

func (f *function) emit(s ir.Statement) { f.code.Body = append(f.code.Body, s) }

func (f *function) goTo(label *ir.Label) { f.emit(&ir.Jump{To: label}) }

func (f *function) goToIf(condition *ir.Expr, wanted bool, label *ir.Label) {
	f.emit(&ir.Jump{To: label, If: condition, Wanted: wanted})
}

// poll lets an interrupt in.
func (f *function) poll() { f.emit(&ir.Poll{Place: f.here()}) }

// local declares a variable of the function.
func (f *function) local(t types.Type) operand {
	storage := &ir.Storage{Type: f.erased(t)}
	return operand{expr: ir.Use(&ir.Variable{Storage: storage}), typ: t, within: storage}
}

// temp returns a variable that holds anything until it is set, and is reused after the present statement.
func (f *function) temp(t types.Type) operand {
	storage := &ir.Storage{Type: f.erased(t)}
	if idle := f.idle[storage.Type]; len(idle) > 0 {
		storage, f.idle[storage.Type] = idle[len(idle)-1], idle[:len(idle)-1]
	}
	f.busy = append(f.busy, storage)
	return operand{expr: ir.Use(&ir.Variable{Storage: storage, Temporary: true}), typ: t, within: storage}
}

func (f *function) temps(list []types.Type) []operand {
	temps := make([]operand, len(list))
	for i, t := range list {
		temps[i] = f.temp(t)
	}
	return temps
}

// release frees the temporaries taken since busy had some length.
func (f *function) release(length int) {
	for _, storage := range f.busy[length:] {
		f.idle[storage.Type] = append(f.idle[storage.Type], storage)
	}
	f.busy = f.busy[:length]
}

// invoke emits the call of a func value.
func (f *function) invoke(fn *ir.Expr, callee ir.Callee, args []operand, resultTypes []types.Type) []operand {
	results := f.temps(resultTypes)
	f.emit(&ir.Call{Func: fn, Args: exprs(args), Results: exprs(results), Callee: callee, Place: f.here()})
	return results
}

// hostFunction emits the call of a Go function whose parameters and results have the layouts of the given ones.
func (f *function) hostFunction(fn any, args []operand, results ...types.Type) []operand {
	erased := rtabi.Cast(reflect.ValueOf(fn), f.erased(signatureOf(typesOf(args), results)))
	return f.invoke(constantExpr(erased), ir.Ordinary, args, results)
}

// host emits a call of an operation that has no results, and gets values of their real types.
func (f *function) host(op host.Op, args []operand) {
	real := f.types.RealAll(typesOf(args))
	f.hostErased(func(in []reflect.Value) []reflect.Value {
		for i, t := range real {
			in[i] = rtabi.Cast(in[i], t)
		}
		return op(in)
	}, args)
}

// hostErased is like host, but the operation gets erased values, and may have results.
func (f *function) hostErased(op host.Op, args []operand, results ...types.Type) []operand {
	signature := f.erased(signatureOf(typesOf(args), results))
	fn := reflect.MakeFunc(signature, func(in []reflect.Value) []reflect.Value {
		values := op(in)[:signature.NumOut()]
		for i := range values {
			values[i] = rtabi.Cast(values[i], signature.Out(i))
		}
		return values
	})
	return f.invoke(constantExpr(fn), ir.Ordinary, args, results)
}

func (f *function) primitive(run host.Primitive, args []operand, resultTypes ...types.Type) []operand {
	results := f.temps(resultTypes)
	f.emit(&ir.Primitive{Run: run, Args: exprs(args), Results: exprs(results), Place: f.here()})
	return results
}

func (f *function) complete() *ir.Function {
	f.emit(f.returning)
	f.code.Enters, f.code.Place = f.entered && f.calls, f.here()
	return f.code
}

// finish has the function compiled. Once the program is installed, the slot runs it.
func (f *function) finish(slot *rtabi.Closure) {
	if f.interpreted {
		f.script.Add(f.complete(), slot)
		return
	}
	compiled := fast.New(f.complete(), f.runtime, f.Engine == MachineCode)
	f.installs = append(f.installs, func() { compiled.Define(slot) })
}

package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"strings"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtypes"
)

// A function is one of yaegi's functions, as it is being written.
type function struct {
	*compilation
	*instance
	*frame
	module *module
	parent *function // whose variables it may capture

	params, results []operand
	captured        []operand // the parent's variables
	captures        []operand // the parameters that point to them
	variables       map[any]operand
	locals          []string
	lines           []string
	jumpedTo        map[string]bool

	busy    []temporary
	idle    map[reflect.Type][]string
	hoisted map[ast.Expr][]operand

	loops   int       // around the present statement
	calls   bool      // it calls something that could lead back to it
	entered bool      // it is a function of the user's, which begins with a call to the host
	exits   []*target // outside it, if it is the body of a range over a function
	exit    any       // the key of the variable that says which of those it took
}

type temporary struct {
	name string
	typ  reflect.Type
}

func (x *compilation) newFunction(m *module, from *instance, params, results []types.Type) *function {
	f := &function{compilation: x, instance: from, module: m, variables: map[any]operand{}, jumpedTo: map[string]bool{},
		idle: map[reflect.Type][]string{}, hoisted: map[ast.Expr][]operand{}}
	for _, t := range params {
		f.params = append(f.params, operand{code: m.newName("p"), typ: t})
	}
	for _, t := range results {
		f.results = append(f.results, operand{code: m.newName("r"), typ: t})
	}
	return f
}

// at notes the place of what is emitted next.
func (f *function) at(pos token.Pos) {
	if f.source.Cell != nil {
		f.place = f.source.Cell.At(pos)
	}
}

func (f *function) emit(format string, args ...any) {
	f.lines = append(f.lines, fmt.Sprintf(format, args...))
}

func (f *function) newLabel() string { return f.module.newName("L") }

func (f *function) mark(label string) { f.lines = append(f.lines, label+":") }

func (f *function) goTo(label string) {
	f.jumpedTo[label] = true
	f.emit("goto %s", label)
}

func (f *function) goToIf(condition, label string) {
	f.jumpedTo[label] = true
	f.emit("if %s { goto %s }", condition, label)
}

// local declares a variable of the function, which starts at zero in each call.
func (f *function) local(t types.Type) operand {
	name := f.module.newName("v")
	f.locals = append(f.locals, fmt.Sprintf("var %s %s", name, f.module.typeName(f.erased(t))))
	return operand{code: name, typ: t}
}

// temp returns a variable that holds anything until it is set, and is reused after the present statement.
func (f *function) temp(t types.Type) operand {
	erased, v := f.erased(t), operand{typ: t}
	if idle := f.idle[erased]; len(idle) > 0 {
		v.code, f.idle[erased] = idle[len(idle)-1], idle[:len(idle)-1]
	} else {
		v = f.local(t)
	}
	f.busy = append(f.busy, temporary{v.code, erased})
	return v
}

// release frees the temporaries taken since busy had some length.
func (f *function) release(length int) {
	for _, t := range f.busy[length:] {
		f.idle[t.typ] = append(f.idle[t.typ], t.name)
	}
	f.busy = f.busy[:length]
}

// invoke emits the call of a function value that is not nil.
func (f *function) invoke(fn string, args []operand, resultTypes []types.Type) []operand {
	results := make([]operand, len(resultTypes))
	for i, t := range resultTypes {
		results[i] = f.temp(t)
	}
	call := fn + "(" + codes(args) + ")"
	switch {
	case len(results) == 0:
		f.emit("%s", call)
	case len(results) == 1 && f.erased(resultTypes[0]).Kind() == reflect.Func:
		f.emit("%s = (%s)", results[0].code, call) // or yaegi would replace the variable rather than set it
	default:
		f.emit("%s = %s", codes(results), call)
	}
	return results
}

// host emits a call of an operation, which gets values of their real types. It may return more results than are wanted.
func (f *function) host(op host.Op, args []operand, results ...types.Type) []operand {
	real := f.types.RealAll(typesOf(args))
	return f.hostErased(func(in []reflect.Value) []reflect.Value {
		for i, t := range real {
			in[i] = rtabi.Cast(in[i], t)
		}
		return op(in)
	}, args, results...)
}

// hostErased is like host, but the operation gets erased values.
func (f *function) hostErased(op host.Op, args []operand, results ...types.Type) []operand {
	return f.invoke(f.exportOp(op, typesOf(args), results), args, results)
}

func (f *function) exportOp(op host.Op, params, results []types.Type) string {
	out := f.table.EraseAll(f.types.RealAll(results))
	if f.source.Cell != nil {
		op = host.At(f.place, op)
	}
	return f.module.export(reflect.MakeFunc(reflect.FuncOf(f.table.EraseAll(f.types.RealAll(params)), out, false),
		func(in []reflect.Value) []reflect.Value {
			values := op(in)[:len(out)]
			for i, t := range out {
				values[i] = rtabi.Cast(values[i], t)
			}
			return values
		}))
}

// failIf emits a run-time check.
func (f *function) failIf(condition string, failure host.Op, args ...operand) {
	f.emit("if %s { %s(%s) }", condition, f.exportOp(failure, typesOf(args), nil), codes(args))
}

// poll lets an interrupt in.
func (f *function) poll() {
	runtime := f.runtime
	f.failIf(f.hostVariable(reflect.ValueOf(&runtime.Stopping), boolType).code, func([]reflect.Value) []reflect.Value {
		runtime.Poll()
		return nil
	})
}

// signature returns the type of the function as yaegi has it.
func (f *function) signature() *types.Signature {
	return signatureOf(append(typesOf(f.captures), typesOf(f.params)...), typesOf(f.results))
}

// finish adds the function to its module. Once that is compiled, the function is in slot.
func (f *function) finish(slot reflect.Value) {
	params := append(f.captures[:len(f.captures):len(f.captures)], f.params...)
	body := f.lines
	f.lines = nil
	if f.entered && f.calls {
		f.enter(slot, params)
	}
	name, out := f.module.newName("F"), &f.module.source
	f.module.slots[name] = slot
	fmt.Fprintf(out, "func %s(%s) (%s) {\n", name, f.declarations(params), f.declarations(f.results))
	// A new frame is all zeros already, so the declarations need not run.
	fmt.Fprintf(out, "goto start\n%s\nstart: {}\n", strings.Join(f.locals, "\n"))
	for _, line := range append(f.lines, body...) {
		if label, isLabel := strings.CutSuffix(line, ":"); !isLabel {
			out.WriteString(line + "\n")
		} else if f.jumpedTo[label] {
			out.WriteString(line + " {}\n")
		}
	}
	out.WriteString("return\n}\n")
}

// enter emits the check for an interrupt, and for a stack that is getting deep.
func (f *function) enter(slot reflect.Value, params []operand) {
	runtime := f.runtime
	enter := f.module.share("enter", func() reflect.Value { return reflect.ValueOf(runtime.Enter) })
	hop := f.exportOp(func(in []reflect.Value) []reflect.Value { return runtime.Hop(slot, in) }, typesOf(params), typesOf(f.results))
	assign := ""
	if len(f.results) > 0 {
		assign = codes(f.results) + " = "
	}
	call := fmt.Sprintf("%s(%s)", hop, codes(params))
	if len(f.results) == 1 {
		call = "(" + call + ")"
	}
	f.emit("if %s() { %s%s; return }", enter, assign, call)
}

func (f *function) declarations(list []operand) string {
	parts := make([]string, len(list))
	for i, v := range list {
		parts[i] = v.code + " " + f.module.typeName(f.erased(v.typ))
	}
	return strings.Join(parts, ", ")
}

// lift writes a function that may use the variables of f, and returns it as a value of the given type. The bound
// operands are copied now, and come before the parameters of that type.
func (f *function) lift(t types.Type, bound []operand, write func(g *function)) operand {
	signature, place := t.Underlying().(*types.Signature), f.place
	g := f.newFunction(f.module, f.instance, append(typesOf(bound), rtypes.TypesOf(signature.Params())...), rtypes.TypesOf(signature.Results()))
	g.parent, g.frame = f, f.frame
	write(g)
	f.place = place
	slot := reflect.New(f.erased(g.signature()))
	g.finish(slot.Elem())
	var args []operand
	for _, v := range g.captured {
		args = append(args, f.addressOf(v))
	}
	if args = append(args, bound...); len(args) == 0 {
		return f.hostVariable(slot, t)
	}
	return f.hostErased(host.Bind(slot.Elem(), f.erased(t)), args, t)[0]
}

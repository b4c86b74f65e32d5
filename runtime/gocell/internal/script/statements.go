package script

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
	"github.com/quench-mrf/quench/runtime/gocell/internal/source"
)

// A writer writes one function.
type writer struct {
	*Script
	variables map[*ir.Storage]string
	labels    map[*ir.Label]string // those that something jumps to
	locals    strings.Builder
	body      strings.Builder
}

// Add writes a function, which takes its bound variables before its parameters. Once installed, the slot runs it.
func (s *Script) Add(fn *ir.Function, slot *rtabi.Closure) {
	w := &writer{Script: s, variables: map[*ir.Storage]string{}, labels: map[*ir.Label]string{}}
	params, results := w.declare(slices.Concat(fn.Bound, fn.Params)), w.declare(fn.Results)
	for _, statement := range fn.Body {
		if jump, ok := statement.(*ir.Jump); ok {
			w.labels[jump.To] = s.newName("L")
		}
	}
	if runtime, place := s.runtime, fn.Place; fn.Enters {
		w.emit("%s()", w.function(func() { host.Guard(place, runtime.Enter) }))
	}
	for _, guard := range fn.Guards {
		w.emit("if %s { %s() }", w.flag(guard.Value), w.function(guard.Fail))
	}
	for _, statement := range fn.Body {
		w.statement(statement)
	}
	name := s.newName("F")
	s.slots[name] = slot
	// A new frame is all zeros already, so the declarations need not run.
	fmt.Fprintf(&s.source, "func %s(%s) (%s) {\ngoto start\n%sstart: {}\n%sreturn\n}\n", name, params, results, &w.locals, &w.body)
}

func (w *writer) declare(list []*ir.Variable) string {
	parts := make([]string, len(list))
	for i, v := range list {
		w.variables[v.Storage] = w.newName("p")
		parts[i] = w.variables[v.Storage] + " " + w.typeName(v.Type)
	}
	return strings.Join(parts, ", ")
}

func (w *writer) emit(format string, args ...any) { fmt.Fprintf(&w.body, format+"\n", args...) }

func (w *writer) function(fn any) string { return w.export(reflect.ValueOf(fn)) }

func (w *writer) flag(p *bool) string { return w.global(reflect.TypeFor[bool](), unsafe.Pointer(p)) }

// failIf emits a run-time check.
func (w *writer) failIf(condition string, place source.Place, failure host.RuntimeError) {
	w.emit("if %s { %s() }", condition, w.function(func() { host.Throw(place, failure) }))
}

func (w *writer) statement(s ir.Statement) {
	switch s := s.(type) {
	case *ir.Assign:
		w.assign(s.To, s.From)
	case *ir.Update:
		w.assign(s.To, &ir.Expr{Op: ir.Binary, Type: s.To.Type, Token: s.Token, Args: []*ir.Expr{s.To, s.By}})
	case *ir.Call:
		w.call(s)
	case *ir.Primitive:
		w.primitive(s)
	case *ir.Label:
		if w.labels[s] != "" {
			w.emit("%s: {}", w.labels[s])
		}
	case *ir.Jump:
		w.jump(s)
	case *ir.Poll:
		runtime, place := w.runtime, s.Place
		w.emit("if %s { %s() }", w.flag(&runtime.Stopping), w.function(func() { host.Guard(place, runtime.Poll) }))
	case *ir.Require:
		w.emit("if !%s { %s() }", w.flag(s.Value), w.function(s.Fail))
	}
}

func (w *writer) assign(to, from *ir.Expr) {
	value := w.expression(from)
	if !from.IsOperand() && (to.Op != ir.Local || to.Type != from.Type) {
		value = w.hold(from.Type, value)
	}
	if t := to.Type; t != from.Type {
		value = w.apply(t, func(in []reflect.Value) reflect.Value { return in[0] }, []reflect.Type{from.Type}, value)
	}
	w.emit("%s = %s", w.operand(to), value)
}

func (w *writer) jump(s *ir.Jump) {
	switch {
	case s.If == nil:
		w.emit("goto %s", w.labels[s.To])
	case s.Wanted:
		w.emit("if %s { goto %s }", w.hold(s.If.Type, w.expression(s.If)), w.labels[s.To])
	default:
		w.emit("if !%s { goto %s }", w.hold(s.If.Type, w.expression(s.If)), w.labels[s.To])
	}
}

// invoke emits the call of a function that is not nil, whose results go to some variables.
func (w *writer) invoke(fn string, args, results []string, resultTypes []reflect.Type) {
	call := fn + "(" + strings.Join(args, ", ") + ")"
	switch {
	case len(results) == 0:
		w.emit("%s", call)
	case len(results) == 1 && resultTypes[0].Kind() == reflect.Func:
		w.emit("%s = (%s)", results[0], call) // or yaegi would replace the variable rather than set it
	default:
		w.emit("%s = %s", strings.Join(results, ", "), call)
	}
}

// apply emits the call of a function on reflected values, and returns the variable that holds its result.
func (w *writer) apply(t reflect.Type, fn func([]reflect.Value) reflect.Value, params []reflect.Type, args ...string) string {
	result, resultTypes := w.local(t), []reflect.Type{t}
	made := reflect.MakeFunc(reflect.FuncOf(params, resultTypes, false), func(in []reflect.Value) []reflect.Value {
		return []reflect.Value{rtabi.Cast(fn(in), t)}
	})
	w.invoke(w.export(made), args, []string{result}, resultTypes)
	return result
}

func (w *writer) call(s *ir.Call) {
	args, params, results := w.operands(s.Args), typesOf(s.Args), typesOf(s.Results)
	known := s.Func.Value
	if s.Func.Op != ir.Constant {
		fn := w.variable(s.Func)
		w.failIf(fn+" == nil", s.Place, host.NilDereference)
		if s.Callee == ir.Ordinary {
			w.invoke(fn, args, w.operands(s.Results), results)
			return
		}
		args, params = slices.Insert(args, 0, fn), slices.Insert(params, 0, s.Func.Type)
	}
	runtime, place, callee := w.runtime, s.Place, s.Callee
	guarded := reflect.MakeFunc(reflect.FuncOf(params, results, false), func(in []reflect.Value) (out []reflect.Value) {
		fn := known
		if !fn.IsValid() {
			fn, in = in[0], in[1:]
		}
		call := func() { out = fn.Call(in) }
		if callee == ir.Compiled || callee == ir.Patient {
			host.Guard(place, func() { runtime.Compiled(callee == ir.Patient, call) })
		} else {
			host.Guard(place, call)
		}
		return out
	})
	w.invoke(w.export(guarded), args, w.operands(s.Results), results)
}

func (w *writer) primitive(s *ir.Primitive) {
	params, results := typesOf(s.Args), typesOf(s.Results)
	all, run, place := slices.Concat(params, results), s.Run, s.Place
	fn := reflect.MakeFunc(reflect.FuncOf(params, results, false), func(in []reflect.Value) []reflect.Value {
		var at [4]unsafe.Pointer
		variables := make([]reflect.Value, len(all))
		for i, t := range all {
			at[i] = rtabi.TypeOf(t).New()
			variables[i] = rtabi.At(t, at[i])
			if i < len(in) {
				variables[i].Set(in[i])
			}
		}
		host.Guard(place, func() { run(at[0], at[1], at[2], at[3]) })
		return variables[len(in):]
	})
	w.invoke(w.export(fn), w.operands(s.Args), w.operands(s.Results), results)
}

func typesOf(list []*ir.Expr) []reflect.Type {
	types := make([]reflect.Type, len(list))
	for i, e := range list {
		types[i] = e.Type
	}
	return types
}

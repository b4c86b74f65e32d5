// Package fast runs lowered functions, some tens of times faster than yaegi does.
//
// Each statement becomes a step of a flow graph (steps.go), and each operation a closure of the operation's own Go type,
// so that no value is boxed and nothing is looked up by name. The variables of a call lie in a frame on the goroutine's
// stack (frame.go), and a machine goes from step to step, and from frame to frame (machine.go). On Linux on amd64 the
// common case of each step is also translated to machine code (native*.go).
//
// To yaegi and to compiled code the functions are ordinary func values. A function is compiled when it is first called.
package fast

import (
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

// A Function is the code that its closures share.
type Function struct {
	target rtabi.Target // comes first, so that a closure's target leads to the function
	code   atomic.Pointer[code]

	compileOnce func() *code
	signature   *signature
	environment reflect.Type
	runtime     *host.Runtime
}

// New returns a function, and takes over its source. Unless native is set, it will have closures only.
func New(source *ir.Function, runtime *host.Runtime, native bool) *Function {
	fn := &Function{signature: signatureOf(source.Signature()), environment: environmentOf(source), runtime: runtime}
	fn.compileOnce = sync.OnceValue(func() *code {
		fn.code.Store(compile(source, fn, native))
		return fn.code.Load()
	})
	if convention := fn.signature.convention; convention != nil && convention.CanReceive {
		fn.target = rtabi.Target{Receive: fn.receiveRegisters, Convention: convention}
	}
	return fn
}

func environmentOf(source *ir.Function) reflect.Type {
	return structOf(slices.Insert(ir.TypesOf(source.Bound), 0, reflect.TypeFor[rtabi.Closure]()))
}

func structOf(types []reflect.Type) reflect.Type {
	fields := make([]reflect.StructField, len(types))
	for i, t := range types {
		fields[i] = reflect.StructField{Name: "F" + strconv.Itoa(i), Type: t}
	}
	return reflect.StructOf(fields)
}

// Environment returns the type of a struct that holds a closure, followed by the values of the bound variables.
func (fn *Function) Environment() reflect.Type { return fn.environment }

// Define makes a closure run this function. If that has bound variables, the closure is the start of an environment.
func (fn *Function) Define(closure *rtabi.Closure) {
	var forward reflect.Value
	if fn.target.Receive == nil {
		forward = reflect.MakeFunc(fn.signature.typ, func(in []reflect.Value) []reflect.Value { return fn.receiveValues(closure, in) })
	}
	closure.Define(&fn.target, forward)
}

// Close is the primitive that turns a pointer to an environment into a func value.
func (fn *Function) Close(environment, result, _, _ unsafe.Pointer) {
	closure := *(**rtabi.Closure)(environment)
	fn.Define(closure)
	*(**rtabi.Closure)(result) = closure
}

func (fn *Function) compiled() *code {
	code := fn.code.Load()
	if code == nil {
		code = fn.compileOnce()
	}
	return code
}

func (fn *Function) receiveRegisters(closure *rtabi.Closure, registers *rtabi.Registers) {
	m := machine{runtime: fn.runtime, registers: registers}
	(*machine)(rtabi.Hide(unsafe.Pointer(&m))).start(fn, closure)
	runtime.KeepAlive(&m)
}

func (fn *Function) receiveValues(closure *rtabi.Closure, arguments []reflect.Value) []reflect.Value {
	m := machine{runtime: fn.runtime, values: arguments}
	(*machine)(rtabi.Hide(unsafe.Pointer(&m))).start(fn, closure)
	return m.values
}

// Package fast runs lowered functions as trees of typed closures, some tens of times faster than yaegi runs them.
//
// Each statement becomes a step of a flow graph, and each operation a closure of the operation's own Go type, so that no
// value is boxed and nothing is looked up by name. The variables of a call lie in a frame on the goroutine's stack
// (frame.go), and a call from one such function to another fills the frame directly (calls.go). To yaegi and to compiled
// code the functions are ordinary func values. A function is compiled when it is first called.
package fast

import (
	"reflect"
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
	outside     call // from yaegi or compiled code
}

// New returns a function, and takes over its source.
func New(source *ir.Function, runtime *host.Runtime) *Function {
	fn := &Function{signature: signatureOf(source.Signature()), environment: environmentOf(source)}
	fn.compileOnce = sync.OnceValue(func() *code {
		fn.code.Store(compile(source, fn, runtime))
		return fn.code.Load()
	})
	fn.acceptOutsideCalls()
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
	if code := fn.code.Load(); code != nil {
		return code
	}
	return fn.compileOnce()
}

// An outsider stands in for the frame of a caller that has none.
type outsider struct {
	room      int // as in a frame's header
	registers *rtabi.Registers
	values    []reflect.Value // the arguments, and later the results
}

func (fn *Function) acceptOutsideCalls() {
	s := fn.signature
	if s.convention != nil && s.convention.CanReceive {
		fn.target = rtabi.Target{Receive: fn.receiveRegisters, Convention: s.convention}
		fn.outside.arguments = []transfer{func(to, from frame) { s.convention.TakeArguments(to, (*outsider)(from).registers) }}
		fn.outside.results = []transfer{func(to, from frame) { s.convention.GiveResults((*outsider)(to).registers, from) }}
		return
	}
	fn.outside.arguments = []transfer{func(to, from frame) { storeValues(to, s.params, (*outsider)(from).values) }}
	fn.outside.results = []transfer{func(to, from frame) { (*outsider)(to).values = loadValues(from, s.results) }}
}

func (fn *Function) receiveRegisters(closure *rtabi.Closure, registers *rtabi.Registers) {
	caller := outsider{room: host.StackRoom(), registers: registers}
	fn.outside.enter(rtabi.Hide(unsafe.Pointer(&caller)), unsafe.Pointer(closure), fn.compiled())
}

func (fn *Function) receiveValues(closure *rtabi.Closure, arguments []reflect.Value) []reflect.Value {
	caller := outsider{room: host.StackRoom(), values: arguments}
	fn.outside.enter(rtabi.Hide(unsafe.Pointer(&caller)), unsafe.Pointer(closure), fn.compiled())
	return caller.values
}

package rtabi

import (
	"reflect"
	"unsafe"
)

// A Closure is what a func value points to. Compiled code calls it as it calls any function, and its maker can
// recognise it and take a shorter way. It may be the first field of a struct that holds what it has captured.
type Closure struct {
	code    uintptr
	forward unsafe.Pointer // a func value that is called in place of the target, unless nil
	target  *Target
}

// A Target receives the calls of closures, if all their arguments and results travel in registers.
type Target struct {
	// Receive finds the arguments in the registers, and leaves the results there. It must not keep them.
	Receive    func(*Closure, *Registers)
	Convention *Convention
}

// closureCode is the address of the code of every closure. The assembly files define it.
var closureCode uintptr

// Define points the closure at a target. If forward is valid, compiled code calls that function instead. Func values
// of the closure that exist already follow, also while they are being called, so this is no matter for the race detector.
//
//go:norace
func (c *Closure) Define(target *Target, forward reflect.Value) {
	c.code = closureCode
	if forward.IsValid() {
		c.forward, c.target = FuncValue(forward), target
	} else {
		c.target, c.forward = target, nil
	}
}

// FuncValue returns the pointer that a func value is.
func FuncValue(fn reflect.Value) unsafe.Pointer {
	boxed := fn.Interface()
	return (*words)(unsafe.Pointer(&boxed)).data
}

// As returns the closure as a value of a func type.
func (c *Closure) As(t reflect.Type) reflect.Value { return Cast(reflect.ValueOf(c), t) }

// Resolve returns the func value that a call of one that is not nil ends in, and its target if it has one.
//
//go:norace
func Resolve(fn unsafe.Pointer) (unsafe.Pointer, *Target) {
	for *(*uintptr)(fn) == closureCode {
		c := (*Closure)(fn)
		if target := c.target; target != nil {
			return fn, target
		}
		if forward := c.forward; forward != nil { // unless it is being defined just now
			fn = forward
		}
	}
	return fn, nil
}

// receiver is how the assembly files reach receive with the registers as they are.
var receiver = receive

var _ = receiver // only they use it

// receive takes all the registers that may hold arguments, and returns all that may hold results. The collector cannot
// tell which of them are pointers, so nothing here may be a point at which it stops the goroutine until they are sorted.
//
//go:nosplit
//go:norace
//go:nocheckptr
func receive(a0, a1, a2, a3, a4, a5, a6, a7 uintptr, c *Closure, f0, f1, f2, f3 float64) (
	uintptr, uintptr, uintptr, uintptr, uintptr, uintptr, uintptr, uintptr, uintptr, float64, float64, float64, float64) {
	var r Registers
	w, f, target := &r.words, &r.floats, c.target
	w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7] = a0, a1, a2, a3, a4, a5, a6, a7
	f[0], f[1], f[2], f[3] = f0, f1, f2, f3
	for _, i := range target.Convention.pointerArguments {
		*(*uintptr)(unsafe.Pointer(&r.pointers[i])) = w[i]
	}
	target.Receive(c, (*Registers)(Hide(unsafe.Pointer(&r))))
	return w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], f[0], f[1], f[2], f[3]
}

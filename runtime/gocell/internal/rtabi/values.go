package rtabi

import (
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"
)

// value mirrors reflect.Value.
type value struct {
	typ, data unsafe.Pointer
	flags     uintptr
}

const kindMask = 1<<5 - 1

// Cast returns v as a value of type t, which must have the same memory layout. Nothing is copied.
func Cast(v reflect.Value, t reflect.Type) reflect.Value {
	raw := (*value)(unsafe.Pointer(&v))
	raw.typ, raw.flags = descriptor(t), raw.flags&^kindMask|uintptr(t.Kind())
	return v
}

// itab mirrors abi.ITab.
type itab struct {
	_, _    unsafe.Pointer
	_       uint32
	methods [1]uintptr
}

// Dispatch looks up a method, exported or not, in an interface value that is not nil. The method is returned with
// the type signature, whose first parameter is an unsafe.Pointer that takes the receiver.
func Dispatch(iface reflect.Value, index int, signature reflect.Type) (fn, receiver reflect.Value) {
	w := (*words)((*value)(unsafe.Pointer(&iface)).data)
	// A func value is a pointer to a word that holds the address of its code.
	closure := unsafe.Add(w.typ, unsafe.Offsetof(itab{}.methods)+uintptr(index)*unsafe.Sizeof(uintptr(0)))
	return Cast(reflect.ValueOf(closure), signature), reflect.ValueOf(w.data)
}

// goroutine mirrors the start of the runtime's g, which is fixed because cgo depends on it.
type goroutine struct{ stackLow, stackHigh uintptr }

func currentGoroutine() *goroutine

// Goroutine identifies the calling goroutine among those that are alive.
func Goroutine() uintptr { return uintptr(unsafe.Pointer(currentGoroutine())) }

// StackUsed returns the bytes of stack that the calling goroutine uses.
func StackUsed() uintptr {
	var top byte
	return currentGoroutine().stackHigh - uintptr(unsafe.Pointer(&top))
}

// WaitGroupCount returns the counter of a WaitGroup, so that a wait can be given up.
func WaitGroupCount(wg *sync.WaitGroup) int32 {
	return int32((*atomic.Uint64)(unsafe.Pointer(wg)).Load() >> 32)
}

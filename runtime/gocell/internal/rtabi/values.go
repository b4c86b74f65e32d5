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

const (
	kindMask        = 1<<5 - 1
	valueIsVariable = 1<<7 | 1<<8 // flagIndir and flagAddr
	wordSize        = unsafe.Sizeof(uintptr(0))
)

// Cast returns v as a value of type t, which must have the same memory layout. Nothing is copied.
func Cast(v reflect.Value, t reflect.Type) reflect.Value {
	raw := (*value)(unsafe.Pointer(&v))
	raw.typ, raw.flags = descriptor(t), raw.flags&^kindMask|uintptr(t.Kind())
	return v
}

// At returns the variable of type t at an address.
func At(t reflect.Type, address unsafe.Pointer) (v reflect.Value) {
	*(*value)(unsafe.Pointer(&v)) = value{descriptor(t), address, uintptr((*header)(descriptor(t)).kind) | valueIsVariable}
	return v
}

// Hide returns a pointer that escape analysis cannot follow, so that what it points to stays on the stack. The result
// must never be stored in the heap, since a stack may move.
//
//go:linkname Hide runtime.noescape
//go:noescape
func Hide(p unsafe.Pointer) unsafe.Pointer

// itab mirrors abi.ITab.
type itab struct {
	_       unsafe.Pointer
	dynamic *Type
	_       uint32
	methods [1]uintptr
}

// MethodOf returns a method, exported or not, as a func value whose first parameter is the second word of an interface
// value. The table is the first word, which is not nil.
func MethodOf(table unsafe.Pointer, index int) unsafe.Pointer {
	// A func value is a pointer to a word that holds the address of its code.
	method := unsafe.Add(table, unsafe.Offsetof(itab{}.methods)+uintptr(index)*wordSize)
	if offset := *(*uintptr)(method) - uintptr(firstEntry); offset < entryCount*entrySize {
		return targets[offset/entrySize]
	}
	return method
}

// goroutine mirrors the start of the runtime's g, which is fixed because cgo depends on it.
type goroutine struct{ stackLow, stackHigh, stackGuard uintptr }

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

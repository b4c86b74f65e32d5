// Package rtabi does at run time what reflect cannot, or cannot do quickly. It makes named types, recursive types,
// interfaces and methods, which to compiled code are ordinary Go types, so fmt, sort, errors and encoding/json treat a
// cell's values as they treat any others. It also makes and calls functions by Go's register convention, and moves
// values and map entries by address.
//
// This is the only package that knows how the Go runtime lays out its data (see internal/abi in Go's source). Check
// compares each assumption with the running Go, and no cell runs unless it passes.
package rtabi

import (
	"encoding/binary"
	"go/token"
	"reflect"
	"unsafe"
)

// header mirrors abi.Type. It is followed by a part that depends on the kind, then by an uncommon.
type header struct {
	size, ptrBytes          uintptr
	hash                    uint32
	flags                   uint8
	align, fieldAlign, kind uint8
	equal                   func(x, y unsafe.Pointer) bool
	gcData                  uintptr
	name, pointerToThis     int32
}

const (
	flagUncommon    = 1 << 0
	flagExtraStar   = 1 << 1
	flagNamed       = 1 << 2
	flagPlainMemory = 1 << 3 // values are hashed and compared as bytes
	flagDirect      = 1 << 5
)

type uncommon struct {
	pkgPath           int32
	methods, exported uint16
	methodsOffset, _  uint32
}

type method struct{ name, typ, viaInterface, viaType int32 }

type interfaceMethod struct{ name, typ int32 }

type structField struct {
	name, typ unsafe.Pointer
	offset    uintptr
}

// listType mirrors abi.StructType and abi.InterfaceType.
type listType[T any] struct {
	header
	pkgPath unsafe.Pointer
	list    []T
}

type words struct{ typ, data unsafe.Pointer }

// pin returns the handle by which a type made at run time refers to p, and keeps p alive for good.
//
//go:linkname pin reflect.addReflectOff
func pin(p unsafe.Pointer) int32

func descriptor(t reflect.Type) unsafe.Pointer { return (*words)(unsafe.Pointer(&t)).data }

func typeAt(p unsafe.Pointer) reflect.Type {
	t := reflect.TypeFor[int]()
	(*words)(unsafe.Pointer(&t)).data = p
	return t
}

// encodeName mirrors abi.NewName.
func encodeName(name, tag string, embedded bool) unsafe.Pointer {
	b := append(binary.AppendUvarint([]byte{0}, uint64(len(name))), name...)
	if token.IsExported(name) {
		b[0] |= 1 << 0
	}
	if tag != "" {
		b[0] |= 1 << 1
		b = append(binary.AppendUvarint(b, uint64(len(tag))), tag...)
	}
	if embedded {
		b[0] |= 1 << 3
	}
	return unsafe.Pointer(&b[0])
}

func pinName(name string) int32 { return pin(encodeName(name, "", false)) }

type mapSpecimen map[int]int

func (mapSpecimen) Mark() {}

// kindSize returns the size of a descriptor up to its uncommon.
func kindSize(kind reflect.Kind) uintptr {
	const base, word = unsafe.Sizeof(header{}), unsafe.Sizeof(uintptr(0))
	switch kind {
	case reflect.Pointer, reflect.Slice, reflect.Func:
		return base + word
	case reflect.Chan:
		return base + 2*word
	case reflect.Array:
		return base + 3*word
	case reflect.Struct, reflect.Interface:
		return base + 4*word
	case reflect.Map: // its layout changes between releases, so look where a compiled map has its method
		specimen := descriptor(reflect.TypeFor[mapSpecimen]())
		const mostWords = 32 // far more than any release has had; Check notices if the search fails
		for size := base; size < base+mostWords*word; size += word {
			u := (*uncommon)(unsafe.Add(specimen, size))
			if u.methods == 1 && u.exported == 1 && uintptr(u.methodsOffset) == unsafe.Sizeof(*u) {
				return size
			}
		}
	}
	return base
}

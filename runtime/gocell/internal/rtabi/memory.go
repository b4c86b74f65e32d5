package rtabi

import (
	"reflect"
	"sync"
	"unsafe"
)

// The runtime promises to keep these functions and their signatures (go.dev/issue/67401).

//go:linkname allocate reflect.unsafe_New
func allocate(t *Type) unsafe.Pointer

//go:linkname allocateArray reflect.unsafe_NewArray
func allocateArray(t *Type, length int) unsafe.Pointer

//go:linkname typedMove reflect.typedmemmove
func typedMove(t *Type, to, from unsafe.Pointer)

//go:linkname typedClear reflect.typedmemclr
func typedClear(t *Type, p unsafe.Pointer)

//go:linkname typedCopy reflect.typedslicecopy
func typedCopy(elem *Type, to, from Slice) int

//go:linkname growSlice runtime.growslice
func growSlice(data unsafe.Pointer, newLength, oldCapacity, added int, elem *Type) Slice

// A Type works on the values of a type by their addresses.
type Type header

// A Slice is the header of any slice.
type Slice struct {
	Data     unsafe.Pointer
	Len, Cap int
}

// TypeOf returns the runtime's own record of a type.
func TypeOf(t reflect.Type) *Type { return (*Type)(descriptor(t)) }

// Size returns the bytes that a value takes.
func (t *Type) Size() uintptr { return t.size }

// HasPointers reports whether values may hold pointers.
func (t *Type) HasPointers() bool { return t.ptrBytes > 0 }

// New allocates a zero value.
func (t *Type) New() unsafe.Pointer { return allocate(t) }

// MakeSlice allocates a slice of zero values.
func (t *Type) MakeSlice(length, capacity int) Slice {
	return Slice{allocateArray(t, capacity), length, capacity}
}

// Move is an assignment.
func (t *Type) Move(to, from unsafe.Pointer) {
	if t.size == wordSize && t.ptrBytes == 0 {
		*(*uintptr)(to) = *(*uintptr)(from)
	} else {
		typedMove(t, to, from)
	}
}

// Clear assigns the zero value.
func (t *Type) Clear(p unsafe.Pointer) {
	if t.size == wordSize && t.ptrBytes == 0 {
		*(*uintptr)(p) = 0
	} else {
		typedClear(t, p)
	}
}

// Equal is the operator ==.
func (t *Type) Equal(x, y unsafe.Pointer) bool { return t.equal(x, y) }

// Copy is the built-in copy, for slices of this type.
func (t *Type) Copy(to, from Slice) int { return typedCopy(t, to, from) }

// Grow returns a longer copy of a slice that has no room for more elements. The caller has to set the new ones.
func (t *Type) Grow(s Slice, more int) Slice { return growSlice(s.Data, s.Len+more, s.Cap, more, t) }

// Boxer returns the conversion of a concrete type to an interface that it implements.
func Boxer(concrete, iface reflect.Type) func(to, from unsafe.Pointer) {
	t := TypeOf(concrete)
	firstWord := sync.OnceValue(func() unsafe.Pointer { // not before the type has all its methods
		sample := reflect.New(iface)
		sample.Elem().Set(reflect.Zero(concrete))
		return (*words)(sample.UnsafePointer()).typ
	})
	return func(to, from unsafe.Pointer) {
		if t.flags&flagDirect != 0 {
			*(*words)(to) = words{firstWord(), *(*unsafe.Pointer)(from)}
			return
		}
		data := t.New()
		t.Move(data, from)
		*(*words)(to) = words{firstWord(), data}
	}
}

// Dynamic returns the type of the value in an interface variable, or nil.
func Dynamic(iface unsafe.Pointer, hasMethods bool) *Type {
	first := (*words)(iface).typ
	if hasMethods && first != nil {
		return (*itab)(first).dynamic
	}
	return (*Type)(first)
}

// Unbox copies the value out of an interface variable that holds one of this type.
func (t *Type) Unbox(to, iface unsafe.Pointer) {
	if data := (*words)(iface).data; t.flags&flagDirect != 0 {
		*(*unsafe.Pointer)(to) = data
	} else {
		t.Move(to, data)
	}
}

// Reflect is the inverse of TypeOf.
func (t *Type) Reflect() reflect.Type { return typeAt(unsafe.Pointer(t)) }

// PointerWords says for each word of a small type whether it is a pointer.
func PointerWords(t reflect.Type) []bool {
	isPointer := make([]bool, (t.Size()+wordSize-1)/wordSize)
	markPointers(t, isPointer)
	return isPointer
}

func markPointers(t reflect.Type, isPointer []bool) {
	if TypeOf(t).ptrBytes == 0 {
		return
	}
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			markPointers(field.Type, isPointer[field.Offset/wordSize:])
		}
	case reflect.Array:
		for i := range uintptr(t.Len()) {
			markPointers(t.Elem(), isPointer[i*t.Elem().Size()/wordSize:])
		}
	case reflect.Interface:
		isPointer[0], isPointer[1] = true, true
	default:
		isPointer[0] = true
	}
}

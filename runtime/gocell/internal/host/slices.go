package host

import (
	"reflect"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
	"github.com/quench-mrf/quench/runtime/gocell/internal/source"
)

// Maker is the built-in make. It takes a length and a capacity; for a map or a channel both are its size.
func (r *Runtime) Maker(t reflect.Type) Primitive {
	carefully, elem, kind := r.Make(t), rtabi.TypeOf(t.Elem()), t.Kind()
	small := uint(Large / max(elem.Size(), 1)) // the capacity below which there is nothing to check
	return func(length, capacity, result, _ unsafe.Pointer) {
		n, room := *(*int)(length), *(*int)(capacity)
		switch {
		case kind == reflect.Slice && uint(room) < small && uint(n) <= uint(room):
			*(*rtabi.Slice)(result) = elem.MakeSlice(n, room)
		case kind == reflect.Map && room == 0:
			*(*unsafe.Pointer)(result) = reflect.MakeMap(t).UnsafePointer()
		default:
			made := carefully([]reflect.Value{reflect.ValueOf(n), reflect.ValueOf(room)})[0]
			rtabi.At(t, result).Set(rtabi.Cast(made, t))
		}
	}
}

// Grow returns a longer copy of a slice that has no room for more elements, if there is memory for it.
func (r *Runtime) Grow(place source.Place, elem *rtabi.Type, s rtabi.Slice, more int) rtabi.Slice {
	length := s.Len + more
	if length < 0 {
		Throw(place, RuntimeError("runtime error: growslice: len out of range"))
	}
	if float64(length)*float64(elem.Size()) >= Large/growth {
		Guard(place, func() { r.reserve(growth*float64(length), elem.Size()) })
	}
	return elem.Grow(s, more)
}

// ReserveStrings panics if there is no memory to join two strings.
func (r *Runtime) ReserveStrings(place source.Place, a, b string) {
	Guard(place, func() { r.reserve(float64(len(a)+len(b)), 1) })
}

// elementsOf returns the element type of a slice or a string.
func elementsOf(t reflect.Type) *rtabi.Type {
	if t.Kind() == reflect.String {
		return rtabi.TypeOf(reflect.TypeFor[byte]())
	}
	return rtabi.TypeOf(t.Elem())
}

// contents returns the elements of a slice or a string, which start alike.
func contents(address unsafe.Pointer) rtabi.Slice {
	header := (*struct {
		data   unsafe.Pointer
		length int
	})(address)
	return rtabi.Slice{Data: header.data, Len: header.length, Cap: header.length}
}

// AppendAll takes a slice and a tail of the given type, and appends the tail's elements.
func (r *Runtime) AppendAll(tail reflect.Type) Primitive {
	elem := elementsOf(tail)
	return func(slice, tail, result, _ unsafe.Pointer) {
		s, more := *(*rtabi.Slice)(slice), contents(tail)
		start := uintptr(s.Len) * elem.Size()
		if more.Len > s.Cap-s.Len {
			s = r.Grow(source.Place{}, elem, s, more.Len)
		} else {
			s.Len += more.Len
		}
		if more.Len > 0 {
			elem.Copy(rtabi.Slice{Data: unsafe.Add(s.Data, start), Len: more.Len, Cap: more.Len}, more)
		}
		*(*rtabi.Slice)(result) = s
	}
}

// Copy is the built-in copy, from a slice or a string of the given type.
func Copy(from reflect.Type) Primitive {
	elem := elementsOf(from)
	return func(to, from, count, _ unsafe.Pointer) { *(*int)(count) = elem.Copy(contents(to), contents(from)) }
}

// Clone takes a slice, and gives a copy with no spare capacity.
func Clone(t reflect.Type) Primitive {
	elem := elementsOf(t)
	return func(from, result, _, _ unsafe.Pointer) {
		original := contents(from)
		clone := elem.MakeSlice(original.Len, original.Len)
		elem.Copy(clone, original)
		*(*rtabi.Slice)(result) = clone
	}
}

package fast

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

// A class is the types whose values are held as one Go type. Every class can move its values; see operations.go and
// arithmetic.go for what else some can do.
type class interface {
	assign(c *compiler, to, from *ir.Expr) action
	pass(c *compiler, offset uintptr, from *ir.Expr) transfer
	receive(c *compiler, to *ir.Expr, offset uintptr) transfer
	appendTo(c *compiler, e *ir.Expr) func(frame) rtabi.Slice
}

type (
	twoWords    struct{ A, B uint }
	threeWords  struct{ A, B, C uint }
	twoPointers struct{ A, B unsafe.Pointer }
)

func classOf(t reflect.Type) class {
	switch t.Kind() {
	case reflect.Bool:
		return comparableClass[bool]{}
	case reflect.Int, reflect.Int64:
		return integerClass[int]{}
	case reflect.Int8:
		return integerClass[int8]{}
	case reflect.Int16:
		return integerClass[int16]{}
	case reflect.Int32:
		return integerClass[int32]{}
	case reflect.Uint, reflect.Uint64, reflect.Uintptr:
		return integerClass[uint]{}
	case reflect.Uint8:
		return integerClass[uint8]{}
	case reflect.Uint16:
		return integerClass[uint16]{}
	case reflect.Uint32:
		return integerClass[uint32]{}
	case reflect.Float32:
		return realClass[float32]{}
	case reflect.Float64:
		return realClass[float64]{}
	case reflect.Complex64:
		return complexClass[complex64]{}
	case reflect.Complex128:
		return complexClass[complex128]{}
	case reflect.String:
		return stringClass{}
	case reflect.Slice:
		return plainClass[rtabi.Slice]{}
	case reflect.Struct, reflect.Array:
		return aggregateClass(t)
	}
	return comparableClass[unsafe.Pointer]{}
}

// aggregateClass gives the commonest small structs and arrays a class that moves them in registers.
func aggregateClass(t reflect.Type) class {
	if t.Size()%word != 0 || t.Size() > 3*word {
		return memoryClass{rtabi.TypeOf(t)}
	}
	switch isPointer := rtabi.PointerWords(t); {
	case slices.Equal(isPointer, []bool{false}):
		return plainClass[uint]{}
	case slices.Equal(isPointer, []bool{false, false}):
		return plainClass[twoWords]{}
	case slices.Equal(isPointer, []bool{false, false, false}):
		return plainClass[threeWords]{}
	case slices.Equal(isPointer, []bool{true, true}):
		return plainClass[twoPointers]{}
	}
	return memoryClass{rtabi.TypeOf(t)}
}

type plainClass[T any] struct{}

func (plainClass[T]) assign(c *compiler, to, from *ir.Expr) action {
	x, r := value[T](c, from), c.refer(to)
	switch p, e := r.pointee, r.element; {
	case p != nil:
		return func(f frame) {
			v := x.get(f)
			*(*T)(p.at(p.pointer.get(f))) = v
		}
	case e != nil:
		return func(f frame) {
			v := x.get(f)
			*(*T)(e.at(e.slice.get(f), e.index.get(f))) = v
		}
	}
	l := &r.location
	return func(f frame) {
		v := x.get(f)
		*(*T)(l.in(f)) = v
	}
}

func (plainClass[T]) pass(c *compiler, offset uintptr, from *ir.Expr) transfer {
	x := value[T](c, from)
	return func(to, from frame) { *(*T)(unsafe.Add(to, offset)) = x.get(from) }
}

func (plainClass[T]) receive(c *compiler, to *ir.Expr, offset uintptr) transfer {
	a := new(c.address(to))
	return func(to, from frame) { *(*T)(a.get(to)) = *(*T)(unsafe.Add(from, offset)) }
}

func (plainClass[T]) appendTo(c *compiler, e *ir.Expr) func(frame) rtabi.Slice {
	slice, x, grow := value[rtabi.Slice](c, e.Args[0]), value[T](c, e.Args[1]), c.growth(e)
	return func(f frame) rtabi.Slice {
		s, v := slice.get(f), x.get(f)
		if s.Len == s.Cap {
			s = grow(s)
		} else {
			s.Len++
		}
		*(*T)(unsafe.Add(s.Data, uintptr(s.Len-1)*unsafe.Sizeof(v))) = v
		return s
	}
}

// growth returns what makes a full slice longer by one.
func (c *compiler) growth(e *ir.Expr) func(rtabi.Slice) rtabi.Slice {
	runtime, elem, place := c.runtime, rtabi.TypeOf(e.Type.Elem()), e.Place
	return func(s rtabi.Slice) rtabi.Slice { return runtime.Grow(place, elem, s, 1) }
}

// memoryClass moves values by their addresses. No operation gives such a value, so each has an address.
type memoryClass struct{ t *rtabi.Type }

func (m memoryClass) assign(c *compiler, to, from *ir.Expr) action {
	destination := new(c.address(to))
	if from.Op == ir.Zero {
		return func(f frame) { m.t.Clear(destination.get(f)) }
	}
	source := new(c.address(from))
	return func(f frame) {
		p := source.get(f)
		m.t.Move(destination.get(f), p)
	}
}

func (m memoryClass) pass(c *compiler, offset uintptr, from *ir.Expr) transfer {
	source := new(c.address(from))
	return func(to, from frame) { m.t.Move(unsafe.Add(to, offset), source.get(from)) }
}

func (m memoryClass) receive(c *compiler, to *ir.Expr, offset uintptr) transfer {
	destination := new(c.address(to))
	return func(to, from frame) { m.t.Move(destination.get(to), unsafe.Add(from, offset)) }
}

func (m memoryClass) appendTo(c *compiler, e *ir.Expr) func(frame) rtabi.Slice {
	slice, source, grow := value[rtabi.Slice](c, e.Args[0]), new(c.address(e.Args[1])), c.growth(e)
	return func(f frame) rtabi.Slice {
		s, p := slice.get(f), source.get(f)
		if s.Len == s.Cap {
			s = grow(s)
		} else {
			s.Len++
		}
		m.t.Move(unsafe.Add(s.Data, uintptr(s.Len-1)*m.t.Size()), p)
		return s
	}
}

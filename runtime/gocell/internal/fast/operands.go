package fast

import (
	"go/token"
	"reflect"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
	"github.com/quench-mrf/quench/runtime/gocell/internal/source"
)

// Small functions that return closures are marked go:noinline, because the compiler inlines no calls in the copies of
// closures that inlining makes.

// A location is an offset in the frame, or a fixed address. One formula serves both, so reading it needs no branch.
type location struct {
	ignored uintptr // the bits of the frame's address that do not count: none, or all
	offset  uintptr
	fixed   unsafe.Pointer // keeps what is there alive
}

func fixedAt(p unsafe.Pointer) location { return location{^uintptr(0), uintptr(p), p} }

//go:nocheckptr
func (l *location) in(f frame) unsafe.Pointer {
	return unsafe.Pointer(uintptr(f)&^l.ignored + l.offset)
}

// An operand gives a value: from a location without any call, or else from a closure.
type operand[T any] struct {
	compute func(frame) T
	location
}

func (o *operand[T]) get(f frame) T { return fetch(o.compute, &o.location, f) }

// fetch takes the closure as a parameter, because only then does the compiler count its call cheap enough to inline.
func fetch[T any](compute func(frame) T, l *location, f frame) T {
	if compute != nil {
		return compute(f)
	}
	return *(*T)(l.in(f))
}

// An address gives where a value is.
type address struct {
	compute func(frame) unsafe.Pointer
	location
}

func (a *address) get(f frame) unsafe.Pointer { return find(a.compute, &a.location, f) }

func find(compute func(frame) unsafe.Pointer, l *location, f frame) unsafe.Pointer {
	if compute != nil {
		return compute(f)
	}
	return l.in(f)
}

// A reference is the way to a variable. It is a location, unless one of the other two is set.
type reference struct {
	location
	pointee *pointee
	element *element
}

// A pointee is at an offset from where a pointer points.
type pointee struct {
	pointer operand[unsafe.Pointer]
	offset  uintptr
	place   source.Place
}

// at finishes the way, given the pointer.
func (p *pointee) at(pointer unsafe.Pointer) unsafe.Pointer {
	if pointer == nil {
		panic(&host.Panic{Value: host.NilDereference, Place: p.place})
	}
	return unsafe.Add(pointer, p.offset)
}

// An element is at an offset in an element of a slice.
type element struct {
	slice          operand[rtabi.Slice]
	index          operand[int]
	shift          int // a constant that is added to the index
	stride, offset uintptr
	place          source.Place
}

// at finishes the way, given the slice and the index.
func (e *element) at(s rtabi.Slice, i int) unsafe.Pointer {
	i += e.shift
	if uint(i) >= uint(s.Len) {
		panic(&host.Panic{Value: host.IndexError{Index: i, Length: s.Len}, Place: e.place})
	}
	return unsafe.Add(s.Data, uintptr(i)*e.stride+e.offset)
}

// refer returns the way to an operand. A constant is given a variable of its own.
func (c *compiler) refer(e *ir.Expr) reference {
	switch e.Op {
	case ir.Constant, ir.Zero:
		held := reflect.New(e.Type)
		if e.Op == ir.Constant {
			held.Elem().Set(e.Value)
		}
		return reference{location: fixedAt(held.UnsafePointer())}
	case ir.Global:
		return reference{location: fixedAt(e.Address)}
	case ir.Local:
		if held := c.inHeap[e.Variable.Storage]; held != nil {
			return c.refer(held)
		}
		return reference{location: location{offset: c.offsets[e.Variable.Storage]}}
	case ir.Field:
		return c.refer(e.Args[0]).plus(e.Args[0].Type.Field(e.Index).Offset)
	}
	return c.follow(e.Args[0])
}

// follow returns the way to what a pointer points to.
func (c *compiler) follow(pointer *ir.Expr) reference {
	switch pointer.Op {
	case ir.Address:
		return c.refer(pointer.Args[0])
	case ir.Element:
		return c.element(pointer)
	case ir.NotNil:
		return reference{pointee: &pointee{pointer: *value[unsafe.Pointer](c, pointer.Args[0]), place: pointer.Place}}
	}
	return reference{pointee: &pointee{pointer: *value[unsafe.Pointer](c, pointer)}}
}

func (r reference) plus(offset uintptr) reference {
	switch {
	case r.pointee != nil:
		r.pointee.offset += offset
	case r.element != nil:
		r.element.offset += offset
	default:
		r.offset += offset
	}
	return r
}

func (c *compiler) element(e *ir.Expr) reference {
	base, index := e.Args[0], e.Args[1]
	way := &element{stride: base.Type.Elem().Size(), place: e.Place}
	switch {
	case base.Type.Kind() == reflect.Slice:
		way.slice = *value[rtabi.Slice](c, base)
	case index.Op == ir.Constant && uint64(index.Value.Int()) < uint64(base.Type.Len()):
		return c.refer(base).plus(uintptr(index.Value.Int()) * way.stride)
	default:
		way.slice = sliceOver(c.address(base), base.Type.Len())
	}
	if index.Op == ir.Binary && index.Args[1].Op == ir.Constant && index.Args[1].Value.CanInt() {
		switch constant := int(index.Args[1].Value.Int()); index.Token {
		case token.ADD:
			index, way.shift = index.Args[0], constant
		case token.SUB:
			index, way.shift = index.Args[0], -constant
		}
	}
	way.index = *value[int](c, index)
	return reference{element: way}
}

//go:noinline
func sliceOver(array address, length int) operand[rtabi.Slice] {
	if array.compute == nil && array.fixed != nil {
		return operand[rtabi.Slice]{location: fixedAt(unsafe.Pointer(&rtabi.Slice{Data: array.in(nil), Len: length, Cap: length}))}
	}
	a := &array
	return operand[rtabi.Slice]{compute: func(f frame) rtabi.Slice { return rtabi.Slice{Data: a.get(f), Len: length, Cap: length} }}
}

func (c *compiler) address(e *ir.Expr) address { return c.refer(e).address() }

//go:noinline
func (r reference) address() address {
	switch p, e := r.pointee, r.element; {
	case p != nil:
		return address{compute: func(f frame) unsafe.Pointer { return p.at(p.pointer.get(f)) }}
	case e != nil:
		return address{compute: func(f frame) unsafe.Pointer { return e.at(e.slice.get(f), e.index.get(f)) }}
	}
	return address{location: r.location}
}

// value compiles an expression whose values are held as a T.
func value[T any](c *compiler, e *ir.Expr) *operand[T] {
	if e.IsOperand() {
		return load[T](c.refer(e))
	}
	if e.Op == ir.Convert && classOf(e.Type) == classOf(e.Args[0].Type) {
		return value[T](c, e.Args[0])
	}
	if (e.Op == ir.Len || e.Op == ir.Cap) && e.Args[0].IsOperand() {
		offset := unsafe.Offsetof(rtabi.Slice{}.Len) // where a string has it too
		if e.Op == ir.Cap {
			offset = unsafe.Offsetof(rtabi.Slice{}.Cap)
		}
		return load[T](c.refer(e.Args[0]).plus(offset))
	}
	return &operand[T]{compute: c.operation(e).(func(frame) T)}
}

//go:noinline
func load[T any](r reference) *operand[T] {
	switch p, e := r.pointee, r.element; {
	case p != nil:
		return &operand[T]{compute: func(f frame) T { return *(*T)(p.at(p.pointer.get(f))) }}
	case e != nil:
		return &operand[T]{compute: func(f frame) T { return *(*T)(e.at(e.slice.get(f), e.index.get(f))) }}
	}
	return &operand[T]{location: r.location}
}

// function is like value, but always gives a closure.
func function[T any](c *compiler, e *ir.Expr) func(frame) T {
	x := value[T](c, e)
	if x.compute != nil {
		return x.compute
	}
	return func(f frame) T { return *(*T)(x.in(f)) }
}

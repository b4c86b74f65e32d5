package fast

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

// operation returns a func(frame) T, where T is how the class of the result holds its values.
func (c *compiler) operation(e *ir.Expr) any {
	switch e.Op {
	case ir.Address, ir.NotNil, ir.Element:
		a := new(c.follow(e).address())
		if a.compute != nil {
			return a.compute
		}
		return func(f frame) unsafe.Pointer { return a.in(f) }
	case ir.New:
		t := rtabi.TypeOf(e.Type.Elem())
		return func(frame) unsafe.Pointer { return t.New() }
	case ir.Byte:
		return c.byteOf(e)
	case ir.Whole:
		array, length := value[unsafe.Pointer](c, e.Args[0]), e.Args[0].Type.Elem().Len()
		return func(f frame) rtabi.Slice { return rtabi.Slice{Data: array.get(f), Len: length, Cap: length} }
	case ir.Slice:
		if e.Type.Kind() == reflect.String {
			return c.substring(e)
		}
		return c.subslice(e)
	case ir.Len, ir.Cap:
		return c.measure(e)
	case ir.Append:
		return classOf(e.Type.Elem()).appendTo(c, e)
	case ir.IsNil:
		first := c.firstWord(e.Args[0])
		return func(f frame) bool { return first.get(f) == nil }
	case ir.Method:
		return c.method(e)
	case ir.Apply:
		return c.apply(e)
	case ir.Compare:
		return classOf(e.Args[0].Type).(comparer).compare(c, e)
	case ir.Convert:
		return classOf(e.Args[0].Type).(converter).convert(c, e)
	case ir.Unary, ir.Binary, ir.Min, ir.Max:
		if e.Type.Kind() == reflect.Bool {
			x := value[bool](c, e.Args[0])
			return func(f frame) bool { return !x.get(f) }
		}
		return classOf(e.Type).(calculator).calculate(c, e)
	}
	panic(fmt.Sprint("unexpected operation ", e.Op))
}

func (c *compiler) firstWord(e *ir.Expr) *operand[unsafe.Pointer] {
	if e.IsOperand() || e.Type.Kind() != reflect.Slice {
		return value[unsafe.Pointer](c, e)
	}
	s := value[rtabi.Slice](c, e)
	return &operand[unsafe.Pointer]{compute: func(f frame) unsafe.Pointer { return s.get(f).Data }}
}

func (c *compiler) method(e *ir.Expr) func(frame) unsafe.Pointer {
	first, index, place := c.firstWord(e.Args[0]), e.Index, e.Place
	return func(f frame) unsafe.Pointer {
		table := first.get(f)
		if table == nil {
			host.Throw(place, host.NilDereference)
		}
		return rtabi.MethodOf(table, index)
	}
}

func (c *compiler) apply(e *ir.Expr) func(frame) float64 {
	x := value[float64](c, e.Args[0])
	if fn, ok := e.Value.Interface().(func(float64) float64); ok {
		return func(f frame) float64 { return fn(x.get(f)) }
	}
	y, fn := value[float64](c, e.Args[1]), e.Value.Interface().(func(float64, float64) float64)
	return func(f frame) float64 { return fn(x.get(f), y.get(f)) }
}

// measure is len or cap of a value that has just been computed.
func (c *compiler) measure(e *ir.Expr) func(frame) int {
	if e.Args[0].Type.Kind() == reflect.String {
		text := value[string](c, e.Args[0])
		return func(f frame) int { return len(text.get(f)) }
	}
	s := value[rtabi.Slice](c, e.Args[0])
	if e.Op == ir.Cap {
		return func(f frame) int { return s.get(f).Cap }
	}
	return func(f frame) int { return s.get(f).Len }
}

func (c *compiler) byteOf(e *ir.Expr) func(frame) byte {
	text, index, place := value[string](c, e.Args[0]), value[int](c, e.Args[1]), &e.Place
	return func(f frame) byte {
		s, i := text.get(f), index.get(f)
		if uint(i) >= uint(len(s)) {
			host.Throw(*place, host.IndexError{Index: i, Length: len(s)})
		}
		return s[i]
	}
}

// bounds compiles the bounds of a slice expression. Those that are left out are nil.
func (c *compiler) bounds(e *ir.Expr) (low, high, limit *operand[int]) {
	var all [3]*operand[int]
	for i, bound := range e.Args[1:] {
		all[i] = value[int](c, bound)
	}
	return all[0], all[1], all[2]
}

func (c *compiler) substring(e *ir.Expr) func(frame) string {
	text, place := value[string](c, e.Args[0]), &e.Place
	low, high, _ := c.bounds(e)
	return func(f frame) string {
		s, i := text.get(f), low.get(f)
		j := len(s)
		if high != nil {
			j = high.get(f)
		}
		if uint(j) > uint(len(s)) || uint(i) > uint(j) {
			host.BadSubstring(*place, s, i, j)
		}
		return s[i:j]
	}
}

func (c *compiler) subslice(e *ir.Expr) func(frame) rtabi.Slice {
	slice, stride, place := value[rtabi.Slice](c, e.Args[0]), e.Type.Elem().Size(), &e.Place
	low, high, limit := c.bounds(e)
	return func(f frame) rtabi.Slice {
		s, i := slice.get(f), low.get(f)
		j, k := s.Len, s.Cap
		if high != nil {
			j = high.get(f)
		}
		if limit != nil {
			k = limit.get(f)
		}
		if uint(k) > uint(s.Cap) || uint(j) > uint(k) || uint(i) > uint(j) {
			host.BadSlice(*place, s.Cap, i, j, k, limit != nil)
		}
		if i < k { // an empty slice must not point past the end of its array
			s.Data = unsafe.Add(s.Data, uintptr(i)*stride)
		}
		return rtabi.Slice{Data: s.Data, Len: j - i, Cap: k - i}
	}
}

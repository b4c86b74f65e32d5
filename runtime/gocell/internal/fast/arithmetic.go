package fast

import (
	"cmp"
	"go/token"
	"reflect"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
)

type (
	integer interface {
		int | int8 | int16 | int32 | uint | uint8 | uint16 | uint32
	}
	realNumber    interface{ integer | float32 | float64 }
	complexNumber interface{ complex64 | complex128 }
	number        interface{ realNumber | complexNumber }
)

// These are what some classes can do besides moving values. A result of type any is a func(frame) T.
type (
	comparer interface {
		compare(c *compiler, e *ir.Expr) func(frame) bool
	}
	calculator interface {
		calculate(c *compiler, e *ir.Expr) any
	}
	converter interface {
		convert(c *compiler, e *ir.Expr) any
	}
	updater interface {
		update(c *compiler, s *ir.Update) action
	}
)

type (
	comparableClass[T comparable] struct{ plainClass[T] }
	orderedClass[T cmp.Ordered]   struct{ plainClass[T] }
	stringClass                   struct{ orderedClass[string] }
	realClass[T realNumber]       struct{ orderedClass[T] }
	integerClass[T integer]       struct{ realClass[T] }
	complexClass[T complexNumber] struct{ comparableClass[T] }
)

func both[T any](c *compiler, e *ir.Expr) (x, y *operand[T]) {
	return value[T](c, e.Args[0]), value[T](c, e.Args[1])
}

func (comparableClass[T]) compare(c *compiler, e *ir.Expr) func(frame) bool {
	x, y := both[T](c, e)
	if e.Token == token.EQL {
		return func(f frame) bool { return x.get(f) == y.get(f) }
	}
	return func(f frame) bool { return x.get(f) != y.get(f) }
}

func (orderedClass[T]) compare(c *compiler, e *ir.Expr) func(frame) bool {
	if e.Token == token.EQL || e.Token == token.NEQ {
		return comparableClass[T]{}.compare(c, e)
	}
	x, y := both[T](c, e)
	switch e.Token {
	case token.LSS:
		return func(f frame) bool { return x.get(f) < y.get(f) }
	case token.LEQ:
		return func(f frame) bool { return x.get(f) <= y.get(f) }
	case token.GTR:
		return func(f frame) bool { return x.get(f) > y.get(f) }
	}
	return func(f frame) bool { return x.get(f) >= y.get(f) }
}

func extreme[T cmp.Ordered](c *compiler, e *ir.Expr) func(frame) T {
	x, y := both[T](c, e)
	if e.Op == ir.Min {
		return func(f frame) T { return min(x.get(f), y.get(f)) }
	}
	return func(f frame) T { return max(x.get(f), y.get(f)) }
}

func (stringClass) calculate(c *compiler, e *ir.Expr) any {
	if e.Op != ir.Binary {
		return extreme[string](c, e)
	}
	x, y := both[string](c, e)
	runtime, place := c.runtime, &e.Place
	return func(f frame) string {
		a, b := x.get(f), y.get(f)
		if len(b) > host.Large {
			runtime.ReserveStrings(*place, a, b)
		}
		return a + b
	}
}

// arithmetic compiles the operators that all numbers have.
func arithmetic[T number](c *compiler, e *ir.Expr) func(frame) T {
	if e.Op == ir.Unary {
		x := value[T](c, e.Args[0])
		return func(f frame) T { return -x.get(f) }
	}
	x, y := both[T](c, e)
	switch e.Token {
	case token.ADD:
		return func(f frame) T { return x.get(f) + y.get(f) }
	case token.SUB:
		return func(f frame) T { return x.get(f) - y.get(f) }
	case token.MUL:
		return func(f frame) T { return x.get(f) * y.get(f) }
	}
	return func(f frame) T { return x.get(f) / y.get(f) }
}

func (complexClass[T]) calculate(c *compiler, e *ir.Expr) any { return arithmetic[T](c, e) }

func (realClass[T]) calculate(c *compiler, e *ir.Expr) any {
	if e.Op == ir.Min || e.Op == ir.Max {
		return extreme[T](c, e)
	}
	return arithmetic[T](c, e)
}

func (class integerClass[T]) calculate(c *compiler, e *ir.Expr) any {
	if e.Op == ir.Unary && e.Token == token.XOR {
		x := value[T](c, e.Args[0])
		return func(f frame) T { return ^x.get(f) }
	}
	switch e.Token {
	case token.QUO, token.REM:
		return divide[T](c, e)
	case token.SHL, token.SHR:
		return shift[T](c, e)
	case token.AND, token.OR, token.XOR, token.AND_NOT:
		return bitwise[T](c, e)
	}
	return class.realClass.calculate(c, e)
}

func bitwise[T integer](c *compiler, e *ir.Expr) func(frame) T {
	x, y := both[T](c, e)
	switch e.Token {
	case token.AND:
		return func(f frame) T { return x.get(f) & y.get(f) }
	case token.OR:
		return func(f frame) T { return x.get(f) | y.get(f) }
	case token.XOR:
		return func(f frame) T { return x.get(f) ^ y.get(f) }
	}
	return func(f frame) T { return x.get(f) &^ y.get(f) }
}

func divide[T integer](c *compiler, e *ir.Expr) func(frame) T {
	x, y := both[T](c, e)
	place, wantsRemainder := &e.Place, e.Token == token.REM
	return func(f frame) T {
		a, b := x.get(f), y.get(f)
		if b == 0 {
			panic(&host.Panic{Value: host.DivideByZero, Place: *place})
		}
		if wantsRemainder {
			return a % b
		}
		return a / b
	}
}

// shift takes a count that is an int or a uint.
func shift[T integer](c *compiler, e *ir.Expr) func(frame) T {
	if e.Args[1].Type.Kind() == reflect.Int || e.Args[1].Type.Kind() == reflect.Int64 {
		return shiftBy[T, int](c, e)
	}
	return shiftBy[T, uint](c, e)
}

func shiftBy[T integer, Count int | uint](c *compiler, e *ir.Expr) func(frame) T {
	x, count := value[T](c, e.Args[0]), value[Count](c, e.Args[1])
	place, isLeft := &e.Place, e.Token == token.SHL
	return func(f frame) T {
		a, n := x.get(f), count.get(f)
		if n < 0 {
			panic(&host.Panic{Value: host.NegativeShift, Place: *place})
		}
		if isLeft {
			return a << n
		}
		return a >> n
	}
}

func (realClass[T]) update(c *compiler, s *ir.Update) action {
	r, y, sign := c.refer(s.To), value[T](c, s.By), T(1)
	if s.Token == token.SUB {
		sign = -sign // adding the negative is exact, also for unsigned numbers and floats
	}
	switch p, e := r.pointee, r.element; {
	case p != nil:
		return func(f frame) {
			to := (*T)(p.at(p.pointer.get(f)))
			*to += sign * y.get(f)
		}
	case e != nil:
		return func(f frame) {
			to := (*T)(e.at(e.slice.get(f), e.index.get(f)))
			*to += sign * y.get(f)
		}
	}
	l := &r.location
	return func(f frame) {
		by := sign * y.get(f)
		*(*T)(l.in(f)) += by
	}
}

func (realClass[T]) convert(c *compiler, e *ir.Expr) any {
	x := value[T](c, e.Args[0])
	switch e.Type.Kind() {
	case reflect.Int, reflect.Int64:
		return conversion[int](x)
	case reflect.Int8:
		return conversion[int8](x)
	case reflect.Int16:
		return conversion[int16](x)
	case reflect.Int32:
		return conversion[int32](x)
	case reflect.Uint8:
		return conversion[uint8](x)
	case reflect.Uint16:
		return conversion[uint16](x)
	case reflect.Uint32:
		return conversion[uint32](x)
	case reflect.Float32:
		return conversion[float32](x)
	case reflect.Float64:
		return conversion[float64](x)
	}
	return conversion[uint](x)
}

//go:noinline
func conversion[To, From realNumber](x *operand[From]) func(frame) To {
	return func(f frame) To { return To(x.get(f)) }
}

func (complexClass[T]) convert(c *compiler, e *ir.Expr) any {
	x := value[T](c, e.Args[0])
	if e.Type.Kind() == reflect.Complex64 {
		return func(f frame) complex64 { return complex64(x.get(f)) }
	}
	return func(f frame) complex128 { return complex128(x.get(f)) }
}

//go:build !race

package fast

import (
	"go/token"
	"math"
	"reflect"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
	"github.com/quench-mrf/quench/runtime/gocell/internal/x86"
)

// integer evaluates an integer, a bool or a pointer into a register, which the caller has to release.
func (t *translator) integer(e *ir.Expr) x86.Register {
	switch e.Op {
	case ir.Constant:
		if e.Value.CanInt() {
			r := t.take()
			t.Set(r, uint64(e.Value.Int()))
			return r
		}
	case ir.Address, ir.Element:
		return t.addressOf(t.pointee(e))
	case ir.NotNil:
		r := t.integer(e.Args[0])
		t.giveUpIfZero(r)
		return r
	case ir.Byte:
		return t.load(e.Type, t.element(e.Args[0], e.Args[1], 1))
	case ir.Len:
		return t.load(e.Type, plus(t.place(e.Args[0]), unsafe.Offsetof(rtabi.Slice{}.Len)))
	case ir.Cap:
		return t.load(e.Type, plus(t.place(e.Args[0]), unsafe.Offsetof(rtabi.Slice{}.Cap)))
	case ir.Method:
		return t.method(e)
	case ir.IsNil, ir.Compare:
		holds, r := t.condition(e), t.take()
		t.Apply(x86.SetIf(holds), x86.In(r), 0)
		return t.narrow(r, e.Type)
	case ir.Unary:
		return t.unary(e)
	case ir.Binary:
		return t.narrow(t.binary(e), e.Type)
	case ir.Min, ir.Max:
		x, y, replaces := t.integer(e.Args[0]), t.integer(e.Args[1]), token.GTR
		if e.Op == ir.Max {
			replaces = token.LSS
		}
		t.Emit(x86.Compare, x, x86.In(y))
		t.Emit(x86.LoadIf(conditionOf(replaces, isSigned(e.Type))), x, x86.In(y))
		t.release(y)
		return x
	case ir.Convert:
		return t.toInteger(e)
	}
	return t.load(e.Type, t.place(e))
}

// narrow wraps a register around, as a value of its type would.
func (t *translator) narrow(r x86.Register, typ reflect.Type) x86.Register {
	if typ.Size() < word {
		t.Emit(loadOf(typ.Size(), isSigned(typ)), r, x86.In(r))
	}
	return r
}

func (t *translator) firstWord(e *ir.Expr) x86.Register {
	if isWord(e.Type) {
		return t.integer(e)
	}
	return t.load(reflect.TypeFor[uintptr](), t.place(e))
}

func (t *translator) unary(e *ir.Expr) x86.Register {
	r := t.integer(e.Args[0])
	switch e.Token {
	case token.NOT:
		t.Apply(x86.XorConstant, x86.In(r), 1)
	case token.XOR:
		t.Apply(x86.Not, x86.In(r), 0)
	default:
		t.Apply(x86.Negate, x86.In(r), 0)
	}
	return t.narrow(r, e.Type)
}

func (t *translator) binary(e *ir.Expr) x86.Register {
	x, y := t.integer(e.Args[0]), t.integer(e.Args[1])
	t.release(y)
	switch e.Token {
	case token.ADD:
		t.Emit(x86.Add, x, x86.In(y))
	case token.SUB:
		t.Emit(x86.Subtract, x, x86.In(y))
	case token.MUL:
		t.Emit(x86.Multiply, x, x86.In(y))
	case token.AND:
		t.Emit(x86.And, x, x86.In(y))
	case token.OR:
		t.Emit(x86.Or, x, x86.In(y))
	case token.XOR:
		t.Emit(x86.Xor, x, x86.In(y))
	case token.AND_NOT:
		t.Apply(x86.Not, x86.In(y), 0)
		t.Emit(x86.And, x, x86.In(y))
	case token.SHL, token.SHR:
		t.shift(e, x, y)
	default:
		t.divide(e, x, y)
	}
	return x
}

func (t *translator) shift(e *ir.Expr, x, count x86.Register) {
	t.Apply(x86.CompareConstant, x86.In(count), 63)
	t.JumpIf(x86.Above, t.giveUp)
	t.Emit(x86.Load, x86.CX, x86.In(count))
	switch {
	case e.Token == token.SHL:
		t.Apply(x86.ShiftLeft, x86.In(x), 0)
	case isSigned(e.Type):
		t.Apply(x86.ShiftSigned, x86.In(x), 0)
	default:
		t.Apply(x86.ShiftUnsigned, x86.In(x), 0)
	}
}

// divideByConstant multiplies by the reciprocal and jumps to done, unless the dividend is negative or takes more than
// 32 bits. For those the high word of the product is exact (Lemire, Kaser and Kurz, 2019).
func (t *translator) divideByConstant(op token.Token, x, y x86.Register, divisor uint64, done *x86.Label) {
	large := new(x86.Label)
	t.Set(x86.AX, math.MaxUint32)
	t.Emit(x86.Compare, x, x86.In(x86.AX))
	t.JumpIf(x86.Above, large)
	t.Set(x86.AX, math.MaxUint64/divisor+1)
	t.Apply(x86.MultiplyWide, x86.In(x), 0)
	if op == token.REM {
		t.Emit(x86.Multiply, x86.DX, x86.In(y))
		t.Emit(x86.Subtract, x, x86.In(x86.DX))
	} else {
		t.Emit(x86.Load, x, x86.In(x86.DX))
	}
	t.Jump(done)
	t.Mark(large)
}

func (t *translator) divide(e *ir.Expr, x, y x86.Register) {
	done := new(x86.Label)
	defer t.Mark(done)
	if divisor := e.Args[1]; divisor.Op == ir.Constant && divisor.Value.CanInt() {
		if n := divisor.Value.Int(); 1 < n && n <= math.MaxUint32 {
			t.divideByConstant(e.Token, x, y, uint64(n), done)
		}
	}
	t.giveUpIfZero(y)
	t.Emit(x86.Load, x86.AX, x86.In(x))
	if isSigned(e.Type) {
		t.Apply(x86.CompareConstant, x86.In(y), -1) // the processor faults if the least number is divided by it
		t.JumpIf(x86.Equal, t.giveUp)
		t.ExtendSign()
		t.Apply(x86.DivideSigned, x86.In(y), 0)
	} else {
		t.Set(x86.DX, 0)
		t.Apply(x86.DivideUnsigned, x86.In(y), 0)
	}
	if e.Token == token.REM {
		t.Emit(x86.Load, x, x86.In(x86.DX))
	} else {
		t.Emit(x86.Load, x, x86.In(x86.AX))
	}
}

func (t *translator) toInteger(e *ir.Expr) x86.Register {
	from := e.Args[0]
	if !isFloat(from.Type) {
		return t.narrow(t.integer(from), e.Type)
	}
	x, r := t.float(from), t.take()
	t.releaseFloat(x)
	t.Emit(x86.Truncate.Sized(from.Type.Size()), r, x86.In(x))
	t.Emit(x86.Load, x86.AX, x86.In(r))
	t.Emit(x86.Compare, t.narrow(r, e.Type), x86.In(x86.AX)) // what is out of range is for Go to decide
	t.JumpIf(x86.Equal.Not(), t.giveUp)
	if !isSigned(e.Type) {
		t.giveUpIfNegative(r)
	}
	return r
}

func (t *translator) giveUpIfNegative(r x86.Register) {
	t.Apply(x86.CompareConstant, x86.In(r), 0)
	t.JumpIf(x86.Less, t.giveUp)
}

func (t *translator) update(s *ir.Update) {
	to, size := t.place(s.To), s.To.Type.Size()
	if isFloat(s.To.Type) {
		by := t.float(s.By)
		t.Emit(x86.LoadFloat.Sized(size), floatScratch, to)
		t.Emit(floatOperator(s.Token).Sized(size), floatScratch, x86.In(by))
		t.Emit(x86.StoreFloat.Sized(size), floatScratch, to)
		return
	}
	by, op := t.integer(s.By), x86.Add
	if s.Token == token.SUB {
		op = x86.Subtract
	}
	t.Emit(loadOf(size, false), x86.AX, to)
	t.Emit(op, x86.AX, x86.In(by))
	t.Emit(storeOf(size), x86.AX, to)
}

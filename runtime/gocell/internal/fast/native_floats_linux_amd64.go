//go:build !race

package fast

import (
	"go/token"
	"math"

	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
	"github.com/quench-mrf/quench/runtime/gocell/internal/x86"
)

// float evaluates a float into an XMM register, which the caller has to release.
func (t *translator) float(e *ir.Expr) x86.Register {
	size := e.Type.Size()
	signBit := uint64(1) << (8*size - 1)
	switch e.Op {
	case ir.Unary:
		return t.withBits(x86.XorFloat, t.float(e.Args[0]), signBit)
	case ir.Apply:
		if !isInstruction(e) {
			panic(untranslatable{})
		}
		x := t.float(e.Args[0])
		if isFunction(e, math.Abs) {
			return t.withBits(x86.AndFloat, x, signBit-1)
		}
		t.Emit(x86.SquareRoot.Sized(size), x, x86.In(x))
		return x
	case ir.Binary:
		x, y := t.float(e.Args[0]), t.float(e.Args[1])
		t.Emit(floatOperator(e.Token).Sized(size), x, x86.In(y))
		t.releaseFloat(y)
		return x
	case ir.Min, ir.Max:
		return t.extremeFloat(e)
	case ir.Convert:
		return t.toFloat(e.Args[0], size)
	}
	from, r := t.place(e), t.takeFloat()
	t.Emit(x86.LoadFloat.Sized(size), r, from)
	t.release(from.Base)
	return r
}

func floatOperator(op token.Token) x86.FloatOp {
	switch op {
	case token.ADD:
		return x86.AddFloat
	case token.SUB:
		return x86.SubtractFloat
	case token.MUL:
		return x86.MultiplyFloat
	}
	return x86.DivideFloat
}

func (t *translator) withBits(op x86.Opcode, x x86.Register, bits uint64) x86.Register {
	t.Set(scratch, bits)
	t.Emit(x86.BitsToFloat, floatScratch, x86.In(scratch))
	t.Emit(op, x, x86.In(floatScratch))
	return x
}

// extremeFloat takes the minimum or the maximum in both orders, which differ only in the sign of a zero, and joins the signs.
func (t *translator) extremeFloat(e *ir.Expr) x86.Register {
	x, y, size := t.float(e.Args[0]), t.float(e.Args[1]), e.Type.Size()
	choose, join := x86.MinFloat, x86.OrFloat
	if e.Op == ir.Max {
		choose, join = x86.MaxFloat, x86.AndFloat
	}
	t.Emit(x86.CompareFloat.Sized(size), x, x86.In(y))
	t.JumpIf(x86.Unordered, t.giveUp)
	t.Emit(x86.CopyFloat, floatScratch, x86.In(x))
	t.Emit(choose.Sized(size), x, x86.In(y))
	t.Emit(choose.Sized(size), y, x86.In(floatScratch))
	t.Emit(join, x, x86.In(y))
	t.releaseFloat(y)
	return x
}

func (t *translator) toFloat(from *ir.Expr, size uintptr) x86.Register {
	if isFloat(from.Type) {
		x := t.float(from)
		if from.Type.Size() != size {
			t.Emit(x86.OtherPrecision.Sized(from.Type.Size()), x, x86.In(x))
		}
		return x
	}
	r, x := t.integer(from), t.takeFloat()
	if !isSigned(from.Type) {
		t.giveUpIfNegative(r)
	}
	t.Emit(x86.XorFloat, x, x86.In(x)) // or the conversion would wait for the register's last value
	t.Emit(x86.FromInteger.Sized(size), x, x86.In(r))
	t.release(r)
	return x
}

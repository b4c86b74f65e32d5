//go:build !race

package fast

import (
	"go/token"
	"reflect"

	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
	"github.com/quench-mrf/quench/runtime/gocell/internal/x86"
)

// condition evaluates a bool into the flags, and returns the condition in which it is true.
func (t *translator) condition(e *ir.Expr) x86.Condition {
	switch e.Op {
	case ir.Unary:
		return t.condition(e.Args[0]).Not()
	case ir.Compare:
		return t.compare(e.Args[0], e.Token, e.Args[1])
	case ir.IsNil:
		return t.isZero(t.firstWord(e.Args[0]))
	}
	return t.isZero(t.integer(e)).Not()
}

func (t *translator) isZero(r x86.Register) x86.Condition {
	t.Emit(x86.Test, r, x86.In(r))
	t.release(r)
	return x86.Equal
}

func (t *translator) compare(left *ir.Expr, op token.Token, right *ir.Expr) x86.Condition {
	isEquality := op == token.EQL || op == token.NEQ
	switch typ := left.Type; {
	case isWord(typ):
		x, y := t.integer(left), t.integer(right)
		t.Emit(x86.Compare, x, x86.In(y))
		t.release(x)
		t.release(y)
	case isFloat(typ):
		x, y := t.float(left), t.float(right)
		t.Emit(x86.CompareFloat.Sized(typ.Size()), x, x86.In(y))
		t.JumpIf(x86.Unordered, t.giveUp)
		t.releaseFloat(x)
		t.releaseFloat(y)
	case typ.Kind() == reflect.String && isEquality: // only strings of different lengths are settled here
		length := func(e *ir.Expr) *ir.Expr {
			return &ir.Expr{Op: ir.Len, Type: reflect.TypeFor[int](), Args: []*ir.Expr{e}}
		}
		t.JumpIf(t.compare(length(left), token.EQL, length(right)), t.giveUp)
	default:
		panic(untranslatable{})
	}
	return conditionOf(op, isSigned(left.Type))
}

func conditionOf(op token.Token, signed bool) x86.Condition {
	less, greater := x86.Below, x86.Above
	if signed {
		less, greater = x86.Less, x86.Greater
	}
	switch op {
	case token.EQL:
		return x86.Equal
	case token.NEQ:
		return x86.Equal.Not()
	case token.LSS:
		return less
	case token.GEQ:
		return less.Not()
	case token.GTR:
		return greater
	}
	return greater.Not()
}

package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"

	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
)

func (f *function) unary(e *ast.UnaryExpr) operand {
	if e.Op == token.AND {
		if literal, ok := ast.Unparen(e.X).(*ast.CompositeLit); ok {
			return f.literal(literal, f.typeOf(e))
		}
		return f.addressOf(f.operand(e.X))
	}
	v := f.operand(e.X)
	if e.Op == token.ADD {
		return v
	}
	operation := f.operation(ir.Unary, v.typ, v)
	operation.Token = e.Op
	return f.compute(f.typeOf(e), operation)
}

func isComparison(op token.Token) bool { return op.Precedence() == token.EQL.Precedence() }

func (f *function) binary(e *ast.BinaryExpr) operand {
	if e.Op == token.LAND || e.Op == token.LOR {
		result, end := f.compute(f.typeOf(e), f.boolean(false).expr), new(ir.Label)
		f.branch(e, false, end)
		f.store(result, f.boolean(true))
		f.emit(end)
		return result
	}
	x := f.operand(e.X)
	if isComparison(e.Op) {
		y := f.operand(e.Y)
		f.at(e.OpPos)
		return f.compute(f.typeOf(e), f.compare(x, e.Op, y))
	}
	return f.arithmetic(x, e.Op, e.Y, e.OpPos)
}

func (f *function) arithmetic(x operand, op token.Token, right ast.Expr, pos token.Pos) operand {
	var y operand
	if count := f.source.Info.Types[right].Value; count != nil && (op == token.SHL || op == token.SHR) {
		v, _ := realConstant(count, reflect.TypeFor[uint64]())
		y = f.known(v, types.Typ[types.Uint64])
	} else {
		y = f.operand(right)
	}
	f.at(pos)
	return f.apply(x, op, y)
}

func (f *function) apply(x operand, op token.Token, y operand) operand {
	isShift := op == token.SHL || op == token.SHR
	switch {
	case isShift && is(y.typ, types.IsUnsigned):
		y = f.convert(y, types.Typ[types.Uint64])
	case isShift:
		y = f.convert(y, intType)
	}
	e := f.operation(ir.Binary, x.typ, x, y)
	e.Token = op
	divides := (op == token.QUO || op == token.REM) && is(y.typ, types.IsInteger)
	isHarmless := y.isConstant() && !y.expr.Value.IsZero() && !isShift
	if (divides || isShift && !is(y.typ, types.IsUnsigned) || is(y.typ, types.IsString)) && !isHarmless {
		e.Place = f.here()
	}
	return f.compute(x.typ, e)
}

// compare returns a comparison, as an operation or an operand.
func (f *function) compare(x operand, op token.Token, y operand) *ir.Expr {
	if isNil(x) {
		x, y = y, x
	}
	var equal operand
	switch {
	case isNil(y):
		equal = f.compute(boolType, f.operation(ir.IsNil, boolType, x))
	case !isScalar(x.typ) || !isScalar(y.typ):
		sides := f.alike(x, y)
		equal = f.primitive(f.runtime.Equal(f.types.Real(sides[0].typ), f.types.Real(sides[1].typ)), sides, boolType)[0]
	default:
		e := f.operation(ir.Compare, boolType, x, f.relabel(y, x.typ))
		e.Token = op
		return e
	}
	if op == token.EQL {
		return equal.expr
	}
	e := f.operation(ir.Unary, boolType, equal)
	e.Token = token.NOT
	return e
}

// alike gives two operands one type, as one can be assigned to the other.
func (f *function) alike(x, y operand) []operand {
	if types.IsInterface(y.typ) && !types.IsInterface(x.typ) {
		return []operand{f.assignable(x, anyType), y}
	}
	if types.IsInterface(x.typ) {
		return []operand{x, f.assignable(y, anyType)}
	}
	return []operand{x, f.relabel(y, x.typ)}
}

func isScalar(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Basic, *types.Pointer, *types.Chan:
		return true
	}
	return false
}

// branch jumps to a label if a condition has the wanted value.
func (f *function) branch(e ast.Expr, wanted bool, label *ir.Label) {
	defer f.release(len(f.busy))
	if v, ok := f.constantOf(e); ok {
		if v.Bool() == wanted {
			f.goTo(label)
		}
		return
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			f.branch(e.X, !wanted, label)
			return
		}
	case *ast.BinaryExpr:
		switch {
		case isComparison(e.Op):
			sides := f.values(e.X, e.Y)
			f.at(e.OpPos)
			f.goToIf(f.compare(sides[0], e.Op, sides[1]), wanted, label)
		case (e.Op == token.LOR) == wanted: // either side decides
			f.branch(e.X, wanted, label)
			f.branch(e.Y, wanted, label)
		default:
			skip := new(ir.Label)
			f.branch(e.X, !wanted, skip)
			f.branch(e.Y, wanted, label)
			f.emit(skip)
		}
		return
	}
	f.goToIf(f.value(e).expr, wanted, label)
}

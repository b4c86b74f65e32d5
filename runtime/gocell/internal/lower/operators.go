package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
)

func (f *function) unary(e *ast.UnaryExpr) operand {
	if e.Op == token.AND {
		if literal, ok := ast.Unparen(e.X).(*ast.CompositeLit); ok {
			return f.literal(literal, f.typeOf(e))
		}
		return f.addressOf(f.operand(e.X))
	}
	v := f.inVariable(f.operand(e.X))
	if e.Op == token.ADD {
		return v
	}
	return f.relabel(f.compute(v.typ, e.Op.String()+v.code), f.typeOf(e))
}

func isComparison(op token.Token) bool { return op.Precedence() == token.EQL.Precedence() }

func (f *function) binary(e *ast.BinaryExpr) operand {
	if e.Op == token.LAND || e.Op == token.LOR {
		result, end := f.compute(f.typeOf(e), f.boolean(false).code), f.newLabel()
		f.branch(e, false, end)
		f.store(result, f.boolean(true))
		f.mark(end)
		return result
	}
	x := f.operand(e.X)
	if isComparison(e.Op) {
		y := f.operand(e.Y)
		f.at(e.OpPos)
		return f.compute(f.typeOf(e), f.compare(x, e.Op, y, true))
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
	if y.constant.IsValid() {
		x = f.inVariable(x)
		if y.constant.IsZero() && (op == token.QUO || op == token.REM) {
			y = f.inVariable(y)
		}
	}
	switch {
	case y.constant.IsValid():
	case is(y.typ, types.IsString) && !x.constant.IsValid():
		f.failIf(fmt.Sprintf("len(%s) > %d", y.code, host.Large), f.runtime.Reserve, x, y)
	case (op == token.QUO || op == token.REM) && is(y.typ, types.IsInteger):
		f.failIf(y.code+" == 0", host.Fail(host.DivideByZero))
	case (op == token.SHL || op == token.SHR) && !is(y.typ, types.IsUnsigned):
		f.failIf(y.code+" < 0", host.Fail(host.NegativeShift))
	}
	if op == token.SHL || op == token.SHR {
		x = f.inVariable(x)
	}
	result := f.compute(x.typ, x.code+" "+op.String()+" "+y.code)
	result.fresh = true
	return result
}

// compare returns the condition that a comparison has the wanted outcome.
func (f *function) compare(x operand, op token.Token, y operand, wanted bool) string {
	if !wanted && (op == token.EQL || op == token.NEQ || !is(x.typ, types.IsFloat)) {
		op, wanted = map[token.Token]token.Token{token.EQL: token.NEQ, token.NEQ: token.EQL, token.LSS: token.GEQ,
			token.GEQ: token.LSS, token.GTR: token.LEQ, token.LEQ: token.GTR}[op], true
	}
	if isNil(x) {
		x, y = y, x
	}
	switch {
	case isNil(y) && types.IsInterface(x.typ):
		x.code = x.primary() + ".F0"
	case isNil(y):
	case !isScalar(x.typ) || !isScalar(y.typ):
		return truth(f.host(f.runtime.Equal, f.alike(x, y), boolType)[0], op == token.EQL)
	case y.constant.IsValid():
		x = f.inVariable(x)
	default:
		y = f.relabel(y, x.typ)
	}
	condition := x.code + " " + op.String() + " " + y.code
	if !wanted {
		return "!(" + condition + ")"
	}
	return condition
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

func truth(v operand, wanted bool) string {
	if wanted {
		return v.code
	}
	return "!" + v.code
}

// branch jumps to a label if a condition has the wanted value.
func (f *function) branch(e ast.Expr, wanted bool, label string) {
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
			f.goToIf(f.compare(sides[0], e.Op, sides[1], wanted), label)
		case (e.Op == token.LOR) == wanted: // either side decides
			f.branch(e.X, wanted, label)
			f.branch(e.Y, wanted, label)
		default:
			skip := f.newLabel()
			f.branch(e.X, !wanted, skip)
			f.branch(e.Y, wanted, label)
			f.mark(skip)
		}
		return
	}
	f.goToIf(truth(f.inVariable(f.value(e)), wanted), label)
}

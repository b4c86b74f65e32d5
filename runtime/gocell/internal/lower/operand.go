package lower

import (
	"go/ast"
	"go/constant"
	"go/types"
	"math"
	"reflect"

	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
)

var (
	boolType = types.Typ[types.Bool]
	intType  = types.Typ[types.Int]
	anyType  = types.Universe.Lookup("any").Type()
	// opaqueType is for pointers that only the host looks through.
	opaqueType = types.NewPointer(types.Typ[types.Byte])
)

// An operand cannot fail and has no effect: it is a constant, a variable, or a part of one. It is read when it is used,
// so it must be copied if a call or an assignment comes first.
type operand struct {
	expr   *ir.Expr // nil for the untyped nil
	typ    types.Type
	within *ir.Storage // the local variable that it is a part of, if any
}

func (v operand) isConstant() bool { return v.expr != nil && v.expr.Op == ir.Constant }

func exprs(list []operand) []*ir.Expr {
	result := make([]*ir.Expr, len(list))
	for i, v := range list {
		result[i] = v.expr
	}
	return result
}

func typesOf(list []operand) []types.Type {
	result := make([]types.Type, len(list))
	for i, v := range list {
		result[i] = v.typ
	}
	return result
}

func is(t types.Type, info types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

func isNil(v operand) bool { return v.typ == types.Typ[types.UntypedNil] }

func (f *function) store(to, v operand) { f.emit(&ir.Assign{To: to.expr, From: v.expr}) }

// operation returns an operation that cannot fail, whose result has type t.
func (f *function) operation(op ir.Op, t types.Type, args ...operand) *ir.Expr {
	return &ir.Expr{Op: op, Type: f.erased(t), Args: exprs(args)}
}

// checked returns an operation that may fail at the present place.
func (f *function) checked(op ir.Op, t types.Type, args ...operand) *ir.Expr {
	e := f.operation(op, t, args...)
	e.Place = f.here()
	return e
}

// compute emits one operation, and returns the temporary that holds its result.
func (f *function) compute(t types.Type, e *ir.Expr) operand {
	result := f.temp(t)
	f.emit(&ir.Assign{To: result.expr, From: e})
	return result
}

// copyOf returns the operand's present value.
func (f *function) copyOf(v operand) operand {
	if isNil(v) || v.isConstant() {
		return v
	}
	return f.compute(v.typ, v.expr)
}

// snapshot returns the operand in a form that assignments to the user's variables do not change.
func (f *function) snapshot(v operand) operand {
	if !isNil(v) && v.expr.Op == ir.Local && v.expr.Variable.Temporary {
		return v
	}
	return f.copyOf(v)
}

func pointee(pointer operand, t types.Type) operand {
	return operand{expr: ir.Pointee(pointer.expr), typ: t}
}

func (f *function) dereference(p operand) operand {
	return pointee(f.compute(p.typ, f.checked(ir.NotNil, p.typ, p)), p.typ.Underlying().(*types.Pointer).Elem())
}

func (f *function) addressOf(v operand) operand {
	if v.within != nil {
		v.within.Escapes = true
	}
	t := types.NewPointer(v.typ)
	if v.expr.Op == ir.Deref && v.expr.Args[0].Type == f.erased(t) {
		return operand{expr: v.expr.Args[0], typ: t}
	}
	return f.compute(t, f.operation(ir.Address, t, v))
}

// allocate returns a pointer to a new zero value.
func (f *function) allocate(t types.Type) operand {
	pointer := types.NewPointer(t)
	return f.compute(pointer, f.operation(ir.New, pointer))
}

// hostVariable returns the variable that a pointer of the host's points to.
func (f *function) hostVariable(pointer reflect.Value, t types.Type) operand {
	return operand{expr: &ir.Expr{Op: ir.Global, Type: f.erased(t), Address: pointer.UnsafePointer()}, typ: t}
}

// hostValue returns a value that is known already.
func (f *function) hostValue(v reflect.Value, t types.Type) operand {
	variable := reflect.New(v.Type())
	variable.Elem().Set(v)
	return f.hostVariable(variable, t)
}

func (f *function) zero(t types.Type) operand {
	if is(t, types.IsConstType) {
		return f.known(reflect.Zero(f.erased(t)), t)
	}
	return operand{expr: f.operation(ir.Zero, t), typ: t}
}

func constantExpr(v reflect.Value) *ir.Expr {
	return &ir.Expr{Op: ir.Constant, Type: v.Type(), Value: v}
}

// known returns a constant, whose value is erased.
func (f *function) known(v reflect.Value, t types.Type) operand {
	return operand{expr: constantExpr(v), typ: t}
}

func (f *function) integer(n int) operand { return f.known(reflect.ValueOf(n), intType) }

func (f *function) boolean(b bool) operand { return f.known(reflect.ValueOf(b), boolType) }

// constantOf returns the erased value of an expression, if the checker has worked it out.
func (f *function) constantOf(e ast.Expr) (reflect.Value, bool) {
	value := f.source.Info.Types[e].Value
	if value == nil {
		return reflect.Value{}, false
	}
	v, ok := realConstant(value, f.erased(f.typeOf(e)))
	if !ok {
		f.at(e.Pos())
		refuse("the constant %s overflows %s", value, f.typeOf(e))
	}
	return v, true
}

func realConstant(value constant.Value, t reflect.Type) (reflect.Value, bool) {
	v, ok := reflect.New(t).Elem(), true
	float := func(value constant.Value) float64 {
		x, _ := constant.Float64Val(value)
		if t.Kind() == reflect.Float32 || t.Kind() == reflect.Complex64 {
			short, _ := constant.Float32Val(value)
			x = float64(short)
		}
		ok = ok && !math.IsInf(x, 0)
		return x + 0 // constants have no negative zero
	}
	switch {
	case v.CanInt():
		n, exact := constant.Int64Val(constant.ToInt(value))
		v.SetInt(n)
		ok = exact
	case v.CanUint():
		n, exact := constant.Uint64Val(constant.ToInt(value))
		v.SetUint(n)
		ok = exact
	case v.CanFloat():
		v.SetFloat(float(constant.Real(value)))
	case v.CanComplex():
		v.SetComplex(complex(float(constant.Real(value)), float(constant.Imag(value))))
	case t.Kind() == reflect.Bool:
		v.SetBool(constant.BoolVal(value))
	default:
		v.SetString(constant.StringVal(value))
	}
	return reflect.ValueOf(v.Interface()), ok
}

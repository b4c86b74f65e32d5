package lower

import (
	"go/ast"
	"go/types"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

// assignable performs the conversion that an assignment to type t implies.
func (f *function) assignable(v operand, t types.Type) operand {
	switch {
	case isNil(v):
		return f.zero(t)
	case !types.IsInterface(t) || f.types.Real(v.typ) == f.types.Real(t):
		return f.relabel(v, t)
	}
	from, iface := f.types.Real(v.typ), f.types.Real(t)
	if v.isConstant() && iface.NumMethod() == 0 {
		return f.hostValue(f.runtime.Box(rtabi.Cast(v.expr.Value, from), iface), t)
	}
	return f.primitive(f.runtime.Boxer(from, iface), []operand{v}, t)[0]
}

// relabel gives a value another type with the same memory layout.
func (f *function) relabel(v operand, t types.Type) operand {
	if f.erased(v.typ) != f.erased(t) { // only recursive types keep their identity when erased
		return f.compute(t, v.expr)
	}
	v.typ = t
	return v
}

func (f *function) conversion(e *ast.CallExpr) operand {
	t := f.typeOf(e)
	// The checker does not convert a constant to a type parameter.
	if value := f.source.Info.Types[e.Args[0]].Value; value != nil && is(t, types.IsNumeric) {
		v, _ := realConstant(value, f.erased(t))
		return f.known(v, t)
	}
	v := f.operand(e.Args[0])
	f.at(e.Pos())
	return f.convert(v, t)
}

// convert performs the conversion t(v).
func (f *function) convert(v operand, t types.Type) operand {
	if isNil(v) || types.IsInterface(t) {
		return f.assignable(v, t)
	}
	from, to := f.erased(v.typ), f.erased(t)
	switch {
	case from.Kind() == to.Kind():
		return f.relabel(v, t)
	case v.isConstant() && is(t, types.IsConstType) && from.ConvertibleTo(to):
		return f.known(v.expr.Value.Convert(to), t)
	case is(v.typ, types.IsNumeric) && is(t, types.IsNumeric):
		return f.compute(t, f.operation(ir.Convert, t, v))
	case is(v.typ, types.IsInteger):
		return f.primitive(host.RuneToString, []operand{f.convert(v, intType)}, t)[0]
	case is(v.typ, types.IsString) || is(t, types.IsString):
		return f.primitive(host.ConvertString(from, to), []operand{v}, t)[0]
	}
	return f.hostErased(host.ConvertToArray(to), []operand{v}, t)[0]
}

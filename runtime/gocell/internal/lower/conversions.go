package lower

import (
	"go/ast"
	"go/types"
	"reflect"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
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
	runtime, iface := f.runtime, f.types.Real(t)
	if v.constant.IsValid() && iface.NumMethod() == 0 {
		return f.hostValue(runtime.Box(rtabi.Cast(v.constant, f.types.Real(v.typ)), iface), t)
	}
	return f.host(func(in []reflect.Value) []reflect.Value { return []reflect.Value{runtime.Box(in[0], iface)} }, []operand{v}, t)[0]
}

// relabel gives a value another type with the same memory layout.
func (f *function) relabel(v operand, t types.Type) operand {
	if f.erased(v.typ) != f.erased(t) { // only recursive types keep their identity when erased
		return f.hostErased(func(in []reflect.Value) []reflect.Value { return in }, []operand{v}, t)[0]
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
	case v.constant.IsValid() && is(t, types.IsConstType) && from.ConvertibleTo(to):
		return f.known(v.constant.Convert(to), t)
	case to.Kind() == reflect.Float32 && is(v.typ, types.IsInteger):
		return f.hostErased(roundToFloat32, []operand{v}, t)[0]
	case is(v.typ, types.IsNumeric) && is(t, types.IsNumeric):
		return f.compute(t, to.Name()+"("+v.code+")")
	}
	return f.hostErased(host.Convert(to), []operand{v}, t)[0]
}

// roundToFloat32 rounds once, where reflect goes through float64.
func roundToFloat32(in []reflect.Value) []reflect.Value {
	if in[0].CanInt() {
		return []reflect.Value{reflect.ValueOf(float32(in[0].Int()))}
	}
	return []reflect.Value{reflect.ValueOf(float32(in[0].Uint()))}
}

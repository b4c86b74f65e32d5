package host

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

// Box returns a value as one of an interface type that it implements.
func (r *Runtime) Box(v reflect.Value, iface reflect.Type) reflect.Value {
	boxed := reflect.New(iface).Elem()
	if v.Kind() == reflect.Interface {
		v = r.open(v)
	}
	if v.IsValid() {
		boxed.Set(r.stdio.disguise(v, iface))
	}
	return boxed
}

// Any returns a value as an empty interface.
func Any(x any) reflect.Value { return reflect.ValueOf(&x).Elem() }

// open returns the value in an interface, which is not valid if there is none.
func (r *Runtime) open(iface reflect.Value) reflect.Value {
	v := iface.Elem()
	if !v.IsValid() {
		return v
	}
	return rtabi.Cast(undisguise(v), r.latest(undisguise(v).Type()))
}

// Assert returns the type assertion to target, in the form with two results or in the one that panics.
func (r *Runtime) Assert(target reflect.Type, commaOK bool) Op {
	return func(in []reflect.Value) []reflect.Value {
		v := r.open(in[0])
		result, ok := reflect.Zero(target), false
		switch {
		case !v.IsValid():
		case target.Kind() == reflect.Interface:
			if ok = v.Type().Implements(target); ok {
				result = r.Box(v, target)
			}
		case v.Type() == r.latest(target):
			result, ok = v, true
		}
		if commaOK {
			return []reflect.Value{result, reflect.ValueOf(ok)}
		}
		if !ok {
			panic(failedAssertion(in[0].Type(), v, target))
		}
		return one(result)
	}
}

func failedAssertion(iface reflect.Type, v reflect.Value, target reflect.Type) RuntimeError {
	has := "nil"
	if v.IsValid() {
		has = v.Type().String()
	}
	message := fmt.Sprintf("interface conversion: %s is %s, not %s", iface, has, target)
	if has == target.String() {
		message += " (two types have that name: was it redefined since the value was made?)"
	}
	if v.IsValid() && target.Kind() == reflect.Interface {
		for method := range target.Methods() {
			if _, ok := v.Type().MethodByName(method.Name); !ok {
				return RuntimeError(fmt.Sprintf("interface conversion: %s is not %s: missing method %s", has, target, method.Name))
			}
		}
	}
	return RuntimeError(message)
}

// Equal compares two values of any comparable types.
func (r *Runtime) Equal(in []reflect.Value) []reflect.Value {
	var sides [2]any
	for i, v := range in {
		if v.Kind() == reflect.Interface {
			v = r.open(v)
		}
		if v.IsValid() {
			sides[i] = rtabi.Cast(v, r.latest(v.Type())).Interface()
		}
	}
	return one(reflect.ValueOf(sides[0] == sides[1]))
}

// Invoke returns the call of an interface's method. Its first argument is the interface value, which is not nil.
func Invoke(iface reflect.Type, name string) Op {
	method, _ := iface.MethodByName(name)
	params := slices.AppendSeq([]reflect.Type{reflect.TypeFor[unsafe.Pointer]()}, method.Type.Ins())
	signature := reflect.FuncOf(params, slices.Collect(method.Type.Outs()), false)
	return func(in []reflect.Value) []reflect.Value {
		var fn reflect.Value
		fn, in[0] = rtabi.Dispatch(in[0], method.Index, signature)
		for i := range in {
			in[i] = rtabi.Cast(in[i], params[i])
		}
		return fn.Call(in)
	}
}

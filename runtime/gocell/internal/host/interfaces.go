package host

import (
	"fmt"
	"os"
	"reflect"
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

// Boxer returns the primitive that converts a value to an interface type.
func (r *Runtime) Boxer(from, iface reflect.Type) Primitive {
	if from.Kind() == reflect.Interface || from == reflect.TypeFor[*os.File]() {
		return func(v, result, _, _ unsafe.Pointer) { rtabi.At(iface, result).Set(r.Box(rtabi.At(from, v), iface)) }
	}
	box := rtabi.Boxer(from, iface)
	return func(v, result, _, _ unsafe.Pointer) { box(result, v) }
}

// open returns the value in an interface, which is not valid if there is none.
func (r *Runtime) open(iface reflect.Value) reflect.Value {
	v := iface.Elem()
	if !v.IsValid() {
		return v
	}
	v = undisguise(v)
	return rtabi.Cast(v, r.latest(v.Type()))
}

// Assert returns the type assertion to target. It gives a value and whether that is valid; unless commaOK, it panics if not.
func (r *Runtime) Assert(iface, target reflect.Type, commaOK bool) Primitive {
	raw, toInterface := rtabi.TypeOf(target), target.Kind() == reflect.Interface
	hasMethods, isPlain := iface.NumMethod() > 0, !toInterface && target != reflect.TypeFor[*os.File]()
	return func(subject, result, ok, _ unsafe.Pointer) {
		*(*bool)(ok) = true
		dynamic := rtabi.Dynamic(subject, hasMethods)
		if dynamic == raw {
			raw.Unbox(result, subject)
			return
		}
		if isPlain && commaOK && (dynamic == nil || r.latest(dynamic.Reflect()) != r.latest(target)) {
			raw.Clear(result)
			*(*bool)(ok) = false
			return
		}
		switch v := r.open(rtabi.At(iface, subject)); {
		case v.IsValid() && toInterface && v.Type().Implements(target):
			rtabi.At(target, result).Set(r.stdio.disguise(v, target))
		case v.IsValid() && !toInterface && v.Type() == r.latest(target):
			rtabi.At(target, result).Set(rtabi.Cast(v, target))
		case commaOK:
			raw.Clear(result)
			*(*bool)(ok) = false
		default:
			panic(failedAssertion(iface, v, target))
		}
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

// Equal returns the comparison of two values of one type, or of two interface types.
func (r *Runtime) Equal(left, right reflect.Type) Primitive {
	if raw := rtabi.TypeOf(left); left.Kind() != reflect.Interface {
		return func(x, y, equal, _ unsafe.Pointer) { *(*bool)(equal) = raw.Equal(x, y) }
	}
	inside := func(iface reflect.Value) any {
		if v := r.open(iface); v.IsValid() {
			return v.Interface()
		}
		return nil
	}
	return func(x, y, equal, _ unsafe.Pointer) {
		*(*bool)(equal) = inside(rtabi.At(left, x)) == inside(rtabi.At(right, y))
	}
}

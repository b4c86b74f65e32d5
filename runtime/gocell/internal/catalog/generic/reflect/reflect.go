// Package reflect is what cells run for the generic functions of the standard package.
package reflect

import "reflect"

func TypeFor[T any]() reflect.Type { return reflect.TypeOf([]T(nil)).Elem() }

func TypeAssert[T any](v reflect.Value) (T, bool) {
	x, ok := v.Interface().(T)
	return x, ok
}

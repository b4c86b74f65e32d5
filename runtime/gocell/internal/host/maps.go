package host

import (
	"reflect"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

func pointerAt(address unsafe.Pointer) unsafe.Pointer { return *(*unsafe.Pointer)(address) }

// MapGet takes a map and a key, and gives the element and whether it was there.
func (r *Runtime) MapGet(t reflect.Type) Primitive {
	raw := rtabi.MapTypeOf(t)
	return func(m, key, elem, ok unsafe.Pointer) {
		raw.CheckKey(key)
		lock := r.maps.lock(pointerAt(m))
		held, found := raw.Find(pointerAt(m), key)
		if found {
			raw.Elem.Move(elem, held)
		} else {
			raw.Elem.Clear(elem)
		}
		r.maps.unlock(lock)
		*(*bool)(ok) = found
	}
}

// checkInsertion panics now if an insertion would, so that releasing the lock need not be deferred.
func checkInsertion(raw *rtabi.MapType, m, key unsafe.Pointer) {
	if pointerAt(m) == nil {
		panic(NilMap)
	}
	raw.CheckKey(key)
}

// MapSet takes a map, a key and an element.
func (r *Runtime) MapSet(t reflect.Type) Primitive {
	raw := rtabi.MapTypeOf(t)
	return func(m, key, elem, _ unsafe.Pointer) {
		checkInsertion(raw, m, key)
		lock := r.maps.lock(pointerAt(m))
		raw.Elem.Move(raw.Insert(pointerAt(m), key), elem)
		r.maps.unlock(lock)
	}
}

// CanMapAdd reports whether MapAdd serves a map type.
func CanMapAdd(t reflect.Type) bool {
	return t.Elem().Kind() == reflect.Int || t.Elem().Kind() == reflect.Float64
}

// MapAdd takes a map, a key and an amount, and adds or subtracts that with one look-up.
func (r *Runtime) MapAdd(t reflect.Type, subtract bool) Primitive {
	raw, isFloat, sign := rtabi.MapTypeOf(t), t.Elem().Kind() == reflect.Float64, 1
	if subtract {
		sign = -1
	}
	return func(m, key, amount, _ unsafe.Pointer) {
		checkInsertion(raw, m, key)
		lock := r.maps.lock(pointerAt(m))
		elem := raw.Insert(pointerAt(m), key)
		if isFloat {
			*(*float64)(elem) += float64(sign) * *(*float64)(amount)
		} else {
			*(*int)(elem) += sign * *(*int)(amount)
		}
		r.maps.unlock(lock)
	}
}

// Delete is the built-in delete.
func (r *Runtime) Delete(t reflect.Type) Primitive {
	raw := rtabi.MapTypeOf(t)
	return func(m, key, _, _ unsafe.Pointer) {
		defer r.maps.unlock(r.maps.lock(pointerAt(m)))
		raw.Delete(pointerAt(m), key)
	}
}

// Clear is the built-in clear, of a map or a slice.
func (r *Runtime) Clear(t reflect.Type) Primitive {
	isMap := t.Kind() == reflect.Map
	return func(v, _, _, _ unsafe.Pointer) {
		if isMap {
			defer r.maps.unlock(r.maps.lock(pointerAt(v)))
		}
		rtabi.At(t, v).Clear()
	}
}

// Measure is len, or else cap, of a map or a channel.
func Measure(t reflect.Type, capacity bool) Primitive {
	return func(v, result, _, _ unsafe.Pointer) {
		if capacity {
			*(*int)(result) = rtabi.At(t, v).Cap()
		} else {
			*(*int)(result) = rtabi.At(t, v).Len()
		}
	}
}

type mapIterator struct {
	reflect.MapIter
	m unsafe.Pointer
}

// MapRange takes a map and gives a pointer to an iterator.
func MapRange(t reflect.Type) Primitive {
	return func(m, result, _, _ unsafe.Pointer) {
		iterator := &mapIterator{m: pointerAt(m)}
		iterator.Reset(rtabi.At(t, unsafe.Pointer(&iterator.m)))
		*(**mapIterator)(result) = iterator
	}
}

// MapNext takes that pointer, and gives a key, its element if that is wanted, and whether there were any.
func (r *Runtime) MapNext(t reflect.Type, wantsElem bool) Primitive {
	keyType, elemType := t.Key(), t.Elem()
	return func(pointer, key, elem, ok unsafe.Pointer) {
		iterator := *(**mapIterator)(pointer)
		defer r.maps.unlock(r.maps.lock(iterator.m))
		found := iterator.Next()
		*(*bool)(ok) = found
		if found {
			rtabi.At(keyType, key).SetIterKey(&iterator.MapIter)
		}
		if found && wantsElem {
			rtabi.At(elemType, elem).SetIterValue(&iterator.MapIter)
		}
	}
}

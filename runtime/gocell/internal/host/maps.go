package host

import (
	"reflect"
	"sync"
)

// lock guards one access to a map, because Go ends the process when it notices two at once.
func (r *Runtime) lock(m reflect.Value) *sync.Mutex {
	mu := &r.mapLocks[m.Pointer()>>4%uintptr(len(r.mapLocks))]
	mu.Lock()
	return mu
}

// MapGet takes a map and a key, and gives the element and whether it was there.
func (r *Runtime) MapGet(in []reflect.Value) []reflect.Value {
	defer r.lock(in[0]).Unlock()
	if v := in[0].MapIndex(in[1]); v.IsValid() {
		return []reflect.Value{v, reflect.ValueOf(true)}
	}
	return []reflect.Value{reflect.Zero(in[0].Type().Elem()), reflect.ValueOf(false)}
}

// MapSet takes a map, a key and an element.
func (r *Runtime) MapSet(in []reflect.Value) []reflect.Value {
	defer r.lock(in[0]).Unlock()
	in[0].SetMapIndex(in[1], in[2])
	return nil
}

// Delete is the built-in delete.
func (r *Runtime) Delete(in []reflect.Value) []reflect.Value {
	return r.MapSet(append(in, reflect.Value{}))
}

// Clear is the built-in clear.
func (r *Runtime) Clear(in []reflect.Value) []reflect.Value {
	if in[0].Kind() == reflect.Map {
		defer r.lock(in[0]).Unlock()
	}
	in[0].Clear()
	return nil
}

// MapRange takes a map and gives an iterator.
func MapRange(in []reflect.Value) []reflect.Value { return one(Any(in[0].MapRange())) }

// MapNext takes a map and its iterator, and gives a key, an element and whether there were any.
func (r *Runtime) MapNext(in []reflect.Value) []reflect.Value {
	defer r.lock(in[0]).Unlock()
	if iterator := in[1].Interface().(*reflect.MapIter); iterator.Next() {
		return []reflect.Value{iterator.Key(), iterator.Value(), reflect.ValueOf(true)}
	}
	return []reflect.Value{reflect.Zero(in[0].Type().Key()), reflect.Zero(in[0].Type().Elem()), reflect.ValueOf(false)}
}

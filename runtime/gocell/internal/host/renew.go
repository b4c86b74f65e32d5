package host

import (
	"reflect"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

// Renew gives the values in interfaces that some variables lead to the latest form of their types. Lowered code does
// that as it goes, but maps and compiled code would not.
func (r *Runtime) Renew(variables []reflect.Value) {
	w := renewal{r, map[visit]bool{}, map[reflect.Type]bool{}}
	for _, v := range variables {
		w.renew(v)
	}
}

type renewal struct {
	*Runtime
	visited map[visit]bool
	holders map[reflect.Type]bool
}

type visit struct {
	address unsafe.Pointer
	length  int
	typ     reflect.Type
}

// mayHold reports whether values of a type may lead to an interface, other than inside the library's own structures.
func (w renewal) mayHold(t reflect.Type) bool {
	if holds, known := w.holders[t]; known {
		return holds
	}
	w.holders[t] = true // for a recursive type
	holds := false
	switch t.Kind() {
	case reflect.Interface:
		holds = true
	case reflect.Pointer, reflect.Slice, reflect.Array:
		holds = w.mayHold(t.Elem())
	case reflect.Map:
		holds = w.mayHold(t.Key()) || w.mayHold(t.Elem())
	case reflect.Struct:
		if path := t.PkgPath(); path == "" || path == rtabi.Package || path == "container/list" {
			for field := range t.Fields() {
				holds = holds || w.mayHold(field.Type)
			}
		}
	}
	w.holders[t] = holds
	return holds
}

// renew takes a variable, and reports whether it changed the variable itself.
func (w renewal) renew(v reflect.Value) (changed bool) {
	if !w.mayHold(v.Type()) || v.IsZero() {
		return false
	}
	switch v.Kind() {
	case reflect.Interface:
		latest := w.latest(v.Elem().Type())
		inner, innerChanged := w.renewCopy(rtabi.Cast(v.Elem(), latest))
		if changed = (innerChanged || latest != v.Elem().Type()) && latest.Implements(v.Type()); changed {
			v.Set(inner)
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			changed = w.renew(reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()) || changed // unexported too
		}
	case reflect.Array:
		for i := range v.Len() {
			changed = w.renew(v.Index(i)) || changed
		}
	default:
		w.follow(v)
	}
	return changed
}

func (w renewal) renewCopy(v reflect.Value) (reflect.Value, bool) {
	variable := reflect.New(v.Type()).Elem()
	variable.Set(v)
	return variable, w.renew(variable)
}

// follow renews what a pointer, a slice or a map refers to.
func (w renewal) follow(v reflect.Value) {
	key := visit{address: v.UnsafePointer(), typ: v.Type()}
	if v.Kind() == reflect.Slice {
		key.length = v.Len()
	}
	if w.visited[key] {
		return
	}
	w.visited[key] = true
	switch v.Kind() {
	case reflect.Pointer:
		w.renew(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			w.renew(v.Index(i))
		}
	case reflect.Map:
		var entries [][2]reflect.Value
		held := w.maps.lock(v.UnsafePointer())
		for key, elem := range v.Seq2() {
			entries = append(entries, [2]reflect.Value{key, elem})
		}
		w.maps.unlock(held)
		for _, entry := range entries {
			key, keyChanged := w.renewCopy(entry[0])
			if elem, elemChanged := w.renewCopy(entry[1]); keyChanged || elemChanged {
				w.replace(v, entry[0], key, elem)
			}
		}
	}
}

func (w renewal) replace(m, oldKey, key, elem reflect.Value) {
	defer w.maps.unlock(w.maps.lock(m.UnsafePointer()))
	m.SetMapIndex(oldKey, reflect.Value{})
	m.SetMapIndex(key, elem)
}

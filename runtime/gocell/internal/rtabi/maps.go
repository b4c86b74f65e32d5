package rtabi

import (
	"reflect"
	"unsafe"
)

// The runtime promises to keep these functions and their signatures (go.dev/issue/67401).

//go:linkname mapFind runtime.mapaccess2
func mapFind(t *Type, m, key unsafe.Pointer) (unsafe.Pointer, bool)

//go:linkname mapFindWord runtime.mapaccess2_fast64
func mapFindWord(t *Type, m unsafe.Pointer, key uint64) (unsafe.Pointer, bool)

//go:linkname mapFindString runtime.mapaccess2_faststr
func mapFindString(t *Type, m unsafe.Pointer, key string) (unsafe.Pointer, bool)

//go:linkname mapInsert runtime.mapassign
func mapInsert(t *Type, m, key unsafe.Pointer) unsafe.Pointer

//go:linkname mapInsertWord runtime.mapassign_fast64
func mapInsertWord(t *Type, m unsafe.Pointer, key uint64) unsafe.Pointer

//go:linkname mapInsertString runtime.mapassign_faststr
func mapInsertString(t *Type, m unsafe.Pointer, key string) unsafe.Pointer

//go:linkname mapDelete runtime.mapdelete
func mapDelete(t *Type, m, key unsafe.Pointer)

//go:linkname hash runtime.typehash
func hash(t *Type, key unsafe.Pointer, seed uintptr) uintptr

// A MapType works on the maps of a type. It takes a map's value, and the address of a key.
type MapType struct {
	Elem  *Type
	typ   *Type
	boxed *Type        // of the keys, if they may hold an interface
	key   reflect.Kind // Int or String if the runtime has a quicker way for the keys, and else Invalid
}

// MapTypeOf returns the operations of a map type.
func MapTypeOf(t reflect.Type) *MapType {
	const largestInline = 128 // larger elements are kept behind pointers, which the quicker ways do not follow
	m := &MapType{Elem: TypeOf(t.Elem()), typ: TypeOf(t)}
	if holdsInterface(t.Key()) {
		m.boxed = TypeOf(t.Key())
	}
	if t.Elem().Size() <= largestInline {
		switch t.Key().Kind() {
		case reflect.Int, reflect.Int64, reflect.Uint, reflect.Uint64:
			m.key = reflect.Int
		case reflect.String:
			m.key = reflect.String
		}
	}
	return m
}

func holdsInterface(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return holdsInterface(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if holdsInterface(field.Type) {
				return true
			}
		}
	}
	return t.Kind() == reflect.Interface
}

// CheckKey panics if a key holds something that has no hash. After it, Find does not panic, nor Insert unless the map is nil.
func (t *MapType) CheckKey(key unsafe.Pointer) {
	if t.boxed != nil {
		hash(t.boxed, key, 0)
	}
}

// Find returns the address of a key's element, if it has one.
func (t *MapType) Find(m, key unsafe.Pointer) (elem unsafe.Pointer, found bool) {
	switch t.key {
	case reflect.Int:
		return mapFindWord(t.typ, m, *(*uint64)(key))
	case reflect.String:
		return mapFindString(t.typ, m, *(*string)(key))
	}
	return mapFind(t.typ, m, key)
}

// Insert returns the address of a key's element, which is zero if the key is new.
func (t *MapType) Insert(m, key unsafe.Pointer) unsafe.Pointer {
	switch t.key {
	case reflect.Int:
		return mapInsertWord(t.typ, m, *(*uint64)(key))
	case reflect.String:
		return mapInsertString(t.typ, m, *(*string)(key))
	}
	return mapInsert(t.typ, m, key)
}

// Delete is the built-in delete.
func (t *MapType) Delete(m, key unsafe.Pointer) { mapDelete(t.typ, m, key) }

package rtypes

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

// Erase returns the type that yaegi sees for a real type. Basic types lose their names; the i-th field of a struct is
// called Fi; a variadic parameter is a slice; a map or channel is an opaque pointer; and an interface is a struct of
// two, of which F0 is nil if the interface is.
func (table *Table) Erase(t reflect.Type) reflect.Type {
	if erased := table.erased[t]; erased != nil {
		return erased
	}
	if t.Name() == "" {
		table.erased[t] = table.eraseStructure(t)
		return table.erased[t]
	}
	if draft, recursive := table.erasing[t]; recursive {
		if draft == nil {
			draft = new(rtabi.Declare(rtabi.Package, fmt.Sprintf("main.R%p", t), t, 0))
			table.erasing[t] = draft
		}
		return draft.Type
	}
	table.erasing[t] = nil
	erased := table.eraseStructure(t)
	if draft := table.erasing[t]; draft != nil {
		draft.Define(erased)
		erased = draft.Type
	}
	delete(table.erasing, t)
	table.erased[t] = erased
	return erased
}

func (table *Table) eraseStructure(t reflect.Type) reflect.Type {
	switch t.Kind() {
	case reflect.Map, reflect.Chan, reflect.UnsafePointer:
		return reflect.TypeFor[*byte]()
	case reflect.Interface:
		return reflect.TypeFor[struct{ F0, F1 *byte }]()
	case reflect.Pointer:
		return reflect.PointerTo(table.Erase(t.Elem()))
	case reflect.Slice:
		return reflect.SliceOf(table.Erase(t.Elem()))
	case reflect.Array:
		return reflect.ArrayOf(t.Len(), table.Erase(t.Elem()))
	case reflect.Func:
		return reflect.FuncOf(table.EraseAll(slices.Collect(t.Ins())), table.EraseAll(slices.Collect(t.Outs())), false)
	case reflect.Struct:
		fields := make([]reflect.StructField, t.NumField())
		for i := range fields {
			field := t.Field(i)
			fields[i] = reflect.StructField{Name: "F" + strconv.Itoa(i), Type: field.Type}
			if field.IsExported() || field.Anonymous || field.PkgPath == rtabi.Package { // cells reach no others
				fields[i].Type = table.Erase(field.Type)
			}
		}
		return reflect.StructOf(fields)
	}
	kind, _ := basicKind(t.Kind())
	return basics[kind]
}

// EraseAll erases each type of a list.
func (table *Table) EraseAll(list []reflect.Type) []reflect.Type {
	erased := make([]reflect.Type, len(list))
	for i, t := range list {
		erased[i] = table.Erase(t)
	}
	return erased
}

// Package rtypes relates three views of a type: the checker's (go/types), the real one that compiled code sees
// (reflect), and the erased one that yaegi sees, which has the same memory layout but no names, methods or interfaces.
package rtypes

import (
	"fmt"
	"go/types"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/catalog"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

// A Table holds the real types that a session has forged. Only Latest is safe for concurrent use.
type Table struct {
	catalog *catalog.Catalog
	forged  map[string]*forged // by Key
	origins map[reflect.Type]types.Type
	erased  map[reflect.Type]reflect.Type
	erasing map[reflect.Type]*rtabi.Draft // with a draft once the type is known to be recursive
	// A type that gains or changes a method in a later cell is forged again. These lead from the old to the new.
	generations map[string][]reflect.Type // by Layout
	successors  sync.Map
	successions atomic.Int64
}

type forged struct {
	typ     reflect.Type
	methods map[string]rtabi.Method
}

// NewTable returns an empty table.
func NewTable(c *catalog.Catalog) *Table {
	return &Table{catalog: c, forged: map[string]*forged{}, origins: map[reflect.Type]types.Type{},
		erased: map[reflect.Type]reflect.Type{}, erasing: map[reflect.Type]*rtabi.Draft{}, generations: map[string][]reflect.Type{}}
}

// Latest returns the type that values of type t have now, given the methods that cells have declared since.
func (table *Table) Latest(t reflect.Type) reflect.Type {
	if table.Successions() == 0 {
		return t
	}
	if successor, ok := table.successors.Load(t); ok {
		return successor.(reflect.Type)
	}
	if t.Name() == "" {
		switch t.Kind() {
		case reflect.Pointer:
			return reflect.PointerTo(table.Latest(t.Elem()))
		case reflect.Slice:
			return reflect.SliceOf(table.Latest(t.Elem()))
		case reflect.Array:
			return reflect.ArrayOf(t.Len(), table.Latest(t.Elem()))
		case reflect.Map:
			return reflect.MapOf(table.Latest(t.Key()), table.Latest(t.Elem()))
		}
	}
	return t
}

// Successions counts the changes to what Latest returns.
func (table *Table) Successions() int64 { return table.successions.Load() }

var basics = [...]reflect.Type{
	types.Bool: reflect.TypeFor[bool](), types.String: reflect.TypeFor[string](), types.UnsafePointer: reflect.TypeFor[unsafe.Pointer](),
	types.Int: reflect.TypeFor[int](), types.Int8: reflect.TypeFor[int8](), types.Int16: reflect.TypeFor[int16](),
	types.Int32: reflect.TypeFor[int32](), types.Int64: reflect.TypeFor[int64](), types.Uint: reflect.TypeFor[uint](),
	types.Uint8: reflect.TypeFor[uint8](), types.Uint16: reflect.TypeFor[uint16](), types.Uint32: reflect.TypeFor[uint32](),
	types.Uint64: reflect.TypeFor[uint64](), types.Uintptr: reflect.TypeFor[uintptr](),
	types.Float32: reflect.TypeFor[float32](), types.Float64: reflect.TypeFor[float64](),
	types.Complex64: reflect.TypeFor[complex64](), types.Complex128: reflect.TypeFor[complex128](),
}

func basicKind(kind reflect.Kind) (types.BasicKind, bool) {
	for i, t := range basics {
		if t != nil && t.Kind() == kind {
			return types.BasicKind(i), true
		}
	}
	return 0, false
}

// Checked returns the checker's view of a real type.
func (table *Table) Checked(t reflect.Type) (checked types.Type, err error) {
	part := func(t reflect.Type) types.Type {
		checked, partErr := table.Checked(t)
		if partErr != nil {
			err = partErr
		}
		return checked
	}
	kind, isBasic := basicKind(t.Kind())
	switch {
	case table.origins[t] != nil:
		checked = table.origins[t]
	case t.PkgPath() != "":
		checked = table.catalog.Declared(t)
	case t == reflect.TypeFor[error]():
		checked = types.Universe.Lookup("error").Type()
	case t == reflect.TypeFor[any]():
		checked = types.Universe.Lookup("any").Type()
	case isBasic:
		checked = types.Typ[kind]
	default:
		checked = checkedComposite(t, part)
	}
	if checked == nil {
		return types.Typ[types.Invalid], fmt.Errorf("cells do not know the type %s", t)
	}
	return checked, err
}

func checkedComposite(t reflect.Type, part func(reflect.Type) types.Type) types.Type {
	switch t.Kind() {
	case reflect.Pointer:
		return types.NewPointer(part(t.Elem()))
	case reflect.Slice:
		return types.NewSlice(part(t.Elem()))
	case reflect.Array:
		return types.NewArray(part(t.Elem()), int64(t.Len()))
	case reflect.Map:
		return types.NewMap(part(t.Key()), part(t.Elem()))
	case reflect.Chan:
		direction := map[reflect.ChanDir]types.ChanDir{reflect.SendDir: types.SendOnly, reflect.RecvDir: types.RecvOnly}
		return types.NewChan(direction[t.ChanDir()], part(t.Elem()))
	case reflect.Func:
		var params, results []*types.Var
		for in := range t.Ins() {
			params = append(params, types.NewParam(0, nil, "", part(in)))
		}
		for out := range t.Outs() {
			results = append(results, types.NewParam(0, nil, "", part(out)))
		}
		return types.NewSignatureType(nil, nil, nil, types.NewTuple(params...), types.NewTuple(results...), t.IsVariadic())
	case reflect.Struct:
		var fields []*types.Var
		var tags []string
		for f := range t.Fields() {
			fields = append(fields, types.NewField(0, types.NewPackage(f.PkgPath, ""), f.Name, part(f.Type), f.Anonymous))
			tags = append(tags, string(f.Tag))
		}
		return types.NewStruct(fields, tags)
	}
	return nil
}

package rtypes

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

// A Mapper finds or forges real types for one compilation. It panics with a Refusal if there can be none.
type Mapper struct {
	*Table
	cache     map[types.Type]reflect.Type
	added     []string
	instances []types.Type // of generic types, among those added
	// Unbound lists the methods whose entries the compilation has yet to point at code.
	Unbound []Method
}

// A Refusal says why a type cannot be used.
type Refusal string

// A Method is an entry in a method table.
type Method struct {
	Receiver types.Type
	Func     *types.Func
	Entry    rtabi.Entry
}

// Mapper starts a compilation.
func (table *Table) Mapper() *Mapper {
	return &Mapper{Table: table, cache: map[types.Type]reflect.Type{}}
}

// Discard forgets the types forged for a compilation that failed.
func (m *Mapper) Discard() {
	for _, key := range m.added {
		delete(m.forged, key)
	}
}

// Commit ends a compilation that declared some types.
func (m *Mapper) Commit(declared []types.Type) {
	for _, t := range append(m.instances, declared...) {
		m.promote(t)
	}
}

// promote makes t the type of values whose own type differs from it only in its methods.
func (m *Mapper) promote(t types.Type) {
	layout, latest := Layout(t), m.Real(t)
	if !slices.Contains(m.generations[layout], latest) {
		m.generations[layout] = append(m.generations[layout], latest)
	}
	m.successors.Delete(latest)
	for _, earlier := range m.generations[layout] {
		if earlier == latest {
			continue
		}
		if previous, _ := m.successors.Swap(earlier, latest); previous != latest {
			m.successions.Add(1)
		}
	}
}

// Real returns the type that compiled code sees. The type must have no type parameters left in it.
func (m *Mapper) Real(t types.Type) reflect.Type {
	t = types.Unalias(types.Default(t))
	if m.cache[t] == nil {
		m.cache[t] = m.build(t)
	}
	return m.cache[t]
}

// RealAll maps each type of a list.
func (m *Mapper) RealAll(list []types.Type) []reflect.Type {
	mapped := make([]reflect.Type, len(list))
	for i, t := range list {
		mapped[i] = m.Real(t)
	}
	return mapped
}

func (m *Mapper) build(t types.Type) reflect.Type {
	switch t := t.(type) {
	case *types.Named:
		if t.Obj().Pkg() == nil {
			return reflect.TypeFor[error]()
		}
		if DeclaredInCell(t) || t.TypeArgs().Len() > 0 {
			return m.forge(t, t.Obj().Pkg().Path())
		}
		if compiled := m.catalog.Compiled(t.Obj()); compiled != nil {
			return compiled
		}
		panic(Refusal(fmt.Sprintf("the type %s is not available in cells", t)))
	case *types.Struct:
		if slices.ContainsFunc(slices.Collect(t.Fields()), (*types.Var).Embedded) {
			return m.forge(t, "")
		}
	case *types.Interface:
		if t.NumMethods() > 0 {
			return m.forge(t, "")
		}
	}
	return m.structure(t, m.Real)
}

// structure builds an unnamed type out of the parts that part gives. No field of it is embedded.
func (m *Mapper) structure(t types.Type, part func(types.Type) reflect.Type) reflect.Type {
	switch t := t.(type) {
	case *types.Basic:
		return basics[t.Kind()]
	case *types.Pointer:
		return reflect.PointerTo(part(t.Elem()))
	case *types.Slice:
		return reflect.SliceOf(part(t.Elem()))
	case *types.Array:
		const limit = 1 << 31 // as for a global variable in compiled Go
		elem := part(t.Elem())
		if float64(t.Len())*float64(elem.Size()) > limit {
			panic(Refusal(fmt.Sprintf("the array type %s is larger than 2 GB; use a slice", Format(t))))
		}
		return reflect.ArrayOf(int(t.Len()), elem)
	case *types.Chan:
		direction := [...]reflect.ChanDir{types.SendRecv: reflect.BothDir, types.SendOnly: reflect.SendDir, types.RecvOnly: reflect.RecvDir}
		return reflect.ChanOf(direction[t.Dir()], part(t.Elem()))
	case *types.Map:
		return reflect.MapOf(part(t.Key()), part(t.Elem()))
	case *types.Signature:
		return reflect.FuncOf(m.RealAll(TypesOf(t.Params())), m.RealAll(TypesOf(t.Results())), t.Variadic())
	case *types.Struct:
		fields := make([]reflect.StructField, t.NumFields())
		for i := range fields {
			fields[i] = reflect.StructField{Name: t.Field(i).Name(), Type: part(t.Field(i).Type()), Tag: reflect.StructTag(t.Tag(i))}
			if !t.Field(i).Exported() {
				fields[i].PkgPath = t.Field(i).Pkg().Path()
			}
		}
		return reflect.StructOf(fields)
	case *types.Interface:
		var methods []rtabi.Method
		for method := range t.Methods() {
			methods = append(methods, rtabi.Method{Name: method.Name(), Type: m.Real(method.Type())})
		}
		if methods == nil {
			return reflect.TypeFor[any]()
		}
		return rtabi.Interface(Format(t), methods)
	}
	panic(Refusal(fmt.Sprintf("the type %s has no values", t)))
}

// shape returns a type with the kind and memory layout of t, without following anything that could lead back to t.
func (m *Mapper) shape(t types.Type) reflect.Type {
	if named, ok := types.Unalias(t).(*types.Named); ok && !DeclaredInCell(named) && named.TypeArgs().Len() == 0 {
		return m.Real(t)
	}
	word := func(types.Type) reflect.Type { return reflect.TypeFor[int]() }
	switch t := t.Underlying().(type) {
	case *types.Struct, *types.Array:
		return m.structure(t, m.shape)
	case *types.Signature:
		list := func(n int) []reflect.Type { return slices.Repeat([]reflect.Type{reflect.TypeFor[[]int]()}, n) }
		return reflect.FuncOf(list(t.Params().Len()), list(t.Results().Len()), t.Variadic())
	case *types.Interface:
		if t.NumMethods() > 0 {
			return reflect.TypeFor[error]()
		}
	}
	return m.structure(t.Underlying(), word)
}

func (m *Mapper) forge(t types.Type, pkgPath string) reflect.Type {
	key := Key(t)
	if known := m.forged[key]; known != nil {
		if !slices.Contains(m.added, key) {
			m.listUnbound(t, known, false)
		}
		return known.typ
	}
	own, all := methodsOf(t), methodsOf(types.NewPointer(t))
	name := types.TypeString(t, (*types.Package).Name)
	draft := rtabi.Declare(pkgPath, strings.ReplaceAll(name, ", ", ","), m.shape(t), len(own))
	pointer := draft.DeclarePointer(len(all))
	result := &forged{typ: draft.Type, methods: map[string]rtabi.Method{}}
	m.forged[key], m.origins[draft.Type], m.added = result, t, append(m.added, key)

	draft.Define(m.structure(t.Underlying(), m.Real))
	if s, ok := t.Underlying().(*types.Struct); ok && s.NumFields() > 0 {
		draft.Embed(func(i int) bool { return s.Field(i).Embedded() })
	}
	var ownTable, pointerTable []rtabi.Method
	for _, fn := range all {
		method := rtabi.Method{Name: fn.Name(), Type: m.Real(fn.Type()), ByPointer: newEntry()}
		if slices.ContainsFunc(own, func(f *types.Func) bool { return f.Name() == fn.Name() }) {
			method.ByValue = newEntry()
			ownTable = append(ownTable, method)
		}
		result.methods[fn.Name()] = method
		pointerTable = append(pointerTable, rtabi.Method{Name: method.Name, Type: method.Type, ByValue: method.ByPointer})
	}
	draft.SetMethods(ownTable)
	pointer.SetMethods(pointerTable)
	m.listUnbound(t, result, true)
	if named, ok := t.(*types.Named); ok && named.TypeArgs().Len() > 0 {
		m.instances = append(m.instances, t)
	}
	return draft.Type
}

// listUnbound queues all methods of a new type. Of an old one it queues those of generic types, which each
// compilation instantiates afresh; the others are called through variables that a later definition updates.
func (m *Mapper) listUnbound(t types.Type, f *forged, isNew bool) {
	for _, fn := range methodsOf(types.NewPointer(t)) {
		if method := f.methods[fn.Name()]; isNew || fn.Origin() != fn {
			m.Unbound = append(m.Unbound, Method{types.NewPointer(t), fn, method.ByPointer})
			if method.ByValue != (rtabi.Entry{}) {
				m.Unbound = append(m.Unbound, Method{t, fn, method.ByValue})
			}
		}
	}
}

// methodsOf returns the method set of a concrete type, less what cells cannot call.
func methodsOf(t types.Type) []*types.Func {
	if types.IsInterface(t) {
		return nil
	}
	var methods []*types.Func
	for selection := range types.NewMethodSet(t).Methods() {
		fn := selection.Obj().(*types.Func)
		if fn.Pkg() == nil || fn.Pkg().Path() == rtabi.Package || fn.Exported() && fn.Origin() == fn {
			methods = append(methods, fn)
		}
	}
	return methods
}

func newEntry() rtabi.Entry {
	entry, err := rtabi.NewEntry()
	if err != nil {
		panic(Refusal(err.Error()))
	}
	return entry
}

// Qualifier names packages as a cell would.
func Qualifier(pkg *types.Package) string {
	if pkg.Path() == rtabi.Package {
		return ""
	}
	return pkg.Name()
}

// Format writes a type as a cell would.
func Format(t types.Type) string { return types.TypeString(t, Qualifier) }

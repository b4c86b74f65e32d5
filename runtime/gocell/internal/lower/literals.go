package lower

import (
	"go/ast"
	"go/constant"
	"go/types"
	"reflect"
	"slices"

	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

// literal builds a composite literal in a variable of its own. If t is a pointer, the result is the literal's address.
func (f *function) literal(e *ast.CompositeLit, t types.Type) operand {
	f.at(e.Pos())
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		p := f.allocate(pointer.Elem())
		f.fill(pointee(p.code, pointer.Elem()), e)
		return f.relabel(p, t)
	}
	result := f.temp(t)
	switch t.Underlying().(type) {
	case *types.Struct, *types.Array:
		f.store(result, f.zero(t))
	}
	f.fill(result, e)
	return result
}

// fill stores a literal in a variable, which for a struct or an array is zero already.
func (f *function) fill(to operand, e *ast.CompositeLit) {
	switch t := to.typ.Underlying().(type) {
	case *types.Struct:
		for _, element := range f.elements(e, to.typ) {
			busy := len(f.busy)
			if v := f.operand(element.value); t.Field(element.index).Name() != "_" {
				f.store(f.field(to, element.index), f.assignable(v, element.typ))
			}
			f.release(busy)
		}
	case *types.Map:
		f.store(to, f.host(f.runtime.Make(f.types.Real(to.typ)), nil, to.typ)[0])
		for _, element := range e.Elts {
			busy, pair := len(f.busy), element.(*ast.KeyValueExpr)
			f.mapSet(to, f.assignable(f.operand(pair.Key), t.Key()), f.operand(pair.Value))
			f.release(busy)
		}
	case *types.Array:
		f.fillElements(to, t.Elem(), f.elements(e, to.typ))
	case *types.Slice:
		elements := f.elements(e, to.typ)
		f.store(to, f.makeSlice(to.typ, lengthOf(elements)))
		f.fillElements(to, t.Elem(), elements)
	}
}

// An element is part of the literal of a struct, an array or a slice.
type element struct {
	index int
	typ   types.Type
	value ast.Expr
}

func (f *function) elements(e *ast.CompositeLit, t types.Type) []element {
	list, index := make([]element, len(e.Elts)), 0
	fields, isStruct := t.Underlying().(*types.Struct)
	for i, value := range e.Elts {
		if pair, ok := value.(*ast.KeyValueExpr); ok && isStruct {
			name := pair.Key.(*ast.Ident).Name
			index, value = slices.IndexFunc(slices.Collect(fields.Fields()), func(v *types.Var) bool { return v.Name() == name }), pair.Value
		} else if ok {
			key, _ := constant.Int64Val(constant.ToInt(f.source.Info.Types[pair.Key].Value))
			index, value = int(key), pair.Value
		}
		if isStruct {
			list[i] = element{index, fields.Field(index).Type(), value}
		} else {
			list[i] = element{index, t.Underlying().(interface{ Elem() types.Type }).Elem(), value}
		}
		index++
	}
	return list
}

func lengthOf(elements []element) (length int) {
	for _, element := range elements {
		length = max(length, element.index+1)
	}
	return length
}

func (f *function) fillElements(to operand, elem types.Type, elements []element) {
	if len(elements) > 4 {
		elements = f.fillConstants(to, elem, elements)
	}
	for _, element := range elements {
		busy := len(f.busy)
		v := f.assignable(f.operand(element.value), elem)
		f.store(f.element(to, f.integer(element.index)), v)
		f.release(busy)
	}
}

// fillConstants stores the elements that are made of constants in one step, as a table of data may have very many, and
// returns the others.
func (f *function) fillConstants(to operand, elem types.Type, elements []element) (others []element) {
	var parts []constantPart
	for _, element := range elements {
		if set := f.constantSetter(element.value, elem); set != nil {
			parts = append(parts, constantPart{element.index, set})
		} else {
			others = append(others, element)
		}
	}
	if parts != nil {
		f.hostErased(func(in []reflect.Value) []reflect.Value { setParts(in[0].Elem(), parts); return nil }, []operand{f.addressOf(to)})
	}
	return others
}

type constantPart struct {
	index int // of an element or a field
	set   func(reflect.Value)
}

func setParts(whole reflect.Value, parts []constantPart) {
	for _, part := range parts {
		if whole.Kind() == reflect.Struct {
			part.set(whole.Field(part.index))
		} else {
			part.set(whole.Index(part.index))
		}
	}
}

// constantSetter returns what stores a constant, or nested literals of them, in a zero variable of the erasure of t.
// For any other expression it returns nil.
func (f *function) constantSetter(e ast.Expr, t types.Type) func(reflect.Value) {
	if v, ok := f.constantOf(e); ok && is(t, types.IsConstType) {
		return func(to reflect.Value) { to.Set(v) }
	}
	literal, ok := e.(*ast.CompositeLit)
	if _, isMap := t.Underlying().(*types.Map); !ok || isMap || isScalar(t) || types.IsInterface(t) {
		return nil
	}
	if fields, ok := t.Underlying().(*types.Struct); ok && slices.ContainsFunc(slices.Collect(fields.Fields()), isIrregular) {
		return nil
	}
	var parts []constantPart
	elements := f.elements(literal, t)
	for _, element := range elements {
		set := f.constantSetter(element.value, element.typ)
		if set == nil {
			return nil
		}
		parts = append(parts, constantPart{element.index, set})
	}
	length := lengthOf(elements)
	return func(to reflect.Value) {
		if to.Kind() == reflect.Slice {
			to.Set(reflect.MakeSlice(to.Type(), length, length))
		}
		setParts(to, parts)
	}
}

// isIrregular reports whether a field is never set, or belongs to a struct that may differ between systems.
func isIrregular(field *types.Var) bool {
	return field.Name() == "_" || !field.Exported() && field.Pkg().Path() != rtabi.Package
}

func (f *function) makeSlice(t types.Type, length int) operand {
	if length > 1<<16 {
		return f.host(f.runtime.Make(f.types.Real(t)), []operand{f.integer(length)}, t)[0]
	}
	return f.compute(t, "make("+f.module.typeName(f.erased(t))+", "+f.integer(length).code+")")
}

// pack returns the slice that a variadic parameter receives.
func (f *function) pack(t types.Type, values []operand) operand {
	if len(values) == 0 {
		return f.zero(t)
	}
	slice := f.makeSlice(t, len(values))
	for i, v := range values {
		busy := len(f.busy)
		v = f.assignable(v, t.Underlying().(*types.Slice).Elem())
		f.store(f.element(slice, f.integer(i)), v)
		f.release(busy)
	}
	return slice
}

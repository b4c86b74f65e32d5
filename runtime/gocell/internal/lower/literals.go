package lower

import (
	"go/ast"
	"go/constant"
	"go/types"
	"reflect"
	"slices"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

// literal builds a composite literal in a variable of its own. If t is a pointer, the result is the literal's address.
func (f *function) literal(e *ast.CompositeLit, t types.Type) operand {
	f.at(e.Pos())
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		p := f.allocate(pointer.Elem())
		f.fill(pointee(p, pointer.Elem()), e)
		return f.relabel(p, t)
	}
	if v, ok := f.constantLiteral(e, t); ok {
		return v
	}
	result := f.temp(t)
	switch t.Underlying().(type) {
	case *types.Struct, *types.Array:
		f.store(result, f.zero(t))
	}
	f.fill(result, e)
	return result
}

// constantLiteral builds a small literal of constants now, so that a loop only has to copy it.
func (f *function) constantLiteral(e *ast.CompositeLit, t types.Type) (v operand, ok bool) {
	const largest = 1 << 12 // bytes
	erased := f.erased(t)
	element, size := erased, erased.Size()
	if erased.Kind() == reflect.Slice {
		element, size = erased.Elem(), erased.Elem().Size()*uintptr(lengthOf(f.elements(e, t)))
	}
	if len(e.Elts) == 0 || size > largest || !isFlat(element) {
		return operand{}, false
	}
	set := f.constantSetter(e, t)
	if set == nil {
		return operand{}, false
	}
	template := reflect.New(erased)
	set(template.Elem())
	if erased.Kind() == reflect.Slice {
		return f.primitive(host.Clone(erased), []operand{f.hostVariable(template, t)}, t)[0], true
	}
	return f.copyOf(f.hostVariable(template, t)), true
}

// isFlat reports whether a copy of a value shares nothing with it that could change.
func isFlat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isFlat(t.Elem())
	case reflect.Struct:
		return !slices.ContainsFunc(slices.Collect(t.Fields()), func(field reflect.StructField) bool { return !isFlat(field.Type) })
	}
	return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String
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
		f.store(to, f.make(to.typ))
		for _, element := range e.Elts {
			busy, pair := len(f.busy), element.(*ast.KeyValueExpr)
			f.mapSet(to, f.assignable(f.operand(pair.Key), t.Key()), f.operand(pair.Value))
			f.release(busy)
		}
	case *types.Array:
		f.fillElements(to, t.Elem(), f.elements(e, to.typ))
	case *types.Slice:
		elements := f.elements(e, to.typ)
		f.store(to, f.make(to.typ, f.integer(lengthOf(elements))))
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
	const fewest = 32 // below which plain stores are quicker
	if len(elements) >= fewest {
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

// pack returns the slice that a variadic parameter receives.
func (f *function) pack(t types.Type, values []operand) operand {
	if len(values) == 0 {
		return f.zero(t)
	}
	slice := f.make(t, f.integer(len(values)))
	for i, v := range values {
		busy := len(f.busy)
		v = f.assignable(v, t.Underlying().(*types.Slice).Elem())
		f.store(f.element(slice, f.integer(i)), v)
		f.release(busy)
	}
	return slice
}

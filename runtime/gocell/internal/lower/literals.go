package lower

import (
	"go/ast"
	"go/constant"
	"go/types"
	"reflect"
	"slices"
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
		for i, element := range e.Elts {
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				name := pair.Key.(*ast.Ident).Name
				i, element = slices.IndexFunc(slices.Collect(t.Fields()), func(v *types.Var) bool { return v.Name() == name }), pair.Value
			}
			busy := len(f.busy)
			if v := f.operand(element); t.Field(i).Name() != "_" {
				f.store(f.field(to, i), f.assignable(v, t.Field(i).Type()))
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
		f.fillElements(to, t.Elem(), f.elements(e))
	case *types.Slice:
		elements, length := f.elements(e), 0
		for _, element := range elements {
			length = max(length, element.index+1)
		}
		f.store(to, f.makeSlice(to.typ, length))
		f.fillElements(to, t.Elem(), elements)
	}
}

type element struct {
	index int
	value ast.Expr
}

func (f *function) elements(e *ast.CompositeLit) []element {
	list, index := make([]element, len(e.Elts)), 0
	for i, value := range e.Elts {
		if pair, ok := value.(*ast.KeyValueExpr); ok {
			key, _ := constant.Int64Val(constant.ToInt(f.source.Info.Types[pair.Key].Value))
			index, value = int(key), pair.Value
		}
		list[i] = element{index, value}
		index++
	}
	return list
}

func (f *function) fillElements(to operand, elem types.Type, elements []element) {
	if is(elem, types.IsConstType) && len(elements) > 4 {
		elements = f.fillConstants(to, elements)
	}
	for _, element := range elements {
		busy := len(f.busy)
		v := f.assignable(f.operand(element.value), elem)
		f.store(f.element(to, f.integer(element.index)), v)
		f.release(busy)
	}
}

// fillConstants stores the constant elements in one step, as a table of data may have many, and returns the others.
func (f *function) fillConstants(to operand, elements []element) (others []element) {
	var indexes []int
	var values []reflect.Value
	for _, element := range elements {
		if v, ok := f.constantOf(element.value); ok {
			indexes, values = append(indexes, element.index), append(values, v)
		} else {
			others = append(others, element)
		}
	}
	f.hostErased(func(in []reflect.Value) []reflect.Value {
		for i, v := range values {
			in[0].Elem().Index(indexes[i]).Set(v)
		}
		return nil
	}, []operand{f.addressOf(to)})
	return others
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

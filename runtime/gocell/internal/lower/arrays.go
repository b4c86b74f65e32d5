package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
)

// arrayAccess returns a call of At or Set on a quench.Array that finds the element itself, since a variadic call would
// allocate its indexes. The method is called only for indexes that are wrong, so that it reports them.
func (f *function) arrayAccess(e *ast.CallExpr) (c call, ok bool) {
	selector, ok := ast.Unparen(e.Fun).(*ast.SelectorExpr)
	if !ok || e.Ellipsis.IsValid() || selector.Sel.Name != "At" && selector.Sel.Name != "Set" {
		return call{}, false
	}
	selection := f.source.Info.Selections[selector]
	if selection == nil || selection.Kind() != types.MethodVal || f.types.Real(f.typeOf(selector.X)) != reflect.TypeFor[array.Array]() {
		return call{}, false
	}
	operands := append([]operand{f.operand(selector.X)}, f.values(e.Args...)...)
	f.at(selector.Sel.Pos())
	return call{operands, func(f *function, operands []operand) []operand {
		a, values, indexes := operands[0], operands[1:1], operands[1:]
		if selector.Sel.Name == "Set" {
			values, indexes = operands[1:2], operands[2:]
		}
		wrong, done := new(ir.Label), new(ir.Label)
		element := f.index(f.fieldNamed(a, "Data"), f.arrayOffset(a, indexes, wrong))
		var results []operand
		if len(values) > 0 {
			f.store(element, values[0])
		} else {
			results = []operand{f.copyOf(element)}
		}
		f.goTo(done)
		f.emit(wrong)
		method := f.method(a, selection.Obj())
		method.run(f, slices.Concat(method.operands, values, []operand{f.pack(types.NewSlice(intType), indexes)}))
		f.emit(done)
		return results
	}}, true
}

func (f *function) fieldNamed(v operand, name string) operand {
	_, path, _ := types.LookupFieldOrMethod(v.typ, false, nil, name)
	return f.field(v, path[0])
}

// arrayOffset returns the row-major offset of an element, or jumps to a label if the array has none at those indexes.
func (f *function) arrayOffset(a operand, indexes []operand, wrong *ir.Label) operand {
	shape := f.fieldNamed(a, "Shape")
	size := func(axis int) operand { return f.element(shape, f.integer(axis)) }
	f.goToIf(f.compare(f.length("len", shape), token.EQL, f.integer(len(indexes))), false, wrong)
	for axis, index := range indexes {
		f.goToIf(f.compare(index, token.LSS, f.integer(0)), true, wrong)
		f.goToIf(f.compare(index, token.LSS, size(axis)), false, wrong)
	}
	if len(indexes) == 0 {
		return f.integer(0)
	}
	offset := indexes[0]
	for axis := 1; axis < len(indexes); axis++ {
		offset = f.apply(f.apply(offset, token.MUL, size(axis)), token.ADD, indexes[axis])
	}
	return offset
}

package lower

import (
	"go/ast"
	"go/types"
	"reflect"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
)

// arrayAccess returns a call of At or Set on a quench.Array. As an ordinary variadic call it would allocate its indexes.
func (f *function) arrayAccess(e *ast.CallExpr) (c call, ok bool) {
	selector, ok := ast.Unparen(e.Fun).(*ast.SelectorExpr)
	if !ok || e.Ellipsis.IsValid() || len(e.Args) < 1 || len(e.Args) > host.MostIndexes {
		return call{}, false
	}
	selection, name := f.source.Info.Selections[selector], selector.Sel.Name
	if selection == nil || selection.Kind() != types.MethodVal || name != "At" && name != "Set" {
		return call{}, false
	}
	if f.types.Real(f.typeOf(selector.X)) != reflect.TypeFor[array.Array]() {
		return call{}, false
	}
	operands := append([]operand{f.operand(selector.X)}, f.values(e.Args...)...)
	f.at(selector.Sel.Pos())
	return call{operands, func(f *function, operands []operand) []operand {
		if name == "At" {
			indexes := operands[1:]
			return f.primitive(host.ArrayAt(len(indexes)), []operand{operands[0], f.indexList(indexes)}, types.Typ[types.Float64])
		}
		indexes := operands[2:]
		return f.primitive(host.ArraySet(len(indexes)), []operand{operands[0], f.indexList(indexes), operands[1]})
	}}, true
}

func (f *function) indexList(indexes []operand) operand {
	list := f.temp(types.NewArray(intType, int64(len(indexes))))
	for i, index := range indexes {
		f.store(f.element(list, f.integer(i)), index)
	}
	return list
}

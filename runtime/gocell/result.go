package gocell

import (
	"fmt"
	"go/ast"
	"go/types"
	"strings"

	"github.com/quench-mrf/quench/runtime/gocell/internal/check"
	"github.com/quench-mrf/quench/runtime/gocell/internal/source"
)

// A Tuple is the value of a call with several results.
type Tuple []any

func (t Tuple) String() string {
	return "(" + strings.TrimSuffix(fmt.Sprintf(strings.Repeat("%v, ", len(t)), t...), ", ") + ")"
}

// shownValue chooses what a cell shows of its last expression. A call's trailing error is left out if it is nil, and
// fails the cell if it is not; and nobody wants to see how many bytes were printed.
func shownValue(plan *check.Plan, values []any) (value any, hasValue bool, err error) {
	if len(values) == 0 {
		return nil, false, nil
	}
	if call, ok := ast.Unparen(plan.Result).(*ast.CallExpr); ok {
		name := types.ExprString(call.Fun)
		if returnsError(plan.Info.TypeOf(call)) && name != "errors.New" && name != "fmt.Errorf" {
			if err, _ := values[len(values)-1].(error); err != nil {
				return nil, false, &Error{"Error", source.Error{Place: plan.Main.Cell.At(call.Pos()), Message: fmt.Sprint(err)}.Error(), err}
			}
			values = values[:len(values)-1]
			if strings.HasPrefix(name, "fmt.") || strings.Contains(name, ".Write") {
				values = nil
			}
		}
		if name == "copy" {
			values = nil
		}
	}
	switch len(values) {
	case 0:
		return nil, false, nil
	case 1:
		return values[0], true, nil
	}
	return Tuple(values), true, nil
}

func returnsError(t types.Type) bool {
	if tuple, ok := t.(*types.Tuple); ok {
		t = tuple.At(tuple.Len() - 1).Type()
	}
	return t == types.Universe.Lookup("error").Type()
}

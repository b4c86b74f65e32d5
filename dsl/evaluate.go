package dsl

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/dsl/internal/check"
	"github.com/quench-mrf/quench/dsl/internal/lower"
	"github.com/quench-mrf/quench/dsl/internal/vm"
	"github.com/quench-mrf/quench/grammar"
)

// Scope gives Evaluate its free names and files. Each field may be nil.
type Scope struct {
	// Lookup returns the value of a name, or false if there is none.
	Lookup func(name string) (Value, bool, error)
	// Names lists what Lookup knows, for did-you-mean.
	Names func() []string
	// Load returns the contents of the file that a string names.
	Load func(path string) (Value, error)
	// LoadPart returns what a file holds beside its values, for alpha("a.png"), indexes("a.png") and spacing("a.nii").
	LoadPart func(path, part string) (array.Array, error)
}

// Evaluate computes an argument of a solve statement. A lone name or string is returned as the scope gives it,
// and a literal whose rows differ in length is Sets.
func Evaluate(ctx context.Context, expr grammar.Expr, scope Scope) (Value, error) {
	in := inputs{Scope: scope, names: map[string]lower.Argument{}, files: map[*grammar.String]lower.Argument{}}
	info, err := check.Expr(expr, check.Outside{Has: in.lookup, Names: scope.Names})
	in.errors.Add(err)
	grammar.Walk(expr, in.load)
	if err := in.errors.Err(); err != nil {
		return Value{}, err
	}
	switch e := expr.(type) {
	case *grammar.Ident:
		if given, ok := in.names[e.Name]; ok {
			return Value(given), nil
		}
	case *grammar.String:
		return Value(in.files[e]), nil
	}
	var result Value
	env := newEnv(ctx, Options{})
	evaluate := func(e grammar.Expr) array.Array { return lower.Evaluate(env, info, e, in.names, in.files) }
	err = env.Catch(func() {
		if list, ok := expr.(*grammar.ArrayLit); ok && isRagged(list) {
			result.Sets = raggedSets(list, evaluate)
		} else {
			result.Array = evaluate(expr)
		}
	})
	if e, ok := errors.AsType[*grammar.Error](err); ok {
		if e.Span.Source == nil {
			e.Span = expr.Pos()
		}
		err = grammar.ErrorList{e}
	}
	return result, err
}

// inputs gathers what an expression takes from its scope.
type inputs struct {
	Scope
	names  map[string]lower.Argument
	files  map[*grammar.String]lower.Argument
	errors grammar.ErrorList
}

func (in *inputs) lookup(name *grammar.Ident) bool {
	if _, known := in.names[name.Name]; known || in.Lookup == nil {
		return known
	}
	value, found, err := in.Lookup(name.Name)
	if err != nil {
		in.errors.Add(grammar.Errorf(name, "%v", err))
	} else if found {
		in.names[name.Name] = lower.Argument(value)
	}
	return found || err != nil
}

func (in *inputs) load(e grammar.Expr) bool {
	if call, ok := e.(*grammar.Call); ok && check.FileOfPart(call) != nil && in.LoadPart != nil {
		path := check.FileOfPart(call)
		part, err := in.LoadPart(path.Value, call.Func.Name)
		if err != nil {
			in.errors.Add(grammar.Errorf(path, "%v", err))
		}
		in.files[path] = lower.Argument{Array: part}
		return false
	}
	path, ok := e.(*grammar.String)
	if !ok {
		return true
	}
	if in.Load == nil {
		in.errors.Add(grammar.Errorf(path, "no file can be read here"))
		return false
	}
	value, err := in.Load(path.Value)
	in.files[path] = lower.Argument(value)
	if err != nil {
		in.errors.Add(grammar.Errorf(path, "%v", err))
	}
	return false
}

func isRagged(list *grammar.ArrayLit) bool {
	var lengths []int
	for _, elem := range list.Elems {
		row, ok := elem.(*grammar.ArrayLit)
		if !ok {
			return false
		}
		lengths = append(lengths, len(row.Elems))
	}
	return len(slices.Compact(lengths)) > 1
}

func raggedSets(list *grammar.ArrayLit, evaluate func(grammar.Expr) array.Array) [][]int {
	sets := make([][]int, len(list.Elems))
	for i, elem := range list.Elems {
		row := evaluate(elem)
		for _, x := range row.Data {
			if len(row.Shape) != 1 || x != math.Floor(x) || math.Abs(x) > math.MaxInt32 {
				panic(grammar.Errorf(elem, "rows that differ in length are sets of positions, but this one holds %s", vm.Format(x)))
			}
			sets[i] = append(sets[i], int(x))
		}
	}
	return sets
}

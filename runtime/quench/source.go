package quench

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/runtime/data"
)

// A source is the text that data comes from: a path, or an expression that reads files, as gray("cat.png") does.
// A result stores it, so that a replay can read the data again.

// parseSource returns the expression that a source is, and the paths in it. Both are nil for a plain path.
func parseSource(source string) (expr grammar.Expr, paths []*grammar.String) {
	if !strings.ContainsAny(source, "\"`") {
		return nil, nil
	}
	expr, err := grammar.ParseExpr("value", source)
	if err != nil {
		return nil, nil
	}
	if paths = nodesOf[*grammar.String](expr); paths == nil {
		return nil, nil
	}
	return expr, paths
}

func nodesOf[T grammar.Expr](expr grammar.Expr) (nodes []T) {
	grammar.Walk(expr, func(e grammar.Expr) bool {
		if node, ok := e.(T); ok {
			nodes = append(nodes, node)
		}
		return true
	})
	return nodes
}

// mapPaths returns a source with each of its paths replaced.
func mapPaths(source string, replace func(path string) string) string {
	expr, paths := parseSource(source)
	if expr == nil {
		return replace(source)
	}
	var text strings.Builder
	from := 0
	for _, path := range paths {
		text.WriteString(source[from:path.Start] + strconv.Quote(replace(path.Value)))
		from = path.End
	}
	return text.String() + source[from:]
}

// resolveSource returns a source whose paths were named relative to dir.
func resolveSource(dir, source string) string {
	return mapPaths(source, func(path string) string { return resolve(dir, path) })
}

// filesOf returns the files that a source reads.
func filesOf(source string) (files []string) {
	mapPaths(source, func(path string) string {
		file, _ := data.SplitMember(path)
		files = append(files, file)
		return path
	})
	return files
}

func loadValue(ctx context.Context, source string, param dsl.Param) (dsl.Value, error) {
	switch expr, _ := parseSource(source); expr := expr.(type) {
	case nil:
		return loadFile(source, param)
	case *grammar.String:
		return loadFile(expr.Value, param)
	default:
		return environment{scope: mapScope{}}.evaluate(ctx, expr)
	}
}

func loadFile(path string, param dsl.Param) (value dsl.Value, err error) {
	value.Path = path
	if stored, isStored, err := storedParam(path, param); isStored {
		value.Array = stored
		return value, err
	}
	switch param.Kind {
	case dsl.SetsParam:
		value.Sets, err = data.ReadSets(path)
	case dsl.TableParam:
		var table *data.Table
		if table, err = data.ReadTable(path); err == nil {
			value.Columns = table.Columns
		}
	case dsl.ArrayParam:
		value.Array, value.Image, err = data.ReadShape(path, declaredShape(param))
	case dsl.NumberParam:
		if value.Array, value.Image, err = data.ReadShape(path, []int{}); err != nil {
			err = fmt.Errorf("it takes a number, or a file that holds one: %w", err)
		}
	default:
		value.Array, value.Image, err = data.Read(path)
	}
	return value, err
}

// declaredShape returns the sizes that a param gives as numbers.
func declaredShape(param dsl.Param) []int {
	shape := make([]int, len(param.Axes))
	for axis, text := range param.Axes {
		size, err := strconv.Atoi(text)
		if err != nil {
			size = data.AnySize
		}
		shape[axis] = size
	}
	return shape
}

package quench

import (
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"reflect"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/runtime/data"
	"github.com/quench-mrf/quench/runtime/quench/internal/arrays"
)

// Args gives params their values: numbers, Arrays, nested slices, images, gonum matrices, paths, [][]int for sets,
// a slice of structs for a table, or a func(members []int, on []bool) float64. In place of a path may stand an expression over files: `gray("cat.png")`.
type Args map[string]any

// ParseValue reads an argument as the command line gives it: a number, an array literal, arithmetic on those, or else
// text that Args takes as a path or as an expression over files.
func ParseValue(text string) (any, error) {
	trimmed := strings.TrimSpace(text)
	if number, err := strconv.ParseFloat(trimmed, 64); err == nil {
		return number, nil
	}
	if trimmed == "true" || trimmed == "false" {
		return trimmed == "true", nil
	}
	if _, err := os.Stat(text); err == nil {
		return text, nil
	}
	isLiteral := strings.HasPrefix(trimmed, "[")
	if isLiteral && !strings.Contains(text, ",") {
		text = withCommas(text)
	}
	expr, err := grammar.ParseExpr("value", text)
	if err != nil && isLiteral {
		return nil, err
	} else if err != nil || nodesOf[*grammar.String](expr) != nil {
		return text, nil
	}
	value, err := dsl.Evaluate(context.Background(), expr, dsl.Scope{})
	switch {
	case err != nil && !isLiteral:
		return text, nil // data/cat parses, and is a path all the same
	case value.Sets != nil:
		return value.Sets, err
	}
	return value.Array, err
}

// ToArray copies a number, nested slices, an image or a gonum matrix into an Array. An Array is returned as it is.
func ToArray(value any) (Array, error) {
	value = plain(value)
	switch v := value.(type) {
	case Array:
		return v, v.Check()
	case nil:
		return Array{}, errors.New("it is nil")
	}
	if v := reflect.ValueOf(value); v.Kind() == reflect.Pointer && v.IsNil() {
		return Array{}, fmt.Errorf("it is a nil %T", value)
	}
	switch v := value.(type) {
	case []array.Column:
		return columnsAsMatrix(v)
	case *Result:
		return v.labeling(), nil
	case image.Image:
		if size := v.Bounds().Size(); arrays.CheckShape([]int{size.Y, size.X}) != nil {
			return Array{}, fmt.Errorf("the image has %d rows and %d columns, which is too many", size.Y, size.X)
		}
		return data.FromImage(v)
	case mat.Vector:
		return Array{Shape: []int{v.Len()}, Data: mat.DenseCopyOf(v).RawMatrix().Data}, nil
	case mat.Matrix:
		rows, cols := v.Dims()
		return Array{Shape: []int{rows, cols}, Data: mat.DenseCopyOf(v).RawMatrix().Data}, nil
	}
	var a Array
	if err := flatten(&a, reflect.ValueOf(value), 0, new(bool)); err != nil {
		return Array{}, err
	}
	return a, nil
}

// plain returns the form of a value that the conversions know: without a name of the user's for its type, and with a
// pointer only where the methods of a matrix or an image need one.
func plain(value any) any {
	v := reflect.ValueOf(value)
	if !v.IsValid() || hasArrayMethods(value) {
		return value
	}
	if v.Kind() == reflect.Pointer && !v.IsNil() && v.Elem().Kind() != reflect.Pointer {
		if _, isResult := value.(*Result); !isResult {
			v = v.Elem()
		}
	} else if v.Kind() == reflect.Struct { // as in var m mat.Dense
		pointer := reflect.New(v.Type())
		if pointer.Elem().Set(v); hasArrayMethods(pointer.Interface()) {
			return pointer.Interface()
		}
	}
	for _, known := range []reflect.Type{reflect.TypeFor[Array](), reflect.TypeFor[string](), reflect.TypeFor[func([]int, []bool) float64]()} {
		if v.Kind() == known.Kind() && v.CanConvert(known) {
			return v.Convert(known).Interface()
		}
	}
	return v.Interface()
}

func hasArrayMethods(value any) bool {
	switch value.(type) {
	case image.Image, mat.Matrix:
		return true
	}
	return false
}

// toSets copies lists of integers, whatever their lengths and types.
func toSets(v reflect.Value) (sets [][]int, ok bool) {
	isList := func(t reflect.Type) bool { return t.Kind() == reflect.Slice || t.Kind() == reflect.Array }
	if !v.IsValid() || !isList(v.Type()) || !isList(v.Type().Elem()) {
		return nil, false
	}
	if lists, ok := v.Interface().([][]int); ok {
		return append([][]int{}, lists...), true
	}
	index := reflect.Zero(v.Type().Elem().Elem())
	if !index.CanInt() && !index.CanUint() {
		return nil, false
	}
	sets = make([][]int, v.Len())
	for i := range sets {
		for _, member := range v.Index(i).Seq2() {
			sets[i] = append(sets[i], int(member.Convert(reflect.TypeFor[int]()).Int()))
		}
	}
	return sets, true
}

// maxAxes stops a slice that contains itself.
const maxAxes = 32

// flatten appends the numbers of v, which lies at this depth. The shape grows until the first number settles it.
func flatten(a *Array, v reflect.Value, depth int, settled *bool) error {
	if v.Kind() == reflect.Interface && !v.IsNil() {
		v = v.Elem()
	}
	if v.Kind() != reflect.Slice && v.Kind() != reflect.Array {
		number, ok := numberOf(v)
		if !ok && v.Kind() == reflect.Interface {
			return errors.New("one of its elements is nil")
		} else if !ok {
			return fmt.Errorf("a %s is neither a number nor an array", v.Type())
		}
		a.Data = append(a.Data, number)
		return settle(a, depth, settled)
	}
	if depth == len(a.Shape) && !*settled && depth < maxAxes {
		a.Shape = append(a.Shape, v.Len())
	}
	if depth == len(a.Shape) {
		return errors.New("its rows are nested to different depths")
	}
	if v.Len() != a.Shape[depth] {
		return fmt.Errorf("its rows differ in length along axis %d: %d and %d", depth+1, a.Shape[depth], v.Len())
	}
	if row, ok := v.Interface().([]float64); ok {
		a.Data = append(a.Data, row...)
		return settle(a, depth+1, settled)
	}
	for i := range v.Len() {
		if err := flatten(a, v.Index(i), depth+1, settled); err != nil {
			return err
		}
	}
	return nil
}

func settle(a *Array, depth int, settled *bool) error {
	if *settled = true; depth != len(a.Shape) {
		return errors.New("its rows are nested to different depths")
	}
	return nil
}

func numberOf(v reflect.Value) (float64, bool) {
	switch {
	case v.CanFloat():
		return v.Float(), true
	case v.CanInt():
		return float64(v.Int()), true
	case v.CanUint():
		return float64(v.Uint()), true
	case v.Kind() == reflect.Bool && v.Bool():
		return 1, true
	}
	return 0, v.Kind() == reflect.Bool
}

// anyParam stands for a value whose use is not known, such as an operand in an argument.
func anyParam() dsl.Param { return dsl.Param{} }

// toValue converts a Go value for a param. A string is a source, whose paths start at dir.
func toValue(ctx context.Context, value any, param dsl.Param, dir string) (dsl.Value, error) {
	if err, failed := value.(error); failed { // a scope could not fetch its variable
		return dsl.Value{}, err
	}
	value = plain(value)
	switch v := value.(type) {
	case dsl.Value:
		return v, nil
	case string:
		return loadValue(ctx, resolveSource(dir, v), param)
	case func([]int, []bool) float64:
		if v == nil {
			return dsl.Value{}, errors.New("it is a nil function")
		}
		return dsl.Value{Func: v}, nil
	}
	if param.Kind == dsl.TableParam {
		columns, err := toColumns(value)
		return dsl.Value{Columns: columns}, err
	}
	if param.Kind == dsl.SetsParam {
		if sets, ok := toSets(reflect.ValueOf(value)); ok {
			return dsl.Value{Sets: sets}, nil
		}
	}
	if reflect.ValueOf(value).Kind() == reflect.Func {
		return dsl.Value{}, fmt.Errorf("a function must be a func(members []int, on []bool) float64, not a %T", value)
	}
	a, err := ToArray(value)
	if err == nil && len(a.Data) == 0 && len(a.Shape) < len(param.Axes) {
		a = emptyArray(param)
	}
	_, isImage := value.(image.Image)
	return dsl.Value{Array: a, Image: isImage}, err
}

// emptyArray gives an empty slice, which cannot show its inner axes, the ones that the param fixes.
func emptyArray(param dsl.Param) Array {
	shape := make([]int, len(param.Axes))
	for axis, size := range param.Axes[1:] {
		shape[axis+1], _ = strconv.Atoi(size)
	}
	return array.New(shape...)
}

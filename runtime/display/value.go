package display

import (
	"errors"
	"fmt"
	"image"
	"reflect"
	"strings"

	"github.com/quench-mrf/quench/dsl/array"
)

// The most that Of prints of a value that has no picture.
const (
	maxText    = 20_000 // bytes
	maxItems   = 1000   // of a slice
	maxNesting = 1000
)

var errBottomless = errors.New("cannot show a value that contains itself")

// gonumMatrix is the part of mat.Matrix that a picture needs.
type gonumMatrix interface {
	Dims() (rows, columns int)
	At(row, column int) float64
}

// Summarizer is a result, which is shown as its Summary.
type Summarizer interface {
	Summary() Summary
}

// Of shows any value: a Displayer as it chooses, an array, matrix or image as a picture, and anything else as fmt prints it.
func Of(value any) (Bundle, error) {
	v, err := viewOf(value)
	if err != nil {
		return nil, err
	}
	if b, ok := v.part.(foreign); ok {
		return Bundle(b), nil
	}
	return v.bundle(), nil
}

// Text returns the plain-text form of what Of shows, without drawing the pictures.
func Text(value any) (string, error) {
	v, err := viewOf(value)
	return v.text, err
}

func viewOf(value any) (view, error) {
	if v := reflect.ValueOf(value); v.Kind() == reflect.Pointer && v.IsNil() {
		return view{text: "<nil>"}, nil
	}
	switch value.(type) {
	case Row, Column:
		if bottomless(reflect.ValueOf(value), maxNesting) {
			return view{}, errBottomless
		}
	}
	switch v := value.(type) {
	case viewer:
		return v.view()
	case Summarizer:
		return v.Summary().view()
	case Inferred:
		return v.Inference().view()
	case Displayer:
		b, err := v.Display()
		return view{b.Text(), foreign(b)}, err
	case array.Array:
		return Picture{Array: v}.view()
	case *array.Array:
		return Picture{Array: *v}.view()
	case gonumMatrix:
		rows, columns := v.Dims()
		a := array.New(rows, columns)
		for i := range a.Data {
			a.Data[i] = v.At(i/columns, i%columns)
		}
		return Picture{Array: a}.view()
	case image.Image:
		size := v.Bounds().Size()
		text := fmt.Sprintf("image %d × %d", size.Y, size.X)
		if v.Bounds().Empty() {
			return view{text: text}, nil
		}
		return view{text, newBitmap(text, somePhotograph, func() image.Image { return resized(v) })}, nil
	}
	text, err := printed(value)
	return view{text: text}, err
}

func printed(value any) (string, error) {
	v := reflect.ValueOf(value)
	if bottomless(reflect.Indirect(v), maxNesting) {
		return "", errBottomless
	}
	if v.Kind() == reflect.Slice && v.Len() > maxItems && v.NumMethod() == 0 {
		start := strings.TrimSuffix(fmt.Sprint(v.Slice(0, maxItems)), "]")
		return shorten(fmt.Sprintf("%s … (%d in all)]", start, v.Len()), maxText), nil
	}
	return shorten(fmt.Sprint(value), maxText), nil
}

// bottomless reports whether fmt would descend further than depth. On a cycle it overflows the stack, which ends the process.
func bottomless(v reflect.Value, depth int) bool {
	if depth == 0 {
		return true
	}
	switch v.Kind() {
	case reflect.Interface:
		return bottomless(v.Elem(), depth-1)
	case reflect.Struct:
		for _, field := range v.Fields() {
			if bottomless(field, depth-1) {
				return true
			}
		}
	case reflect.Slice, reflect.Array, reflect.Map:
		if v.Type().Elem().Kind() < reflect.Array {
			return false // numbers
		}
		for _, element := range v.Seq2() {
			if bottomless(element, depth-1) {
				return true
			}
		}
	}
	return false
}

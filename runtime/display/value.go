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

// Of shows any value: a Displayer as it chooses, an array, matrix or image as a picture, and anything else as fmt prints it.
func Of(value any) (Bundle, error) {
	if v := reflect.ValueOf(value); v.Kind() == reflect.Pointer && v.IsNil() {
		return Bundle{MIMEText: "<nil>"}, nil
	}
	switch v := value.(type) {
	case Row:
		if bottomless(reflect.ValueOf(v), maxNesting) {
			return nil, errBottomless
		}
		return v.Display()
	case Displayer:
		return v.Display()
	case array.Array:
		return Picture{Array: v}.Display()
	case *array.Array:
		return Picture{Array: *v}.Display()
	case gonumMatrix:
		rows, columns := v.Dims()
		a := array.New(rows, columns)
		for i := range a.Data {
			a.Data[i] = v.At(i/columns, i%columns)
		}
		return Picture{Array: a}.Display()
	case image.Image:
		size := v.Bounds().Size()
		return pictureBundle(v, fmt.Sprintf("image %d × %d", size.Y, size.X), "")
	}
	return printed(value)
}

func printed(value any) (Bundle, error) {
	v := reflect.ValueOf(value)
	if bottomless(reflect.Indirect(v), maxNesting) {
		return nil, errBottomless
	}
	if v.Kind() == reflect.Slice && v.Len() > maxItems && v.NumMethod() == 0 {
		start := strings.TrimSuffix(fmt.Sprint(v.Slice(0, maxItems)), "]")
		return Bundle{MIMEText: shorten(fmt.Sprintf("%s … (%d in all)]", start, v.Len()), maxText)}, nil
	}
	return Bundle{MIMEText: shorten(fmt.Sprint(value), maxText)}, nil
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

package host

import (
	"fmt"
	"reflect"
	"unicode/utf8"
	"unsafe"
)

// ConvertToArray returns the conversion of a slice to an array, or to a pointer to one.
func ConvertToArray(to reflect.Type) Op {
	array := to
	if to.Kind() == reflect.Pointer {
		array = to.Elem()
	}
	return func(in []reflect.Value) []reflect.Value {
		if in[0].Len() < array.Len() {
			panic(RuntimeError(fmt.Sprintf("runtime error: cannot convert slice with length %d to array or pointer to array with length %d",
				in[0].Len(), array.Len())))
		}
		return one(in[0].Convert(to))
	}
}

// ConvertString returns the conversion between a string and a slice of bytes or runes.
func ConvertString(from, to reflect.Type) Primitive {
	switch {
	case to.Kind() == reflect.Slice && to.Elem().Kind() == reflect.Uint8:
		return func(v, result, _, _ unsafe.Pointer) { *(*[]byte)(result) = []byte(*(*string)(v)) }
	case to.Kind() == reflect.Slice:
		return func(v, result, _, _ unsafe.Pointer) { *(*[]rune)(result) = []rune(*(*string)(v)) }
	case from.Elem().Kind() == reflect.Uint8:
		return func(v, result, _, _ unsafe.Pointer) { *(*string)(result) = string(*(*[]byte)(v)) }
	}
	return func(v, result, _, _ unsafe.Pointer) { *(*string)(result) = string(*(*[]rune)(v)) }
}

// RuneToString is the conversion of an int to a string.
func RuneToString(v, result, _, _ unsafe.Pointer) {
	r := rune(*(*int)(v))
	if int(r) != *(*int)(v) {
		r = utf8.RuneError
	}
	*(*string)(result) = string(r)
}

// DecodeRune takes a string and an offset in it, and gives the rune there and its size.
func DecodeRune(text, offset, r, size unsafe.Pointer) {
	*(*rune)(r), *(*int)(size) = utf8.DecodeRuneInString((*(*string)(text))[*(*int)(offset):])
}

// Complex is the built-in complex, with a result of the given type.
func Complex(t reflect.Type) Primitive {
	if t.Kind() == reflect.Complex64 {
		return func(x, y, z, _ unsafe.Pointer) { *(*complex64)(z) = complex(*(*float32)(x), *(*float32)(y)) }
	}
	return func(x, y, z, _ unsafe.Pointer) { *(*complex128)(z) = complex(*(*float64)(x), *(*float64)(y)) }
}

// ComplexPart is the built-in real, or else imag, with a result of the given type.
func ComplexPart(t reflect.Type, imaginary bool) Primitive {
	index := 0
	if imaginary {
		index = 1
	}
	if t.Kind() == reflect.Float32 {
		return func(z, part, _, _ unsafe.Pointer) { *(*float32)(part) = (*[2]float32)(z)[index] }
	}
	return func(z, part, _, _ unsafe.Pointer) { *(*float64)(part) = (*[2]float64)(z)[index] }
}

package host

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/quench-mrf/quench/runtime/gocell/internal/source"
)

// ErrInterrupted is the value of the panic that stops interrupted code.
var ErrInterrupted = errors.New("interrupted")

// A Panic is what a cell's code panics with: the value that its recover sees, and the place.
type Panic struct {
	Value any
	Place source.Place
	fatal bool // a cell cannot recover from it
}

func (p *Panic) Error() string {
	message := fmt.Sprint(p.Value)
	if !p.fatal {
		message = "panic: " + message
	}
	return source.Error{Place: p.Place, Message: message}.Error()
}

func (p *Panic) Unwrap() error {
	err, _ := p.Value.(error)
	return err
}

func interruption() *Panic { return &Panic{Value: ErrInterrupted, fatal: true} }

// Interrupted reports whether the code was stopped from outside.
func (p *Panic) Interrupted() bool { return p.fatal && errors.Is(p, ErrInterrupted) }

// locate gives a recovered value a place, unless it has one.
func locate(value any, place source.Place) *Panic {
	p, ok := value.(*Panic)
	switch {
	case !ok:
		return &Panic{Value: value, Place: place}
	case p.Place.Cell == nil:
		return &Panic{p.Value, place, p.fatal}
	}
	return p
}

// catch runs f and returns its panic, if any.
func catch(f func()) (p *Panic) {
	defer func() {
		if value := recover(); value != nil {
			p = locate(value, source.Place{})
		}
	}()
	f()
	return nil
}

// At makes the panics of an operation point at a place.
func At(place source.Place, op Op) Op {
	return func(in []reflect.Value) []reflect.Value {
		defer func() {
			if value := recover(); value != nil {
				panic(locate(value, place))
			}
		}()
		return op(in)
	}
}

// A RuntimeError is a runtime.Error that has to be raised by hand.
type RuntimeError string

func (e RuntimeError) Error() string { return string(e) }

// RuntimeError marks the type as a runtime.Error.
func (RuntimeError) RuntimeError() {}

// These are the failures that lowered code checks for without arguments.
const (
	NilDereference RuntimeError = "runtime error: invalid memory address or nil pointer dereference"
	DivideByZero   RuntimeError = "runtime error: integer divide by zero"
	NegativeShift  RuntimeError = "runtime error: negative shift amount"
	RangeContinued RuntimeError = "runtime error: range function continued iteration after function for loop body returned false"
)

// Fail returns an operation that panics with a value.
func Fail(value any) Op { return func([]reflect.Value) []reflect.Value { panic(value) } }

// Refuse returns an operation that ends the cell with a message.
func Refuse(message string) Op { return Fail(&Panic{Value: errors.New(message), fatal: true}) }

// Raise is the built-in panic.
func Raise(in []reflect.Value) []reflect.Value { panic(in[0].Interface()) }

// BadIndex panics as Go does for an index and a length.
func BadIndex(in []reflect.Value) []reflect.Value {
	_ = make([]struct{}, in[1].Int())[in[0].Int()]
	return nil
}

// BadSlice panics as Go does for a capacity and two or three bounds.
func BadSlice(in []reflect.Value) []reflect.Value {
	s := make([]struct{}, in[0].Int())
	if len(in) == 4 {
		_ = s[in[1].Int():in[2].Int():in[3].Int()]
	}
	_ = s[in[1].Int():in[2].Int()]
	return nil
}

// Convert returns a conversion to or from a string, or from a slice to an array or a pointer to one.
func Convert(to reflect.Type) Op {
	array := to
	if to.Kind() == reflect.Pointer {
		array = to.Elem()
	}
	return func(in []reflect.Value) []reflect.Value {
		if array.Kind() == reflect.Array && in[0].Len() < array.Len() {
			panic(RuntimeError(fmt.Sprintf("runtime error: cannot convert slice with length %d to array or pointer to array with length %d",
				in[0].Len(), array.Len())))
		}
		return one(in[0].Convert(to))
	}
}

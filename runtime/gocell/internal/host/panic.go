package host

import (
	"errors"
	"fmt"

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

// Locate gives a recovered value a place, unless it has one.
func Locate(value any, place source.Place) *Panic {
	p, ok := value.(*Panic)
	switch {
	case !ok:
		return &Panic{Value: value, Place: place}
	case p.Place.Cell == nil:
		return &Panic{p.Value, place, p.fatal}
	}
	return p
}

// attempt runs f and returns what it panics with, if it does.
func attempt(f func()) (failure any) {
	returned := false
	defer func() {
		if !returned {
			failure = recover()
		}
	}()
	f()
	returned = true
	return nil
}

// catch runs f and returns its panic, if any.
func catch(f func()) *Panic {
	if failure := attempt(f); failure != nil {
		return Locate(failure, source.Place{})
	}
	return nil
}

// Guard makes the panics of f point at a place. It panics again only once the stack is unwound, or else a panic through
// n guards would take time n².
func Guard(place source.Place, f func()) {
	if failure := attempt(f); failure != nil {
		panic(Locate(failure, place))
	}
}

// Throw panics at a place.
//
//go:noinline
func Throw(place source.Place, value any) { panic(&Panic{Value: value, Place: place}) }

// A RuntimeError is a runtime.Error that has to be raised by hand.
type RuntimeError string

func (e RuntimeError) Error() string { return string(e) }

// RuntimeError marks the type as a runtime.Error.
func (RuntimeError) RuntimeError() {}

// These are the failures that lowered code checks for without arguments.
const (
	NilDereference RuntimeError = "runtime error: invalid memory address or nil pointer dereference"
	NilMap         RuntimeError = "assignment to entry in nil map"
	DivideByZero   RuntimeError = "runtime error: integer divide by zero"
	NegativeShift  RuntimeError = "runtime error: negative shift amount"
	RangeContinued RuntimeError = "runtime error: range function continued iteration after function for loop body returned false"
)

// An IndexError is the runtime.Error of an index out of range.
type IndexError struct{ Index, Length int }

func (e IndexError) Error() string {
	if e.Index < 0 {
		return fmt.Sprintf("runtime error: index out of range [%d]", e.Index)
	}
	return fmt.Sprintf("runtime error: index out of range [%d] with length %d", e.Index, e.Length)
}

// RuntimeError marks the type as a runtime.Error.
func (IndexError) RuntimeError() {}

// Refusal returns a function that ends the cell with a message.
func Refusal(place source.Place, message string) func() {
	return func() { panic(&Panic{Value: errors.New(message), Place: place, fatal: true}) }
}

// Raise is the built-in panic.
func Raise(value any) { panic(value) }

// BadSubstring panics as Go does for text[low:high].
func BadSubstring(place source.Place, text string, low, high int) {
	Guard(place, func() { _ = text[low:high] })
}

// BadSlice panics as Go does for s[low:high], or if full for s[low:high:limit].
func BadSlice(place source.Place, capacity, low, high, limit int, full bool) {
	Guard(place, func() {
		s := make([]struct{}, capacity)
		if full {
			_ = s[low:high:limit]
		}
		_ = s[low:high]
	})
}

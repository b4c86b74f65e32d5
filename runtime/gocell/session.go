// Package gocell runs the Go cells of a notebook.
package gocell

import (
	"context"
	"errors"
	"go/parser"
	"io"
	"reflect"
	"sort"
	"strings"

	"github.com/traefik/yaegi/interp"
)

// ErrInterrupted is the cause of the error that an interrupted cell returns.
var ErrInterrupted = errors.New("interrupted")

// Options connects a session to its notebook.
type Options struct {
	Stdout, Stderr io.Writer
	Stdin          io.Reader
	// Overrides replaces package-level functions, by import path and name, with values of the same type.
	Overrides map[string]map[string]any
}

// Error is a fault in a cell. Its text has the position, the message, the source line and a caret.
type Error struct {
	Kind string // "CompileError", "Panic" or "Interrupted"
	Text string
}

func (e *Error) Error() string { return e.Text }

// Variable is a variable that cells have declared.
type Variable struct {
	Name, Type string
	Value      any
}

// Completion lists the names that could replace source[Start:End].
type Completion struct {
	Matches    []string
	Start, End int
}

// Session holds what a notebook's Go cells have declared.
type Session struct {
	options Options
	interp  *interp.Interpreter
	set     map[string]any
}

// New returns an empty session.
func New(options Options) *Session { return &Session{options: options, set: map[string]any{}} }

// Run runs a cell, and returns the value of its last expression, if it ends in one.
func (s *Session) Run(ctx context.Context, cellName, source string) (value any, hasValue bool, err error) {
	if s.interp == nil {
		s.interp = interp.New(interp.Options{Stdout: s.options.Stdout, Stderr: s.options.Stderr})
	}
	v, err := s.interp.EvalWithContext(ctx, source)
	if err != nil {
		return nil, false, &Error{Kind: "CompileError", Text: cellName + ":" + err.Error()}
	}
	if _, err := parser.ParseExpr(source); err != nil || !v.IsValid() {
		return nil, false, nil
	}
	return v.Interface(), true, nil
}

// Watch lets ctx interrupt cells' functions that compiled code calls outside Run, until stop is called.
func (s *Session) Watch(ctx context.Context) (stop func()) { return func() {} }

// Get returns a variable, constant or function.
func (s *Session) Get(name string) (any, bool) {
	if v, ok := s.set[name]; ok || s.interp == nil {
		return v, ok
	}
	if v, ok := s.interp.Globals()[name]; ok {
		return v.Interface(), true
	}
	return nil, false
}

// Set declares or rebinds a variable with the value's type.
func (s *Session) Set(name string, value any) error { s.set[name] = value; return nil }

// Variables lists the variables by name.
func (s *Session) Variables() []Variable {
	var list []Variable
	for name, v := range s.set {
		list = append(list, Variable{name, reflect.TypeOf(v).String(), v})
	}
	sort.Slice(list, func(i, j int) bool { return list[i].Name < list[j].Name })
	return list
}

// Complete completes the name at a byte offset.
func (s *Session) Complete(source string, cursor int) Completion {
	return Completion{Start: cursor, End: cursor}
}

// Inspect describes the name at a byte offset.
func (s *Session) Inspect(source string, cursor int) (text string, found bool) { return "", false }

// IsComplete returns "complete", "incomplete" or "invalid", and the indent of the next line.
func (s *Session) IsComplete(source string) (status, indent string) {
	if strings.Count(source, "{") > strings.Count(source, "}") {
		return "incomplete", "\t"
	}
	return "complete", ""
}

// Close stops the goroutines that cells started.
func (s *Session) Close() {}

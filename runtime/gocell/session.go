// Package gocell runs the Go cells of a notebook. A cell gives what go run would give, or an error that points into it.
//
// A cell is split and parsed (internal/source), checked against earlier cells (internal/check), and lowered to
// three-address code (internal/lower). Yaegi runs its statements (internal/script), and calls its functions and loops,
// which are compiled (internal/fast). Both have the help of internal/host.
package gocell

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"sync"

	"github.com/quench-mrf/quench/runtime/gocell/internal/catalog"
	"github.com/quench-mrf/quench/runtime/gocell/internal/check"
	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/lower"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtypes"
)

// ErrInterrupted is the cause of the error that an interrupted cell returns.
var ErrInterrupted = host.ErrInterrupted

// Options connects a session to its notebook.
type Options struct {
	Stdout, Stderr io.Writer
	Stdin          io.Reader
	// Overrides replaces package-level functions, by import path and name, with values of the same type.
	Overrides map[string]map[string]any
}

// Error is a fault in a cell. Its text has the position, the message, the source line and a caret.
type Error struct {
	Kind  string // "CompileError", "Panic", "Interrupted", or "Error" if the last expression returned one
	Text  string
	cause error
}

func (e *Error) Error() string { return e.Text }

func (e *Error) Unwrap() error { return e.cause }

func failure(kind string, cause error) error { return &Error{kind, cause.Error(), cause} }

// Session holds what a notebook's Go cells have declared. One cell runs at a time; the other methods may be called
// meanwhile, also by the cell itself through an override.
type Session struct {
	runtime *host.Runtime

	mu       sync.Mutex
	catalog  *catalog.Catalog
	table    *rtypes.Table
	book     *check.Book
	compiler *lower.Compiler
}

// New returns an empty session.
func New(options Options) *Session {
	c := catalog.New()
	table := rtypes.NewTable(c)
	runtime := host.New(options.Stdin, options.Stdout, options.Stderr, table.Latest)
	return &Session{runtime: runtime, catalog: c, table: table, book: check.NewBook(c),
		compiler: lower.NewCompiler(c, table, runtime, options.Overrides)}
}

// Run runs a cell, and returns the value of its last expression, if it ends in one. Cancelling ctx interrupts it. A
// cell that does not compile changes nothing; one that fails later keeps its declarations and the variables it has set.
func (s *Session) Run(ctx context.Context, cellName, source string) (value any, hasValue bool, err error) {
	plan, program, err := s.prepare(ctx, cellName, source)
	if err != nil {
		return nil, false, err
	}
	defer s.settle(plan, program)
	switch p := s.runtime.Execute(ctx, program.Run); {
	case p == nil:
		return shownValue(plan, program.TakeResult())
	case p.Interrupted():
		return nil, false, failure("Interrupted", p)
	default:
		return nil, false, failure("Panic", p)
	}
}

// prepare compiles a cell and adopts its declarations. A cell of megabytes takes a while, so it does not wait for the
// compiler once ctx is cancelled.
func (s *Session) prepare(ctx context.Context, cellName, source string) (*check.Plan, *lower.Program, error) {
	type outcome struct {
		plan    *check.Plan
		program *lower.Program
		err     error
	}
	s.mu.Lock()
	done := make(chan outcome, 1)
	go func() {
		plan, program, err := s.compile(cellName, source)
		done <- outcome{plan, program, err}
	}()
	var o outcome
	select {
	case o = <-done:
	case <-ctx.Done():
		go func() {
			defer s.mu.Unlock()
			if o := <-done; o.err == nil {
				o.program.Discard()
			}
		}()
		return nil, nil, failure("Interrupted", ErrInterrupted)
	}
	defer s.mu.Unlock()
	if o.err != nil {
		return nil, nil, failure("CompileError", o.err)
	}
	s.commit(o.plan, o.program)
	return o.plan, o.program, nil
}

func (s *Session) compile(cellName, source string) (plan *check.Plan, program *lower.Program, err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%s: quench cannot compile this cell, though it may be valid Go: %v", cellName, failure)
		}
	}()
	cell, err := s.book.Parser.Parse(cellName, source)
	if err != nil {
		return nil, nil, err
	}
	if plan, err = s.book.Check(cell); err != nil {
		return nil, nil, err
	}
	program, err = s.compiler.Compile(plan)
	return plan, program, err
}

// adopt carries out a plan that has no statements.
func (s *Session) adopt(plan *check.Plan) error {
	program, err := s.compiler.Compile(plan)
	if err == nil {
		s.commit(plan, program)
	}
	return err
}

func (s *Session) commit(plan *check.Plan, program *lower.Program) {
	successions := s.table.Successions()
	program.Install()
	s.book.Commit(plan)
	if s.table.Successions() == successions {
		return
	}
	var values []reflect.Value
	for name := range s.book.Names() {
		if object, variable := s.book.Lookup(name); variable != nil {
			value, _ := s.compiler.Value(object, variable)
			values = append(values, value)
		}
	}
	s.runtime.Renew(values)
}

func (s *Session) settle(ran *check.Plan, program *lower.Program) {
	s.mu.Lock()
	defer s.mu.Unlock()
	program.Settle()
	if plan := s.book.Settle(ran); plan != nil {
		_ = s.adopt(plan) // at worst the variables stay undefined, and functions that use them say so
	}
}

// Watch lets ctx interrupt cells' functions that compiled code calls outside Run, until stop is called.
func (s *Session) Watch(ctx context.Context) (stop func()) { return s.runtime.Watch(ctx) }

// Close stops the goroutines that cells started.
func (s *Session) Close() { s.runtime.Close() }

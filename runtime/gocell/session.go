// Package gocell runs the Go cells of a notebook. A cell gives what go run would give, or an error that points into it.
//
// A cell is split and parsed (internal/source), checked against earlier cells (internal/check), lowered to the part
// of Go that yaegi runs right (internal/lower), and run with the help of internal/host.
package gocell

import (
	"context"
	"io"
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
	if ctx.Err() != nil {
		return nil, false, failure("Interrupted", ErrInterrupted)
	}
	plan, program, err := s.compile(cellName, source)
	if err != nil {
		return nil, false, failure("CompileError", err)
	}
	defer s.settle(plan)
	switch p := s.runtime.Execute(ctx, program.Run); {
	case p == nil:
		return shownValue(plan, program.TakeResult())
	case p.Interrupted():
		return nil, false, failure("Interrupted", p)
	default:
		return nil, false, failure("Panic", p)
	}
}

func (s *Session) compile(cellName, source string) (*check.Plan, lower.Program, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	cell, err := s.book.Parser.Parse(cellName, source)
	if err != nil {
		return nil, lower.Program{}, err
	}
	plan, err := s.book.Check(cell)
	if err != nil {
		return nil, lower.Program{}, err
	}
	program, err := s.adopt(plan)
	return plan, program, err
}

func (s *Session) adopt(plan *check.Plan) (lower.Program, error) {
	program, err := s.compiler.Compile(plan)
	if err == nil {
		s.book.Commit(plan)
	}
	return program, err
}

func (s *Session) settle(ran *check.Plan) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if plan := s.book.Settle(ran); plan != nil {
		_, _ = s.adopt(plan) // at worst the variables stay undefined, and functions that use them say so
	}
}

// Watch lets ctx interrupt cells' functions that compiled code calls outside Run, until stop is called.
func (s *Session) Watch(ctx context.Context) (stop func()) { return s.runtime.Watch(ctx) }

// Close stops the goroutines that cells started.
func (s *Session) Close() { s.runtime.Close() }

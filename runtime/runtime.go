// Package runtime holds a notebook's state. It sends each cell to the Go interpreter or to the modelling language,
// which share one set of variables. Relative paths start at the working directory, which Jupyter sets to the notebook's.
package runtime

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	goruntime "runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/internal/frontend"
	"github.com/quench-mrf/quench/runtime/display"
	"github.com/quench-mrf/quench/runtime/gocell"
	"github.com/quench-mrf/quench/runtime/internal/assist"
	"github.com/quench-mrf/quench/runtime/quench"
)

// The names under which Jupyter knows the kernel and its language.
const (
	KernelName   = "quench"
	LanguageName = "go"
)

// LanguageInfo returns the language_info of Jupyter's protocol and of notebook files.
func LanguageInfo() map[string]string {
	return map[string]string{
		"name": LanguageName, "version": strings.TrimPrefix(goruntime.Version(), "go"), "file_extension": ".go",
		"mimetype": "text/x-go", "codemirror_mode": "go", "pygments_lexer": "go",
	}
}

// LabScript returns the JupyterLab extension that highlights the modelling language.
func LabScript() string { return assist.LabScript() }

// Frontend is a cell's way to its user.
type Frontend = frontend.Frontend

// Notebook is the variables, functions and models that cells have declared. Call one of its methods at a time.
type Notebook struct {
	host     quench.Host
	screen   screen
	session  func() *gocell.Session          // made on first use, so that a kernel answers at once
	ctx      atomic.Pointer[context.Context] // of the running cell, or nil
	cellsRun atomic.Int64
}

// New returns an empty notebook.
func New() *Notebook {
	n := &Notebook{}
	n.host = quench.Host{
		Context: n.context, Output: n.screen.show, ClearOutput: n.screen.clear,
		Watch: n.screen.watchSolve, WatchSweep: n.screen.watchSweep, Ledger: &n.screen,
		WatchLearn: n.screen.watchLearn, CellsRun: n.cellsRun.Load,
	}
	n.session = sync.OnceValue(n.newSession)
	return n
}

func (n *Notebook) newSession() *gocell.Session {
	return gocell.New(gocell.Options{
		Stdout: stream{&n.screen, "stdout"}, Stderr: stream{&n.screen, "stderr"}, Stdin: &keyboard{screen: &n.screen},
		Overrides: map[string]map[string]any{reflect.TypeFor[quench.Host]().PkgPath(): n.host.Functions()},
	})
}

// Close stops the goroutines that cells started.
func (n *Notebook) Close() { n.session().Close() }

func (n *Notebook) reset() {
	n.Close()
	n.session = sync.OnceValue(n.newSession)
}

func (n *Notebook) context() context.Context {
	if ctx := n.ctx.Load(); ctx != nil {
		return *ctx
	}
	return context.Background() // a goroutine that has outlived its cell
}

// Execute runs a cell until it ends or ctx is cancelled, and returns its value by MIME type, or nil.
// Its error is an *Error.
func (n *Notebook) Execute(ctx context.Context, cellName, code string, front Frontend) (map[string]string, error) {
	n.cellsRun.Add(1)
	n.ctx.Store(&ctx)
	defer n.ctx.Store(nil)
	n.screen.begin(front)
	value, err := n.run(ctx, cellName, code)
	if err == nil && ctx.Err() != nil {
		// A solve that is interrupted returns its best labeling so far. That stays bound, but later cells must not run on it.
		if value != nil {
			n.screen.show(value)
		}
		value, err = nil, ctx.Err()
	}
	value = n.screen.end(value)
	if err != nil {
		return nil, named(err)
	}
	return value, nil
}

func (n *Notebook) run(ctx context.Context, cellName, code string) (value display.Bundle, err error) {
	defer func() {
		if cause := recover(); cause != nil { // a cell's function, called by compiled code
			value, err = nil, &Error{"Panic", fmt.Errorf("panic: %v", cause)}
		}
	}()
	if question := questionPattern().FindStringSubmatch(code); question != nil {
		text, err := n.explain(question[1] + question[2])
		if err == nil {
			n.screen.current().Page(text)
		}
		return nil, err
	}
	if n.asksToExit(code) {
		if console, ok := n.screen.current().(frontend.Console); ok {
			console.Exit()
		}
		return nil, nil
	}
	if magic, argument, rest := cutMagic(code); magic != "" {
		return n.runMagic(ctx, cellName, magic, argument, rest)
	}
	if grammar.IsCell(code) {
		defer n.session().Watch(ctx)()
		err := n.host.Exec(cellName, code, n.Scope())
		if err != nil {
			assist.AddHints(err, n.names())
		}
		return nil, err
	}
	result, hasValue, err := n.session().Run(ctx, cellName, code)
	if failure, ok := errors.AsType[*gocell.Error](err); ok && failure.Kind == "CompileError" {
		if stray := assist.NotGo(cellName, code); stray != nil {
			return nil, &Error{failure.Kind, stray}
		}
	}
	if err != nil || !hasValue {
		return nil, err
	}
	defer n.session().Watch(ctx)() // showing a value may call its String method
	return display.Of(result)
}

// asksToExit reports whether a cell is exit or quit, with or without brackets, and no cell has declared that name.
func (n *Notebook) asksToExit(code string) bool {
	word := strings.TrimSuffix(strings.TrimSpace(code), "()")
	if word != "exit" && word != "quit" {
		return false
	}
	_, declared := n.session().Get(word)
	return !declared
}

// Scope returns the notebook's variables.
func (n *Notebook) Scope() quench.Scope { return scope{n.session()} }

type scope struct{ *gocell.Session }

func (s scope) Names() (names []string) {
	for _, v := range s.Variables() {
		names = append(names, v.Name)
	}
	return names
}

// Error is a cell's failure.
type Error struct {
	name  string
	cause error
}

// Name says what kind of failure it is, such as CompileError, ModelError, Panic or Interrupted.
func (e *Error) Name() string { return e.name }

func (e *Error) Error() string { return e.cause.Error() }

func (e *Error) Unwrap() error { return e.cause }

func usageError(format string, args ...any) error {
	return &Error{"UsageError", fmt.Errorf(format, args...)}
}

func named(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if errors.Is(err, context.Canceled) {
		return &Error{"Interrupted", gocell.ErrInterrupted}
	}
	if e, ok := errors.AsType[*gocell.Error](err); ok {
		return &Error{e.Kind, err}
	}
	if _, ok := errors.AsType[*grammar.Error](err); ok {
		return &Error{"ModelError", err}
	}
	return &Error{"Error", err}
}

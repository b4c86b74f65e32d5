// Package dsl compiles the modelling language to models that solvers accept. It reads no files.
//
// Check resolves the names of a syntax tree once. The Model that it returns is compiled with data any number of times:
//
//	model, err := dsl.Check(tree)
//	compiled, err := model.Compile(ctx, map[string]dsl.Value{"lambda": dsl.Number(2)}, dsl.Options{})
//	labels := solve(compiled.MRF())
//	score, err := compiled.Score(ctx, labels)
//
// Errors in a model or its data are a grammar.ErrorList. An interrupt returns the context's error.
package dsl

import (
	"slices"
	"sync"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/dsl/internal/builtin"
	"github.com/quench-mrf/quench/dsl/internal/check"
	"github.com/quench-mrf/quench/dsl/internal/latex"
	"github.com/quench-mrf/quench/grammar"
)

// Value is an argument: a Func if that is set, else Sets or Columns if those are not nil, else an Array.
type Value struct {
	Array   array.Array  // a number is an array with no axes
	Image   bool         // Array is a picture, [H, W] or [H, W, 3], so grey fills three channels and equal channels fit one
	Path    string       // where Array came from, for messages; optional
	At      grammar.Span // the argument in a solve statement, for messages; optional
	Sets    [][]int
	Columns []array.Column // of a table
	Func    func(members []int, on []bool) float64
}

// Number returns the argument that is one number.
func Number(x float64) Value { return Value{Array: array.Scalar(x)} }

// ParamKind says what a param takes.
type ParamKind string

// The kinds of param. A SetsParam also takes an array with two axes, each row being a set.
const (
	NumberParam ParamKind = "number"
	ArrayParam  ParamKind = "array"
	SetsParam   ParamKind = "sets"
	FuncParam   ParamKind = "func"
	TableParam  ParamKind = "table"
)

// Param describes a declared param.
type Param struct {
	Name       string
	Kind       ParamKind
	Axes       []string // as written: H, W, 3
	HasDefault bool
	Span       grammar.Span
}

// Model is a model whose names are checked. It is safe for concurrent use.
type Model struct {
	tree   *grammar.Model
	info   *check.Info
	params []Param
	calls  sync.Mutex // held while a Go function runs, so that users' functions need no locks of their own
}

// Check resolves the names of a model, and reports every error that needs no data.
func Check(tree *grammar.Model) (*Model, error) {
	info, err := check.Model(tree)
	if err != nil {
		return nil, err
	}
	m := &Model{tree: tree, info: info}
	for _, decl := range tree.Decls {
		if d, ok := decl.(*grammar.Param); ok {
			m.params = append(m.params, describeParam(d))
		}
	}
	return m, nil
}

func describeParam(d *grammar.Param) Param {
	p := Param{Name: d.Name.Name, Kind: NumberParam, HasDefault: d.Default != nil, Span: d.Name.Span}
	for _, axis := range d.Shape {
		p.Kind, p.Axes = ArrayParam, append(p.Axes, grammar.ExprString(axis))
	}
	switch d.Kind {
	case grammar.SetsParam:
		p.Kind = SetsParam
	case grammar.FuncParam:
		p.Kind = FuncParam
	case grammar.TableParam:
		p.Kind = TableParam
	}
	return p
}

// Name returns the model's name.
func (m *Model) Name() string { return m.tree.Name.Name }

// Params returns the params in the order declared.
func (m *Model) Params() []Param { return slices.Clone(m.params) }

// LaTeX returns the energy as a formula for math mode, without dollar signs.
func (m *Model) LaTeX() string { return latex.Energy(m.info) }

// Builtin describes a built-in function or set.
type Builtin struct{ Name, Signature, Help string }

// Builtins returns the built-in functions and sets, sorted by name.
func Builtins() []Builtin {
	var list []Builtin
	for _, b := range builtin.All() {
		list = append(list, Builtin{b.Name, b.Signature, b.Help})
	}
	return list
}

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
	"context"
	"errors"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/solvers/mrf"
)

var errUnfinished = errors.New("the compiler is not finished")

// Value is an argument: a Func if that is set, else Sets if those are not nil, else an Array.
type Value struct {
	Array array.Array // a number is an array with no axes
	Image bool        // Array is a picture, [H, W] or [H, W, 3], so grey fills three channels and equal channels fit one
	Path  string      // where Array came from, for messages; optional
	Sets  [][]int
	Func  func(members []int, on []bool) float64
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
type Model struct{}

// Check resolves the names of a model, and reports every error that needs no data.
func Check(tree *grammar.Model) (*Model, error) { return nil, errUnfinished }

// Name returns the model's name.
func (m *Model) Name() string { return "" }

// Params returns the params in the order declared.
func (m *Model) Params() []Param { return nil }

// LaTeX returns the energy as a formula for math mode, without dollar signs.
func (m *Model) LaTeX() string { return "" }

// Options tunes Compile. None of them changes the compiled model.
type Options struct {
	Threads  int       // 0 means every core
	Memory   int       // the most bytes that the model may take; 0 means three quarters of the machine's
	Previous *Compiled // an earlier compilation of the same Model, whose terms are reused where their data is equal
}

// Compile binds the params and builds the model. It keeps no reference to the arguments' arrays.
func (m *Model) Compile(ctx context.Context, args map[string]Value, options Options) (*Compiled, error) {
	return nil, errUnfinished
}

// Compiled is a model with its data. It is safe for concurrent use.
type Compiled struct{}

// MRF returns the model for a solver. Sites that a mask removes are not among its variables.
func (c *Compiled) MRF() *mrf.Model { return nil }

// Err reports a NaN or -inf that a Go function, or a function of a weighted sum, has returned since compiling.
// A solver's result is void if Err is not nil afterwards. Score returns the same error.
func (c *Compiled) Err() error { return nil }

// Numbers returns the value of each param that is a number, defaults included.
func (c *Compiled) Numbers() map[string]float64 { return nil }

// Variable describes a declared decision variable.
type Variable struct {
	Name   string
	Shape  []int     // empty for a single variable
	Labels []float64 // the value of each label
	Names  []string  // the name of each label, or nil
	Mask   []bool    // which sites exist, row-major, or nil for all
}

// Variables returns the decision variables in the order declared.
func (c *Compiled) Variables() []Variable { return nil }

// Values converts a solver's labeling to label values, one array for each of Variables. A masked site has the first label.
func (c *Compiled) Values(labels []int32) []array.Array { return nil }

// Labeling is the inverse of Values, for a start. It needs every variable, by name, and ignores other names and masked sites.
func (c *Compiled) Labeling(values map[string]array.Array) ([]int32, error) {
	return nil, errUnfinished
}

// Figure is a named number.
type Figure struct {
	Name  string
	Value float64
}

// Score is the energy of a labeling term by term, and the model's reports, in the order declared.
type Score struct{ Terms, Reports []Figure }

// Score evaluates a solver's labeling. A report that has no value, such as the mean of nothing, is NaN.
func (c *Compiled) Score(ctx context.Context, labels []int32) (Score, error) {
	return Score{}, errUnfinished
}

// Term describes a compiled term.
type Term struct {
	Name      string // a term with no name is called after its kind: unary, or pairwise_2 among several
	Kind      string // unary, pairwise or clique
	Count     int    // bindings
	Arity     int    // the most variables in one factor
	Structure string // such as "Potts, metric" or "count, concave, submodular"
	Bytes     int
	Reused    bool // taken from Options.Previous
}

// Terms describes each term. It checks submodularity, so it is for display and not for every solve.
func (c *Compiled) Terms() []Term { return nil }

// Scope gives Evaluate its free names and files. Each field may be nil.
type Scope struct {
	// Lookup returns the value of a name, or false if there is none.
	Lookup func(name string) (Value, bool, error)
	// Names lists what Lookup knows, for did-you-mean.
	Names func() []string
	// Load returns the contents of the file that a string names.
	Load func(path string) (Value, error)
}

// Evaluate computes an argument of a solve statement. A lone name or string is returned as the scope gives it,
// and a literal whose rows differ in length is Sets.
func Evaluate(ctx context.Context, expr grammar.Expr, scope Scope) (Value, error) {
	return Value{}, errUnfinished
}

// Builtin describes a built-in function or set.
type Builtin struct{ Name, Signature, Help string }

// Builtins returns the built-in functions and sets, sorted by name.
func Builtins() []Builtin { return nil }

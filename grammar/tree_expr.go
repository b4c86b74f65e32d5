package grammar

import "time"

// MaxDepth bounds the height of an expression. A chain of operators counts as nesting,
// since a + b + c is (a + b) + c.
const MaxDepth = 2000

// Expr is an expression. Parentheses leave no node.
type Expr interface {
	Node
	expr()
}

// Ident is a name. The words true and false are names too.
type Ident struct {
	Span
	Name string
}

// Number is a literal, or inf. A minus sign before a literal is part of it, so -1 is one node.
type Number struct {
	Span
	Value float64
}

// Duration is a literal such as 5s or 1m30s.
type Duration struct {
	Span
	Value time.Duration
}

// String is a quoted literal. Value has no quotes or escapes.
type String struct {
	Span
	Value string
}

// ArrayLit is `[a, b, c]`.
type ArrayLit struct {
	Span
	Elems []Expr
}

// SetLit is `{a, b, c}`.
type SetLit struct {
	Span
	Elems []Expr
}

// Unary is `-X`, `+X` or `!X`.
type Unary struct {
	Span
	Op string
	X  Expr
}

// Binary is `X Op Y`. From loosest to tightest the operators are:
//
//	||
//	&&
//	== != < <= > >=
//	+ - |
//	* / % & &^ << >>
//	^
type Binary struct {
	Span
	Op   string
	X, Y Expr
}

// Range is `From..To`, with both ends included.
type Range struct {
	Span
	From, To Expr
}

// If is `if Cond then Then else Else`.
type If struct {
	Span
	Cond, Then, Else Expr
}

// Call is `Func(ARGS)`. Arguments without names come first, and no name occurs twice.
type Call struct {
	Span
	Func *Ident
	Args []*Arg
}

// Arg is `VALUE` or `NAME = VALUE`.
type Arg struct {
	Span
	Name  *Ident // or nil
	Value Expr
}

// Generator is `BODY for ... where ...`. It is only ever the sole argument of a Call,
// and its first clause is a loop.
type Generator struct {
	Span
	Body    Expr
	Clauses []*Clause
}

// Index is `X[INDEXES]`, with at least one index.
type Index struct {
	Span
	X       Expr
	Indexes []Expr
}

// Field is `X.NAME` or `X."TEXT"`: a column of a table, or a label of a set.
type Field struct {
	Span
	X    *Ident
	Name *Ident // its span includes any quotes
}

// Colon is the index `:`, which keeps an axis. It only ever occurs in an Index.
type Colon struct{ Span }

func (*Ident) expr()     {}
func (*Number) expr()    {}
func (*Duration) expr()  {}
func (*String) expr()    {}
func (*ArrayLit) expr()  {}
func (*SetLit) expr()    {}
func (*Unary) expr()     {}
func (*Binary) expr()    {}
func (*Range) expr()     {}
func (*If) expr()        {}
func (*Call) expr()      {}
func (*Generator) expr() {}
func (*Index) expr()     {}
func (*Field) expr()     {}
func (*Colon) expr()     {}
func (*Solver) expr()    {}

// Walk calls visit on e and, where that returns true, on the expressions inside e, in the order written.
// It skips names that are not values: those of functions, arguments and loop variables.
func Walk(e Expr, visit func(Expr) bool) {
	if e == nil || !visit(e) {
		return
	}
	walk := func(list ...Expr) {
		for _, child := range list {
			Walk(child, visit)
		}
	}
	switch e := e.(type) {
	case *ArrayLit:
		walk(e.Elems...)
	case *SetLit:
		walk(e.Elems...)
	case *Unary:
		walk(e.X)
	case *Binary:
		walk(e.X, e.Y)
	case *Range:
		walk(e.From, e.To)
	case *If:
		walk(e.Cond, e.Then, e.Else)
	case *Index:
		walk(e.X)
		walk(e.Indexes...)
	case *Field:
		walk(e.X)
	case *Call:
		for _, arg := range e.Args {
			walk(arg.Value)
		}
	case *Solver:
		for _, option := range e.Options {
			walk(option.Value)
		}
	case *Generator:
		walk(e.Body)
		for _, clause := range e.Clauses {
			walk(clause.Expr)
		}
	}
}

package grammar

// Node is any part of a syntax tree. Every node is a pointer to a struct that embeds a Span.
type Node interface{ Pos() Span }

// File is a model file or a cell.
type File struct {
	Span
	Statements []Statement
}

// Statement is a *Model or a *Solve.
type Statement interface {
	Node
	statement()
}

// Model is `model NAME { ... }`.
type Model struct {
	Span
	Name  *Ident
	Decls []Decl
}

// Solve is `solve NAME(ARGS) with SOLVER as RESULT`, or the same with a quoted path for NAME.
// With `infer` in place of `solve`, its Solver is a method of inference.
type Solve struct {
	Span
	Infers bool
	Model  *Ident  // nil when Path is given
	Path   *String // nil when Model is given
	Args   []*Arg  // all named
	Solver *Solver // nil without `with`
	Result *Ident  // nil without `as`
}

// Solver is the text after `with`: a name and its options. As an Expr it is only ever the value of an option.
//
// An option's value is a *Solver when it is written with parentheses and named options, or none.
// A bare word is an *Ident, which may be a solver, true, false, a word of the option or a variable.
// Any other value is a *Number, a *Duration, a *String or some larger expression.
type Solver struct {
	Span
	Name    *Ident
	Options []*Arg // all named
}

// Decl is a *Param, *Labels, *Var, *Table, *Let, *Term or *Report.
type Decl interface {
	Node
	decl()
}

// ParamKind says what a param holds.
type ParamKind int

// The kinds of param.
const (
	NumericParam ParamKind = iota // a number or an array
	SetsParam                     // param groups sets
	FuncParam                     // param f func
	TableParam                    // param jobs table
)

// Param is `param NAME[SHAPE] = DEFAULT`, `param NAME sets`, `param NAME func` or `param NAME table`.
type Param struct {
	Span
	Name    *Ident
	Kind    ParamKind
	Shape   []Expr // empty without brackets
	Default Expr   // or nil
	// Submodular is the promise of `param NAME submodular func`.
	Submodular bool
}

// Labels is `labels NAME = SET`. The set is a *SetLit, a *Range or any other expression.
type Labels struct {
	Span
	Name *Ident
	Set  Expr
	More []Expr // after commas: the other columns of `labels Node = edges.source, edges.target`
}

// Var is `var a, x[H, W] in SET where MASK`.
type Var struct {
	Span
	Names []*VarName
	Set   Expr
	Where Expr // or nil
}

// VarName is one of the variables that a Var declares.
type VarName struct {
	Span
	Name  *Ident
	Shape []Expr // empty without brackets
}

// Table is `table NAME[AXES] = VALUE`.
type Table struct {
	Span
	Name  *Ident
	Axes  []*Axis // at least one
	Value Expr
}

// Axis is an axis of a table: `SET`, or `NAME in SET`.
type Axis struct {
	Span
	Name *Ident // or nil
	Set  Expr
}

// Let is `let NAME = VALUE` or `let NAME(PARAMS) = VALUE`.
type Let struct {
	Span
	Name   *Ident
	IsFunc bool // written with parentheses, even empty ones
	Params []*Ident
	Value  Expr
}

// TermKind is the keyword of a term.
type TermKind string

// The kinds of term.
const (
	UnaryTerm    TermKind = "unary"
	PairwiseTerm TermKind = "pairwise"
	CliqueTerm   TermKind = "clique"
	// RequireTerm has a condition for its body, and costs inf where that fails.
	RequireTerm TermKind = "require"
)

// Term is `KIND NAME CLAUSES: BODY`.
type Term struct {
	Span
	Kind    TermKind
	Keyword Span   // where Kind is written
	Name    *Ident // or nil
	Clauses []*Clause
	Body    Expr
}

// Clause is `for NAMES in EXPR` or, with no names, `where EXPR`.
// Clauses come in any order, and each sees the names of those before it.
type Clause struct {
	Span
	Names []*Ident
	Expr  Expr
}

// IsWhere reports whether the clause is a condition and not a loop.
func (c *Clause) IsWhere() bool { return len(c.Names) == 0 }

// Report is `report NAME = VALUE`.
type Report struct {
	Span
	Name  *Ident
	Value Expr
}

func (*Model) statement() {}
func (*Solve) statement() {}

func (*Param) decl()  {}
func (*Labels) decl() {}
func (*Var) decl()    {}
func (*Table) decl()  {}
func (*Let) decl()    {}
func (*Term) decl()   {}
func (*Report) decl() {}

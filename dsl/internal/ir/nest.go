package ir

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/grammar"
)

// Source lists the bindings of a loop that binds several numbers.
type Source interface {
	// Fill writes bindings first..first+n-1 to columns[c][at:at+n], one column for each variable.
	Fill(first, n int, columns [][]float64, at int)
}

// Clause is a loop of Expr steps or, with no Vars, the condition Expr.
type Clause struct {
	Vars    []*Node
	Expr    *Node
	Source  Source  // nil binds the one variable to 0, 1, 2 and so on
	Typical float64 // the mean of Expr, where it varies and that is known

	At grammar.Span
	// Show spells the binding for a message, given the value of any node. It may be nil.
	Show func(value func(*Node) float64) string
}

// IsLoop reports whether the clause is a loop and not a condition.
func (c *Clause) IsLoop() bool { return len(c.Vars) > 0 }

// Steps estimates how many bindings the clause makes of each that comes before it.
func (c *Clause) Steps() float64 {
	switch {
	case !c.IsLoop():
		return 1
	case c.Expr.Op == Const:
		return max(c.Expr.Value, 0)
	case c.Typical > 0:
		return c.Typical
	case c.Expr.IsFinite():
		return max(1, (max(c.Expr.Low, 0)+c.Expr.High)/4)
	}
	return 1
}

// Nest is clauses from the outermost in. Each sees the variables of those before it.
type Nest []Clause

// With returns a longer nest, and leaves n as it is.
func (n Nest) With(more ...Clause) Nest { return append(slices.Clip(n), more...) }

// Where returns the nest with one more condition.
func (n Nest) Where(condition *Node) Nest {
	if condition.Op == Const && condition.Value != 0 && condition.Safe {
		return n
	}
	return n.With(Clause{Expr: condition, At: condition.At})
}

// Vars returns the variables that the nest binds.
func (n Nest) Vars() []*Node {
	var vars []*Node
	for _, clause := range n {
		vars = append(vars, clause.Vars...)
	}
	return vars
}

// Steps estimates the number of bindings, as if no condition failed.
func (n Nest) Steps() float64 {
	steps := 1.0
	for i := range n {
		steps = Scalar(Mul, steps, n[i].Steps())
	}
	return steps
}

// IsRegular reports whether the nest has only loops of constant length, so that Steps is exact.
func (n Nest) IsRegular() bool {
	return !slices.ContainsFunc(n, func(c Clause) bool { return !c.IsLoop() || c.Expr.Op != Const || math.IsNaN(c.Expr.Value) })
}

// IsClosed reports whether the nest depends on no outer loop and no label.
func (n Nest) IsClosed() bool {
	return len(n.outer(nil)) == 0 && !n.reads()
}

func (n Nest) reads() bool {
	return slices.ContainsFunc(n, func(c Clause) bool { return c.Expr.Reads })
}

// Equal reports whether two nests make the same bindings of the same variables.
func (n Nest) Equal(other Nest) bool {
	return slices.EqualFunc(n, other, func(a, b Clause) bool { return a.Expr == b.Expr && slices.Equal(a.Vars, b.Vars) })
}

// Outer returns the variables that the clauses and some expressions inside them take from outside.
func (n Nest) Outer(inside ...*Node) []*Node {
	var free []*Node
	for _, expr := range inside {
		free = union(free, expr.Free)
	}
	return n.outer(free)
}

// outer returns the variables that the clauses use, with those of free, less the ones that the nest binds.
func (n Nest) outer(free []*Node) []*Node {
	for _, clause := range n {
		free = union(free, clause.Expr.Free)
	}
	bound := n.Vars()
	return slices.DeleteFunc(slices.Clone(free), func(v *Node) bool { return slices.Contains(bound, v) })
}

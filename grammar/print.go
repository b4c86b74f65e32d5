package grammar

import (
	"math"
	"strconv"
	"strings"
)

// String returns the solver as canonical text, which ParseSolver reads back.
func (s *Solver) String() string {
	if len(s.Options) == 0 {
		return s.Name.Name
	}
	return ExprString(s)
}

// ExprString returns an expression as canonical text on one line, with only the parentheses that it needs.
func ExprString(e Expr) string {
	var p printer
	p.expr(e, 0)
	return p.String()
}

type printer struct{ strings.Builder }

// tightness is the level of the loosest operator that e shows outside brackets.
func tightness(e Expr) int {
	switch e := e.(type) {
	case *If, *Generator:
		return 0
	case *Range:
		return rangeLevel
	case *Unary:
		return signLevel
	case *Number:
		if math.Signbit(e.Value) {
			return signLevel
		}
	case *Binary:
		if e.Op == "^" {
			return powerLevel
		}
		return levelOf(e.Op)
	}
	return operandLevel
}

// expr writes e, in parentheses if it is looser than level.
func (p *printer) expr(e Expr, level int) {
	if tightness(e) < level {
		p.WriteString("(")
		defer p.WriteString(")")
	}
	switch e := e.(type) {
	case *Ident:
		p.WriteString(e.Name)
	case *Number:
		p.WriteString(formatNumber(e.Value))
	case *Duration:
		p.WriteString(e.Value.String())
	case *String:
		p.WriteString(strconv.Quote(e.Value))
	case *Colon:
		p.WriteString(":")
	case *ArrayLit:
		p.list("[", e.Elems, "]")
	case *SetLit:
		p.list("{", e.Elems, "}")
	case *Unary:
		p.WriteString(e.Op)
		p.expr(e.X, signLevel)
	case *Binary:
		p.binary(e)
	case *Range:
		p.expr(e.From, rangeLevel+1)
		p.after("..", e.To, rangeLevel+1)
	case *If:
		p.after("if ", e.Cond, 0)
		p.after(" then ", e.Then, 0)
		p.after(" else ", e.Else, 0)
	case *Index:
		p.expr(e.X, operandLevel)
		p.list("[", e.Indexes, "]")
	case *Field:
		p.WriteString(e.X.Name + "." + e.Name.Text())
	case *Call:
		p.call(e.Func, e.Args)
	case *Solver:
		p.call(e.Name, e.Options)
	case *Generator:
		p.expr(e.Body, 0)
		for _, clause := range e.Clauses {
			p.clause(clause)
		}
	}
}

func (p *printer) after(text string, e Expr, level int) {
	p.WriteString(text)
	p.expr(e, level)
}

func (p *printer) binary(e *Binary) {
	left, op, right := tightness(e), " "+e.Op+" ", tightness(e)+1
	switch left {
	case powerLevel:
		left, op, right = operandLevel, e.Op, signLevel
	case comparisonLevel:
		left++
	}
	p.expr(e.X, left)
	p.after(op, e.Y, right)
}

func (p *printer) list(opener string, elems []Expr, closer string) {
	p.WriteString(opener)
	for i, e := range elems {
		p.after(comma(i), e, 0)
	}
	p.WriteString(closer)
}

func (p *printer) call(name *Ident, args []*Arg) {
	p.WriteString(name.Name + "(")
	for i, arg := range args {
		p.WriteString(comma(i))
		if arg.Name != nil {
			p.WriteString(arg.Name.Name + " = ")
		}
		p.expr(arg.Value, 0)
	}
	p.WriteString(")")
}

func (p *printer) clause(c *Clause) {
	if c.IsWhere() {
		p.after(" where ", c.Expr, 0)
		return
	}
	p.WriteString(" for ")
	for i, name := range c.Names {
		p.after(comma(i), name, 0)
	}
	p.after(" in ", c.Expr, 0)
}

func comma(i int) string {
	if i == 0 {
		return ""
	}
	return ", "
}

func formatNumber(x float64) string {
	switch {
	case math.IsInf(x, 1):
		return "inf"
	case math.IsInf(x, -1):
		return "-inf"
	case x == math.Trunc(x) && math.Abs(x) < 1e21:
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

package grammar

import (
	"math"
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"
)

// The expression parser: precedence climbing, in one pass, with the height of the tree bounded by MaxDepth.

// The levels of binary operators, loosest first. Power, which is tighter than a sign, has a rule of its own.
const (
	orLevel = iota + 1
	andLevel
	comparisonLevel
	rangeLevel
	sumLevel
	productLevel
	signLevel
	powerLevel
	operandLevel
)

var operators = [...][]string{
	orLevel:         {"||"},
	andLevel:        {"&&"},
	comparisonLevel: {"==", "!=", "<", "<=", ">", ">="},
	rangeLevel:      {".."},
	sumLevel:        {"+", "-", "|"},
	productLevel:    {"*", "/", "%", "&", "&^", "<<", ">>"},
}

var signs = []string{"-", "+", "!"}

// levelOf returns 0 for anything but a binary operator.
func levelOf(op string) int {
	if op == "," { // by far the commonest follower in a large table
		return 0
	}
	for level, list := range operators {
		if slices.Contains(list, op) {
			return level
		}
	}
	return 0
}

// chains reports whether one operator of a level may follow another.
func chains(level int) bool { return level != comparisonLevel && level != rangeLevel }

func (p *parser) accept(text string) bool {
	found := p.peek().Value == text
	if found {
		p.lex.Next()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		panic(p.expected(p.cursor(), quote(text)))
	}
}

// since returns the span from token start to the last token taken.
func (p *parser) since(start int) Span { return p.spanOf(p.tokens[start:p.cursor()]) }

func (p *parser) name() *Ident {
	if p.peek().Type != nameToken {
		panic(p.expected(p.cursor(), aName))
	}
	return p.ident(p.lex.Next())
}

func (p *parser) expr() Expr { return p.nested(orLevel) }

// nested parses an expression one deeper in the tree, with no operator looser than level.
func (p *parser) nested(level int) Expr {
	outer := p.reached
	p.reached = p.depth
	p.deepen()
	p.depth++
	e := p.binary(level)
	p.depth--
	p.reached = max(p.reached, outer)
	return e
}

// deepen notes that all of the current expression so far moves down under a new node.
func (p *parser) deepen() {
	if p.reached++; p.reached > MaxDepth {
		panic(p.tooDeep())
	}
}

func (p *parser) binary(loosest int) Expr {
	start := p.cursor()
	x := p.signed()
	for previous := 0; ; {
		op := p.peek()
		level := levelOf(op.Value)
		if level < loosest {
			return x
		}
		if level == previous && !chains(level) {
			panic(p.chained(x))
		}
		previous = level
		p.deepen()
		p.lex.Next()
		if y := p.nested(level + 1); level == rangeLevel {
			x = &Range{Span: p.since(start), From: x, To: y}
		} else {
			x = &Binary{Span: p.since(start), Op: op.Value, X: x, Y: y}
		}
	}
}

func (p *parser) signed() Expr {
	start := p.cursor()
	if !slices.Contains(signs, p.peek().Value) {
		return p.power()
	}
	op := p.lex.Next().Value
	x := p.nested(signLevel)
	if number, ok := x.(*Number); ok && op == "-" {
		number.Span, number.Value = p.since(start), -number.Value
		return number
	}
	return &Unary{Span: p.since(start), Op: op, X: x}
}

func (p *parser) power() Expr {
	start := p.cursor()
	x := p.operand()
	for p.peek().Value == "[" {
		p.deepen()
		index := &Index{X: x}
		p.list("]", func() { index.Indexes = append(index.Indexes, p.index()) })
		if index.Span = p.since(start); len(index.Indexes) == 0 {
			panic(p.expected(p.cursor()-1, "an index"))
		}
		x = index
	}
	if !p.accept("^") {
		return x
	}
	p.deepen()
	y := p.nested(signLevel)
	return &Binary{Span: p.since(start), Op: "^", X: x, Y: y}
}

func (p *parser) index() Expr {
	if p.peek().Value == ":" {
		return &Colon{p.span(p.lex.Next())}
	}
	return p.expr()
}

func (p *parser) operand() Expr {
	start, t := p.cursor(), p.peek()
	switch {
	case t.Type == numberToken:
		return p.numberLiteral(p.lex.Next())
	case t.Type == stringToken:
		return p.stringLiteral(p.lex.Next())
	case t.Type == nameToken:
		name := p.name()
		if p.accept(".") {
			field := p.fieldName()
			return &Field{Span: p.since(start), X: name, Name: field}
		}
		if p.peek().Value != "(" {
			return name
		}
		args := p.arguments()
		return &Call{Span: p.since(start), Func: name, Args: args}
	case p.accept("inf"):
		return &Number{Span: p.span(t), Value: math.Inf(1)}
	case p.accept("("):
		inner := p.expr()
		if !p.accept(")") {
			panic(p.unclosed(start, quote(")")))
		}
		return inner
	case p.accept("if"):
		cond := p.expr()
		p.expect("then")
		then := p.expr()
		p.expect("else")
		otherwise := p.expr()
		return &If{Span: p.since(start), Cond: cond, Then: then, Else: otherwise}
	case t.Value == "[":
		elems := p.elements("]")
		return &ArrayLit{Span: p.since(start), Elems: elems}
	case t.Value == "{":
		elems := p.elements("}")
		return &SetLit{Span: p.since(start), Elems: elems}
	}
	panic(p.expected(start, aValue))
}

// fieldName takes a keyword too, since a column may be called anything.
func (p *parser) fieldName() *Ident {
	switch t := p.peek(); {
	case t.Type == stringToken:
		text := p.stringLiteral(p.lex.Next())
		return &Ident{Span: text.Span, Name: text.Value}
	case isWord(t) && !p.startsLine(p.cursor()):
		return p.ident(p.lex.Next())
	}
	panic(p.expected(p.cursor(), "the name of a column or a label"))
}

func (p *parser) elements(closer string) (elems []Expr) {
	p.list(closer, func() {
		element := p.expr()
		if lacksComma(element) {
			panic(Errorf(element, "this may be a sum, or several elements").WithHint("put commas between elements, and a space after an operator"))
		}
		elems = append(elems, element)
	})
	return elems
}

// lacksComma reports whether an element is numbers as NumPy prints them, 3 -1 -2, which would otherwise be subtracted.
func lacksComma(element Expr) bool {
	sum, ok := element.(*Binary)
	if !ok || sum.Op != "-" && sum.Op != "+" {
		return false
	}
	_, isNumber := sum.Y.(*Number)
	before, isSigned := strings.CutSuffix(sum.Pos().Text(), sum.Op+sum.Y.Pos().Text())
	return isNumber && isSigned && before != strings.TrimSpace(before) && endsInNumber(sum.X)
}

func endsInNumber(e Expr) bool {
	switch e := e.(type) {
	case *Unary:
		return endsInNumber(e.X)
	case *Binary:
		return endsInNumber(e.Y)
	}
	_, isNumber := e.(*Number)
	return isNumber
}

// list parses an opening bracket, items between commas, and the closer. A comma may follow the last item.
func (p *parser) list(closer string, item func()) {
	opener := p.cursor()
	p.lex.Next()
	for !p.accept(closer) {
		item()
		if !p.accept(",") && p.peek().Value != closer {
			panic(p.unclosed(opener, quote(",")+" or "+quote(closer)))
		}
	}
}

func (p *parser) arguments() (args []*Arg) {
	named := map[string]bool{}
	p.list(")", func() {
		arg := p.argument()
		_, generates := arg.Value.(*Generator)
		switch {
		case generates && (len(args) > 0 || arg.Name != nil || p.peek().Value == ","):
			panic(Errorf(arg, "a generator must be the only argument").WithHint("reduce it first, as in min(sum(f(i) for i in N), 5)"))
		case arg.Name == nil && len(named) > 0:
			panic(Errorf(arg, "an argument without a name cannot follow one with a name"))
		case arg.Name != nil && named[arg.Name.Name]:
			panic(Errorf(arg.Name, "%s is given twice", arg.Name.Name))
		case arg.Name != nil:
			named[arg.Name.Name] = true
		}
		args = append(args, arg)
	})
	return args
}

func (p *parser) argument() *Arg {
	start, arg := p.cursor(), &Arg{}
	if t := p.peek(); isWord(t) && p.tokens[start+1].Value == "=" {
		arg.Name = p.name()
		p.lex.Next()
	}
	value := p.cursor()
	arg.Value = p.expr()
	if p.peek().Value == "for" {
		generator := &Generator{Body: arg.Value}
		for p.peek().Value == "for" || p.peek().Value == "where" {
			p.deepen()
			generator.Clauses = append(generator.Clauses, p.clause())
		}
		generator.Span, arg.Value = p.since(value), generator
	}
	arg.Span = p.since(start)
	return arg
}

func isWord(t *lexer.Token) bool { return t.Type == nameToken || t.Type == keywordToken }

// clause parses from a `for` or a `where`.
func (p *parser) clause() *Clause {
	start, clause := p.cursor(), &Clause{}
	if p.lex.Next().Value == "for" {
		for more := true; more; more = p.accept(",") {
			clause.Names = append(clause.Names, p.name())
		}
		p.expect("in")
	}
	clause.Expr = p.expr()
	clause.Span = p.since(start)
	return clause
}

// argumentList is the parenthesised part of a solve statement or a solver.
type argumentList struct {
	Span
	args []*Arg
}

func (p *parser) namedArguments(kind string) *argumentList {
	start := p.cursor()
	args := p.arguments()
	if len(args) > 0 && args[0].Name == nil {
		panic(Errorf(args[0], "this value does not say which %s it is for", kind).WithHint("write it as NAME = VALUE"))
	}
	return &argumentList{Span: p.since(start), args: args}
}

func (p *parser) solver() *Solver {
	start := p.cursor()
	if p.peek().Type != nameToken {
		panic(p.expected(start, "the name of a solver"))
	}
	solver := &Solver{Name: p.name()}
	if p.peek().Value == "(" {
		p.inSolver = true
		solver.Options = nestSolvers(p.namedArguments("option").args)
	}
	solver.Span = p.since(start)
	return solver
}

// nestSolvers turns each option that is a call with only named arguments into a solver.
func nestSolvers(options []*Arg) []*Arg {
	for _, option := range options {
		if call, ok := option.Value.(*Call); ok && (len(call.Args) == 0 || call.Args[0].Name != nil) {
			option.Value = &Solver{Span: call.Span, Name: call.Func, Options: nestSolvers(call.Args)}
		}
	}
	return options
}

package grammar

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// Syntax errors, in the user's terms. Each function takes the index of the token at fault.

const (
	aName      = "a name"
	aValue     = "a value"
	anOperator = "an operator or the next declaration"

	maxQuoted = 40 // bytes of the user's text in a message
)

// habits are hints for what other languages, and papers, write.
var habits = map[string]string{
	"**": "the power operator is ^", "²": "write ^2", "and": "write &&", "or": "write ||",
	"elif": "write else if", "mod": "write %", "?": "write if CONDITION then A else B",
	";": "nothing ends a declaration: remove the semicolon", "'": `a string is written in double quotes: "cat.png"`,
	"“": `write a plain "`, "”": `write a plain "`, "−": "write a plain -", "–": "write a plain -",
	"×": "write *", "·": "write *", "≠": "write !=", "≤": "write <=", "≥": "write >=", "∞": "write inf", "∈": "write in",
	"∑": "write sum(... for i in N)", "~": "write ! for not, and != for not equal",
	".": "only a table, one of its rows or a label set has fields, as in jobs.cost",
}

func quote(text string) string { return `"` + text + `"` }

func brief(text string) string {
	if len(text) > maxQuoted {
		text = text[:runeStart(text, maxQuoted)] + "..."
	}
	return printable(text)
}

// translate rewrites an error of participle, which names the rest of the rule that it was in.
func (p *parser) translate(err error) *Error {
	unexpected, ok := errors.AsType[*participle.UnexpectedTokenError](err)
	if !ok {
		return Errorf(p.span(p.peek()), "%v", err)
	}
	at, _ := slices.BinarySearchFunc(p.tokens, unexpected.Position().Offset, func(t lexer.Token, offset int) int {
		return cmp.Compare(t.Pos.Offset, offset)
	})
	message := unexpected.Message()
	_, rest, _ := strings.Cut(message[max(0, strings.LastIndex(message, "(expected ")):], " ")
	switch {
	case strings.HasPrefix(rest, `"}"`):
		return p.notADeclaration(at)
	case strings.HasPrefix(rest, `"]"`), strings.HasPrefix(rest, `")"`):
		return p.expected(at, `"," or `+rest[:3])
	case strings.HasPrefix(rest, `"`):
		return p.expected(at, quote(strings.Split(rest, `"`)[1]))
	case strings.Contains(rest, "<string>"):
		return p.expected(at, "the name of a model, or a path in quotes")
	}
	return p.expected(at, aName)
}

// expected says that token i is not what belongs there.
func (p *parser) expected(i int, what string) *Error {
	t := &p.tokens[i]
	switch {
	case t.Type == invalidToken:
		return p.invalid(t)
	case i == 0 && t.EOF():
		return Errorf(p.span(t), "expected %s, but the text is empty", what)
	case t.EOF() || i > 0 && p.startsLine(i) && (t.Value == "}" || opensConstruct(t)):
		// The fault is that the line above stops short.
		last := &p.tokens[i-1]
		return Errorf(p.span(last), "expected %s after %s", what, quote(brief(last.Value))).WithHint("%s", p.hint(i, what))
	case t.Type == keywordToken && (what == aName || what == aValue && opensConstruct(t)):
		return Errorf(p.span(t), "%s is a keyword, so it cannot be a name", t.Value).WithHint("choose another name")
	}
	found := brief(t.Value)
	if t.Type != stringToken {
		found = quote(found)
	}
	return Errorf(p.span(t), "expected %s, but found %s", what, found).WithHint("%s", p.hint(i, what))
}

func opensConstruct(t *lexer.Token) bool {
	return t.Type == keywordToken && (slices.Contains(declarationKeywords, t.Value) || slices.Contains(statementKeywords, t.Value))
}

// hint guesses what was meant at token i.
func (p *parser) hint(i int, what string) string {
	t := &p.tokens[i]
	before := &p.tokens[max(0, i-1)]
	afterValue := endsValue(before) && (what == anOperator || strings.HasPrefix(what, `"," or`))
	switch {
	case habits[t.Value] != "":
		return habits[t.Value]
	case before.Value == "not":
		return "write ! for not"
	case t.Type == nameToken && Closest(t.Value, []string{strings.Trim(what, `"`)}) != "":
		return "did you mean " + strings.Trim(what, `"`) + "?"
	case t.Value == "if" && what != aName && p.lacksThen(i):
		return "the condition comes first: if CONDITION then A else B"
	case t.Value == "|" && what == aValue:
		return "for an absolute value, write abs(a)"
	case t.Value == "(" && before.Value == "for":
		return "a loop's names take no parentheses: for p, q in ..."
	case t.Value == "," && what == quote(":"):
		return "each loop has its own for: for i in H for j in W"
	case t.Value == "if" && what != aName:
		return "to filter a loop, write where"
	case what == quote(":") && p.tokens[max(0, p.enclosing(i))].Value == "require":
		return "a requirement has a colon before its condition: require NAME for i in N: CONDITION"
	case what == quote(":") && (t.Value != "=" || i-p.enclosing(i) <= 2):
		return "a term looks like: unary NAME for p in x where CONDITION: COST"
	case t.Value == "=" && (afterValue || what == quote(":") || what == quote("then") || what == quote(")")):
		return "to compare, write =="
	case what == quote("else"):
		return "every if needs an else; write else 0 for no cost"
	case what == quote("then"):
		return "write if CONDITION then A else B"
	case what == quote("in") && p.enclosing(i) >= 0 && p.tokens[p.enclosing(i)].Value == "var":
		return "a variable needs its labels, as in: var x[N] in 0..3"
	case what == quote("["):
		return "a table needs its axes, as in: table V[K, K] = ..."
	case t.Value == "for" && strings.HasSuffix(what, quote("]")):
		return "to compute an array, declare it: table t[i in N] = ..."
	case (t.Value == ":" || before.Value == ":") && strings.HasSuffix(what, quote("]")):
		return "the index : keeps a whole axis; for a part of one write a..b, which includes both ends"
	case afterValue && !p.startsLine(i) && (t.Type == nameToken || t.Type == numberToken || t.Value == "("):
		return "a comma or an operator is missing; a product needs its *"
	}
	return ""
}

// lacksThen reports whether the if at token i comes to an else first, as Python's A if CONDITION else B does.
func (p *parser) lacksThen(i int) bool {
	for i++; i < len(p.tokens) && !opensConstruct(&p.tokens[i]); i++ {
		if word := p.tokens[i].Value; word == "else" || word == "then" {
			return word == "else"
		}
	}
	return false
}

func endsValue(t *lexer.Token) bool {
	return t.Type == nameToken || t.Type == numberToken || t.Type == stringToken || t.Value == ")" || t.Value == "]" || t.Value == "inf"
}

func (p *parser) invalid(t *lexer.Token) *Error {
	span := p.span(t)
	switch t.Value[0] {
	case '"', '`':
		return Errorf(span, "this string has no closing quote")
	case '/':
		return Errorf(span, "this comment has no closing */")
	case '#':
		return Errorf(span, "# does not start a comment").WithHint("write //")
	}
	if !utf8.ValidString(t.Value) {
		return Errorf(span, "the text is not UTF-8").WithHint("save the file as UTF-8")
	}
	r, _ := utf8.DecodeRuneInString(t.Value)
	return Errorf(span, "the character %q has no meaning here", r).WithHint("%s", habits[t.Value])
}

// unclosed explains the current token, inside the bracket that token opener opened.
func (p *parser) unclosed(opener int, what string) *Error {
	if t := p.peek(); t.EOF() || opensConstruct(t) || t.Value == "}" && p.startsLine(p.cursor()) {
		return Errorf(p.span(&p.tokens[opener]), "this %s is never closed", quote(p.tokens[opener].Value))
	}
	return p.expected(p.cursor(), what)
}

// notADeclaration explains a token that neither continues a declaration, starts one, nor ends the model.
func (p *parser) notADeclaration(i int) *Error {
	t := &p.tokens[i]
	if t.EOF() || t.Type == keywordToken && slices.Contains(statementKeywords, t.Value) {
		return Errorf(p.span(&p.tokens[i-1]), `the model needs a closing "}" after this`)
	}
	if t.Type == invalidToken {
		return p.invalid(t)
	}
	if t.Value == ")" || t.Value == "]" {
		return Errorf(p.span(t), "this %s closes nothing", quote(t.Value))
	}
	if t.Type == nameToken && habits[t.Value] == "" && (p.startsLine(i) || p.tokens[i-1].Value == "{") {
		hint := cmp.Or(foreignDeclaration(t.Value), "each starts with one of: "+strings.Join(declarationKeywords, ", "))
		return Errorf(p.span(t), "%s does not start a declaration", quote(brief(t.Value))).
			WithHint("%s", hint).Suggest(t.Value, declarationKeywords)
	}
	failure := p.expected(i, anOperator)
	if t.Value == "for" {
		failure.Hint = "a term's loops go before its colon; elsewhere write sum(... for i in N)"
	} else if i >= 2 && p.tokens[i-2].Value == "param" {
		failure = p.expected(i, `a shape, "=", sets, table or func`).WithHint("as in: param lambda = 2, or param image[H, W]").
			Suggest(t.Value, []string{"sets", "table", "func", "submodular"})
	}
	return failure
}

// foreignDeclaration says how to write what other modelling languages have a keyword for.
func foreignDeclaration(word string) string {
	switch word {
	case "minimize", "minimise", "maximize", "maximise":
		return "the sum of the terms is minimised: write unary, pairwise or clique, and negate what is to be maximised"
	case "constraint", "subject":
		return "a constraint looks like: require NAME: sum(x) == 1"
	}
	return ""
}

func (p *parser) notAStatement(i int) *Error {
	t := &p.tokens[i]
	if slices.Contains(declarationKeywords, t.Value) {
		return Errorf(p.span(t), "%s belongs inside a model", t.Value).WithHint("write model NAME { ... } around the declarations")
	}
	failure := p.expected(i, "model, solve or infer")
	if last := p.enclosing(i); last >= 0 && p.tokens[last].Value == "solve" && t.Type != invalidToken {
		failure = failure.WithHint("the order is: solve MODEL(ARGUMENTS) with SOLVER as RESULT").Suggest(t.Value, []string{"with", "as"})
	} else if last >= 0 && p.tokens[last].Value == "infer" && t.Type != invalidToken {
		failure = failure.WithHint("the order is: infer MODEL(ARGUMENTS) with METHOD as RESULT").Suggest(t.Value, []string{"with", "as"})
	}
	if t.Type == nameToken && p.startsLine(i) && i > 0 {
		failure.Hint = "Go code needs a cell of its own"
	}
	return failure.Suggest(t.Value, statementKeywords)
}

// enclosing returns the keyword of the last declaration or statement before token i, or -1.
func (p *parser) enclosing(i int) int {
	for i--; i >= 0 && !opensConstruct(&p.tokens[i]); i-- {
	}
	return i
}

func (p *parser) tooDeep() *Error {
	failure := Errorf(p.span(p.peek()), "this expression is nested, or chained, past the limit of %d levels", MaxDepth).
		WithHint("name its parts with let, or write a long sum as sum([a, b, ...])")
	if i := p.enclosing(p.cursor()); i >= 0 {
		failure.Context = "in " + p.tokens[i].Value
		if name := &p.tokens[i+1]; name.Type == nameToken {
			failure.Context += " " + name.Value
		}
	}
	return failure
}

// chained explains a second comparison, or a second "..", after x.
func (p *parser) chained(x Expr) *Error {
	op := p.peek()
	first, ok := x.(*Binary)
	if !ok {
		return Errorf(p.span(op), "a range has two ends and no step")
	}
	p.lex.Next()
	last := p.nested(comparisonLevel + 1)
	return Errorf(first.Through(last), "comparisons cannot be chained").
		WithHint("write %s && %s %s %s", brief(first.Text()), brief(first.Y.Pos().Text()), op.Value, brief(last.Pos().Text()))
}

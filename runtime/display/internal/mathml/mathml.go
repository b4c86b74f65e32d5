// Package mathml converts the TeX that papers on energy models use into MathML, which browsers draw without a script.
// A command that it does not know is shown as written.
package mathml

import (
	"html"
	"slices"
	"strings"
	"unicode"

	"github.com/quench-mrf/quench/internal/lazy"
)

const maxDepth = 200

var tokenPattern = lazy.Regexp(`(?s)\\[a-zA-Z]+|\\.|%[^\n]*|\s+|.`)

// Convert returns a math element. A block stands on its own line.
func Convert(tex string, block bool) string {
	p := parser{tokens: tokenPattern().FindAllString(tex, -1)}
	var body string
	if slices.Contains(p.tokens, `\\`) && !slices.Contains(p.tokens, `\begin`) {
		body = p.table("aligned")
	}
	for p.peek() != "" {
		body += p.row()
		p.next() // a closer that nothing opened
	}
	if block {
		return `<math display="block">` + body + "</math>"
	}
	return "<math>" + body + "</math>"
}

type parser struct {
	tokens []string
	depth  int
}

// peek returns the next token that is neither space nor a comment, or "" at the end.
func (p *parser) peek() string {
	for len(p.tokens) > 0 && (strings.TrimSpace(p.tokens[0]) == "" || p.tokens[0][0] == '%') {
		p.tokens = p.tokens[1:]
	}
	if len(p.tokens) == 0 {
		return ""
	}
	return p.tokens[0]
}

func (p *parser) next() string {
	token := p.peek()
	if token != "" {
		p.tokens = p.tokens[1:]
	}
	return token
}

func (p *parser) accept(token string) bool { return p.peek() == token && p.next() != "" }

func element(name, body string) string { return "<" + name + ">" + body + "</" + name + ">" }

func leaf(name, attributes, text string) string {
	return "<" + name + attributes + ">" + html.EscapeString(text) + "</" + name + ">"
}

// row reads up to whatever closes a group, or to one of the given tokens.
func (p *parser) row(until ...string) string {
	until = append(until, "", "}", "&", `\\`, `\right`, `\end`)
	var b strings.Builder
	for !slices.Contains(until, p.peek()) {
		b.WriteString(p.scripted())
	}
	return element("mrow", b.String())
}

func (p *parser) scripted() string {
	token := p.peek()
	under, over, both := "msub", "msup", "msubsup"
	if bigOperators[token] != "" || token == `\underbrace` {
		under, over, both = "munder", "mover", "munderover"
	}
	base := p.atom()
	for p.accept(`\limits`) || p.accept(`\nolimits`) {
		continue
	}
	var sub, sup string
	for range 2 {
		if sub == "" && p.accept("_") {
			sub = p.argument()
		} else if sup == "" && p.accept("^") {
			sup = p.argument()
		}
	}
	switch {
	case sub != "" && sup != "":
		return element(both, base+sub+sup)
	case sub != "":
		return element(under, base+sub)
	case sup != "":
		return element(over, base+sup)
	}
	return base
}

// argument reads a group or one token, so that \frac12 has two arguments.
func (p *parser) argument() string {
	if isDigit(p.peek()) {
		return element("mn", p.next())
	}
	return p.atom()
}

func isDigit(token string) bool { return len(token) == 1 && token[0] >= '0' && token[0] <= '9' }

// text reads an argument as it is written.
func (p *parser) text() string {
	if !p.accept("{") {
		return p.next()
	}
	var b strings.Builder
	for depth := 1; len(p.tokens) > 0 && depth > 0; p.tokens = p.tokens[1:] {
		switch token := p.tokens[0]; {
		case token == "{":
			depth++
		case token == "}":
			depth--
		case letters[token] != "":
			b.WriteString(letters[token])
		default:
			b.WriteString(strings.TrimPrefix(token, `\`))
		}
	}
	return b.String()
}

// atom always returns exactly one element.
func (p *parser) atom() string {
	token := p.next()
	p.depth++
	defer func() { p.depth-- }()
	switch {
	case token == "" || p.depth > maxDepth:
		return leaf("mtext", "", token)
	case token == "{":
		defer p.accept("}")
		return p.row()
	case isDigit(token):
		for len(p.tokens) > 0 && (isDigit(p.tokens[0]) || p.tokens[0] == "." && len(p.tokens) > 1 && isDigit(p.tokens[1])) {
			token += p.next()
		}
		return element("mn", token)
	case token == "~" || token == `\ `:
		return `<mspace width="0.33em"></mspace>`
	case token[0] == '\\':
		return p.command(token)
	case unicode.IsLetter([]rune(token)[0]):
		return element("mi", token)
	}
	return leaf("mo", ` stretchy="false"`, strings.NewReplacer("-", "−", "'", "′", "*", "∗").Replace(token))
}

const upright = ` mathvariant="normal"`

func (p *parser) command(name string) string {
	switch name {
	case `\frac`, `\tfrac`, `\dfrac`:
		return element("mfrac", p.argument()+p.argument())
	case `\binom`:
		return fenced("(", `<mfrac linethickness="0">`+p.argument()+p.argument()+"</mfrac>", ")")
	case `\sqrt`:
		if p.accept("[") {
			index := p.row("]")
			p.accept("]")
			return element("mroot", p.argument()+index)
		}
		return element("msqrt", p.argument())
	case `\text`, `\textrm`, `\textit`, `\textbf`, `\texttt`, `\textsf`, `\mbox`:
		return leaf("mtext", "", strings.ReplaceAll(p.text(), " ", "\u00a0"))
	case `\operatorname`:
		p.accept("*")
		return function(p.text())
	case `\mathrm`, `\mathsf`, `\mathtt`:
		return leaf("mi", upright, p.text())
	case `\mathit`:
		return leaf("mi", ` style="font-style:italic"`, p.text())
	case `\mathbf`, `\boldsymbol`:
		return `<mrow style="font-weight:bold">` + p.argument() + "</mrow>"
	case `\mathcal`, `\mathbb`:
		return leaf("mi", upright, restyle(name, p.text()))
	case `\mathop`, `\mathbin`, `\mathrel`, `\displaystyle`, `\textstyle`:
		return p.argument()
	case `\underbrace`:
		return element("munder", p.argument()+"<mo>⏟</mo>")
	case `\big`, `\Big`, `\bigl`, `\bigr`, `\Bigl`, `\Bigr`, `\bigg`, `\biggl`, `\biggr`, `\middle`:
		return p.atom()
	case `\left`:
		open, body := p.next(), p.row()
		if p.accept(`\right`) {
			return fenced(open, body, p.next())
		}
		return fenced(open, body, ".")
	case `\substack`:
		p.accept("{")
		defer p.accept("}")
		return p.table("substack")
	case `\begin`:
		return p.environment(p.text())
	}
	return p.symbol(name)
}

func (p *parser) symbol(name string) string {
	switch {
	case letters[name] != "":
		return leaf("mi", "", letters[name])
	case capitals[name] != "":
		return leaf("mi", upright, capitals[name])
	case signs[name] != "":
		return leaf("mo", "", signs[name])
	case fences[name] != "":
		return leaf("mo", ` stretchy="false" lspace="0" rspace="0"`, fences[name])
	case bigOperators[name] != "":
		return leaf("mo", ` movablelimits="true" lspace="0.1em" rspace="0.17em"`, bigOperators[name])
	case functions[name] != "":
		return function(functions[name])
	case accents[name] != "":
		return `<mover accent="true">` + p.argument() + leaf("mo", "", accents[name]) + "</mover>"
	case spaces[name] != "":
		return `<mspace width="` + spaces[name] + `"></mspace>`
	}
	return leaf("mtext", "", name)
}

func function(name string) string { return leaf("mo", ` lspace="0.1em" rspace="0.1em"`, name) }

func fenced(open, body, closing string) string {
	stretchy := ` stretchy="false" lspace="0" rspace="0"` // some fonts overstretch round one line of text
	if strings.Contains(body, "<mfrac") || strings.Contains(body, "<mtable") || strings.Contains(body, "<munder") {
		stretchy = ` stretchy="true"`
	}
	fence := func(token string) string {
		if token == "." {
			return ""
		}
		if fences[token] != "" {
			token = fences[token]
		}
		return leaf("mo", stretchy, token)
	}
	return element("mrow", fence(open)+body+fence(closing))
}

func (p *parser) environment(name string) string {
	if name == "array" {
		p.text() // the column formats
	}
	table := p.table(name)
	if p.accept(`\end`) {
		p.text()
	}
	if brackets := environments[name]; brackets != "" {
		return fenced(brackets[:1], table, brackets[1:])
	}
	return table
}

func (p *parser) table(name string) string {
	aligned := strings.HasPrefix(name, "align") || name == "split"
	var b strings.Builder
	for more := true; more; more = p.accept(`\\`) {
		b.WriteString("<mtr>")
		for column := 0; column == 0 || p.accept("&"); column++ {
			style := "padding:0.1em 0.3em"
			if aligned && column%2 == 0 {
				style = "padding:0.6em 0;text-align:right;text-align:-webkit-right"
			} else if aligned {
				style = "padding:0.3em 1.5em 0.3em 0.3em;text-align:left;text-align:-webkit-left"
			} else if name == "cases" {
				style += ";text-align:left;text-align:-webkit-left"
			}
			b.WriteString(`<mtd style="` + style + `">` + p.row() + "</mtd>")
		}
		b.WriteString("</mtr>")
	}
	if aligned {
		return `<mtable displaystyle="true">` + b.String() + "</mtable>"
	}
	return element("mtable", b.String())
}

// restyle writes capitals in one of Unicode's mathematical alphabets.
func restyle(command, text string) string {
	alphabet := alphabets[command]
	moved := []rune(alphabet.moved)
	return strings.Map(func(r rune) rune {
		if i := slices.Index(moved, r); i >= 0 && i%2 == 0 {
			return moved[i+1]
		}
		if r >= 'A' && r <= 'Z' {
			return alphabet.start + r - 'A'
		}
		return r
	}, text)
}

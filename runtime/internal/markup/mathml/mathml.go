// Package mathml converts the TeX that MathJax reads in a notebook into MathML Core, which browsers draw without a script.
// It knows the commands of LaTeX and the AMS packages that papers use, and macros. One that it does not know is shown as
// written, in red, as MathJax shows it.
package mathml

import (
	"cmp"
	"html"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxDepth = 200

// Converter converts the formulas of one page in order. Macros and labels carry over from one to the next.
// The zero value is ready to use.
type Converter struct {
	macros map[string]macro
	tags   map[string]string // by label
}

// Convert returns a math element. A block stands on its own line.
func (c *Converter) Convert(tex string, block bool) string {
	if c.macros == nil {
		c.macros, c.tags = map[string]macro{}, map[string]string{}
	}
	p := parser{reader: reader{macros: c.macros}, tags: c.tags}
	p.push(tokenize(tex)...)
	var body string
	for p.peek() != "" {
		body += p.table(environment{columns: "c", display: block}, true)
		p.next() // a closer that nothing opened
	}
	if block {
		return `<math display="block">` + body + "</math>"
	}
	return "<math>" + body + "</math>"
}

type parser struct {
	reader
	depth      int
	inScript   bool
	alphabet   string // that letters and digits are in; empty for the usual one
	tag, label string // of the row that is being read
	tags       map[string]string
}

func element(name, attributes, body string) string {
	return "<" + name + attributes + ">" + body + "</" + name + ">"
}

func leaf(name, attributes, text string) string {
	return element(name, attributes, html.EscapeString(text))
}

func style(css string) string { return ` style="` + css + `"` }

func (p *parser) atCloser() bool {
	return slices.Contains([]string{"", "}", "&", `\\`, `\right`, `\end`}, p.peek())
}

// row reads up to whatever closes a group.
func (p *parser) row() string {
	defer func(outer string) { p.alphabet = outer }(p.alphabet)
	var b strings.Builder
	previous := ""
	for !p.atCloser() {
		token := p.peek()
		switch token {
		case `\over`, `\atop`, `\choose`:
			p.next()
			return fraction(token, element("mrow", "", b.String()), p.nested(p.row))
		case "-", "+", `\pm`, `\mp`:
			if previous == "" || strings.Contains("([,=<>", previous) {
				sign := cmp.Or(glyph(p.next()), strings.Replace(token, "-", "−", 1))
				b.WriteString(leaf("mo", tight, sign)) // the sign of what follows
			} else {
				b.WriteString(p.scripted())
			}
		default:
			b.WriteString(p.scripted())
		}
		previous = token
	}
	return element("mrow", "", b.String())
}

// nested calls read one level deeper, unless that is too deep for the stack.
func (p *parser) nested(read func() string) string {
	if p.depth >= maxDepth {
		return leaf("mtext", "", p.take())
	}
	p.depth++
	defer func() { p.depth-- }()
	return read()
}

// enclosed converts tokens that were taken as an argument.
func (p *parser) enclosed(tokens []string) string {
	p.push(slices.Concat([]string{"{"}, tokens, []string{"}"})...)
	return p.argument()
}

// scripted reads an atom with its primes, subscript and superscript.
func (p *parser) scripted() string {
	base, limits := "<mrow></mrow>", false
	if token := p.peek(); token != "^" && token != "_" {
		base, limits = p.atom()
	}
	var sub, sup string
	for {
		switch {
		case p.accept(`\limits`):
			base, limits = strings.Replace(base, `movablelimits="true"`, `movablelimits="false"`, 1), true
		case p.accept(`\nolimits`):
			limits = false
		case p.accept("'"):
			base = element("mrow", "", base+leaf("mo", tight, "′")) // the glyph is raised already
		case sub == "" && p.accept("_"):
			sub = p.script()
		case sup == "" && p.accept("^"):
			sup = p.script()
		default:
			return withScripts(base, sub, sup, limits)
		}
	}
}

func withScripts(base, sub, sup string, limits bool) string {
	under, over, both := "msub", "msup", "msubsup"
	if limits {
		under, over, both = "munder", "mover", "munderover"
	}
	switch {
	case sub != "" && sup != "":
		return element(both, "", base+sub+sup)
	case sub != "":
		return element(under, "", base+sub)
	case sup != "":
		return element(over, "", base+sup)
	}
	return base
}

// argument reads a group or one token, so that \frac12 has two arguments. It returns exactly one element.
func (p *parser) argument() string {
	if isDigit(p.peek()) {
		return element("mn", "", restyle(p.alphabet, p.next()))
	}
	if p.atCloser() {
		return "<mrow></mrow>"
	}
	body, _ := p.atom()
	if body == "" {
		return "<mrow></mrow>"
	}
	return body
}

func isDigit(token string) bool { return len(token) == 1 && token[0] >= '0' && token[0] <= '9' }

// atom returns at most one element, and whether its scripts go above and below it.
func (p *parser) atom() (body string, limits bool) {
	body = p.nested(func() string {
		token := p.next()
		if len(token) > 1 && token[0] == '\\' {
			body, limits = p.command(token)
			return body
		}
		return p.character(token)
	})
	return body, limits
}

func (p *parser) character(token string) string {
	first, _ := utf8.DecodeRuneInString(token)
	switch {
	case token == "{":
		return p.braced()
	case isDigit(token):
		return element("mn", "", restyle(p.alphabet, p.number(token)))
	case token == "~":
		return space("0.33em")
	case unicode.IsLetter(first):
		return p.letter(token)
	case strings.Contains("()[]|/", token):
		return leaf("mo", tight, token)
	}
	return p.sign(strings.NewReplacer("-", "−", "'", "′", "*", "∗").Replace(token))
}

// sign is an operator or a relation. As in TeX, a script puts no space round it.
func (p *parser) sign(text string) string {
	if p.inScript {
		return leaf("mo", tight, text)
	}
	return leaf("mo", ` stretchy="false"`, text)
}

func (p *parser) script() string {
	defer func(outer bool) { p.inScript = outer }(p.inScript)
	p.inScript = true
	return p.argument()
}

// braced reads the rest of a group. MathJax lets one hold several lines.
func (p *parser) braced() string {
	if p.accept("}") {
		return "<mi></mi>" // a browser takes an empty row for space, and would not set a sign apart from it
	}
	defer p.accept("}")
	return p.table(environment{columns: "c"}, true)
}

func (p *parser) number(digits string) string {
	for {
		token := p.take()
		if token == "." && len(p.pending) > 0 && isDigit(p.pending[len(p.pending)-1]) || isDigit(token) {
			digits += token
			continue
		}
		if token != "" {
			p.push(token)
		}
		return digits
	}
}

const (
	upright = ` mathvariant="normal"`
	tight   = ` stretchy="false" lspace="0" rspace="0"`
)

func (p *parser) letter(text string) string {
	if p.alphabet == "" || p.alphabet == "it" {
		return leaf("mi", "", text)
	}
	return leaf("mi", upright, restyle(p.alphabet, text))
}

func space(width string) string {
	if strings.HasPrefix(width, "-") {
		return element("mspace", style("margin-left:"+width), "")
	}
	return element("mspace", ` width="`+width+`"`, "")
}

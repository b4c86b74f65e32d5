package mathml

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/quench-mrf/quench/internal/lazy"
)

// command returns at most one element, and whether its scripts go above and below it.
func (p *parser) command(name string) (body string, limits bool) {
	switch name {
	case `\operatorname`:
		limits = p.accept("*")
		return operator(plainText(p.group()), limits), limits
	case `\mathop`:
		return element("mrow", style("padding:0 0.17em"), p.argument()), true
	case `\underbrace`:
		return element("munder", "", p.argument()+"<mo>⏟</mo>"), true
	case `\overbrace`:
		return element("mover", "", p.argument()+"<mo>⏞</mo>"), true
	}
	for _, read := range []func(string) (string, bool){p.declaration, p.structure, p.decoration, p.delimited, p.textual} {
		if body, known := read(name); known {
			return body, false
		}
	}
	return p.symbol(name)
}

// declaration reads the commands that draw nothing themselves.
func (p *parser) declaration(name string) (body string, known bool) {
	switch name {
	case `\newcommand`, `\renewcommand`, `\providecommand`, `\DeclareMathOperator`, `\def`:
		p.define(name)
	case `\tag`:
		format := "(%s)"
		if p.accept("*") {
			format = "%s"
		}
		p.tag = fmt.Sprintf(format, plainText(p.group()))
	case `\label`:
		p.label = p.word()
	case `\displaystyle`:
		return element("mrow", ` displaystyle="true" scriptlevel="0"`, p.row()), true
	case `\textstyle`:
		return element("mrow", ` displaystyle="false" scriptlevel="0"`, p.row()), true
	case `\scriptstyle`, `\scriptscriptstyle`:
		return element("mrow", ` displaystyle="false" scriptlevel="1"`, p.row()), true
	case `\color`:
		return element("mrow", p.colour("color"), p.row()), true
	case `\rm`, `\bf`, `\it`, `\sf`, `\tt`, `\cal`, `\scr`, `\frak`, `\Bbb`, `\bfit`:
		p.alphabet = name[1:]
	default:
		size, isSize := tables().sizes[name]
		if !isSize {
			return "", false
		}
		return element("mrow", style("font-size:"+size), p.row()), true
	}
	return "", true
}

var (
	colourPattern = lazy.Regexp(`^#?[a-zA-Z0-9]+$`)
	lengthPattern = lazy.Regexp(`^-?[0-9]*\.?[0-9]+(?:em|ex|pt|px|mm|cm|in)$`)
)

// colour reads the name of a colour, and returns the attribute that gives it to a property.
func (p *parser) colour(property string) string {
	if name := p.word(); colourPattern().MatchString(name) {
		return style(property + ":" + name)
	}
	return ""
}

// structure reads the commands that arrange their arguments.
func (p *parser) structure(name string) (body string, known bool) {
	switch name {
	case `\frac`, `\binom`:
		return fraction(name, p.argument(), p.argument()), true
	case `\sqrt`:
		if index := p.bracketed(); index != nil {
			return element("mroot", "", p.argument()+p.enclosed(index)), true
		}
		return element("msqrt", "", p.argument()), true
	case `\overset`, `\underset`:
		script, base := p.argument(), p.argument()
		base = strings.Replace(base, `movablelimits="true"`, `movablelimits="false"`, 1)
		return element("m"+strings.TrimSuffix(name[1:], "set"), "", base+script), true
	case `\substack`:
		if !p.accept("{") {
			return p.argument(), true
		}
		defer p.accept("}")
		return p.table(environment{columns: "c", compact: true}, false), true
	case `\begin`:
		return p.environment(p.word()), true
	}
	if arrow, isArrow := tables().longArrows[name]; isArrow {
		padded := func(body string) string { return element("mrow", style("padding:0 0.5em"), body) }
		below := p.enclosed(p.bracketed())
		return element("munderover", "", leaf("mo", ` stretchy="true"`, arrow)+padded(below)+padded(p.argument())), true
	}
	return "", false
}

func fraction(command, above, below string) string {
	if command == `\frac` || command == `\over` {
		return element("mfrac", "", above+below)
	}
	stacked := element("mfrac", ` linethickness="0"`, above+below)
	if command == `\atop` {
		return stacked
	}
	return fenced("(", stacked, ")")
}

// decoration reads the commands that mark one argument.
func (p *parser) decoration(name string) (body string, known bool) {
	switch name {
	case `\phantom`:
		return element("mphantom", "", p.argument()), true
	case `\vphantom`:
		return element("mpadded", ` width="0"`, element("mphantom", "", p.argument())), true
	case `\vec`:
		return element("mover", ` accent="true"`, p.argument()+leaf("mo", tight+style("font-size:60%"), "→")), true
	case `\not`:
		return negated(p.argument()), true
	case `\colorbox`:
		return element("mrow", p.colour("background-color"), p.text("")), true
	}
	if css, isStyled := decorations[name]; isStyled {
		return element("mrow", style(css), p.argument()), true
	}
	if accent, isAccent := tables().accents[name]; isAccent {
		stretchy := fmt.Sprintf(` stretchy="%t"`, strings.HasPrefix(name, `\wide`) || strings.HasPrefix(name, `\over`))
		return element("mover", ` accent="true"`, p.argument()+leaf("mo", stretchy, accent)), true
	}
	return "", false
}

// delimited reads the commands that size brackets.
func (p *parser) delimited(name string) (body string, known bool) {
	switch name {
	case `\left`:
		opening, inside, closing := p.delimiter(), p.row(), ""
		if p.accept(`\right`) {
			closing = p.delimiter()
		}
		return fenced(opening, unwrapped(inside), closing), true
	case `\middle`:
		return leaf("mo", ` stretchy="true" symmetric="true" lspace="0.1em" rspace="0.1em"`, p.delimiter()), true
	}
	size, isSized := tables().bracketSizes[strings.TrimRight(name, "lrm")]
	if !isSized {
		return "", false
	}
	attributes := fmt.Sprintf(` stretchy="true" symmetric="true" lspace="0" rspace="0" minsize="%s" maxsize="%[1]s"`, size)
	return leaf("mo", attributes, p.delimiter()), true
}

// unwrapped returns the elements of a row, so that a \middle stretches with the brackets round it.
func unwrapped(row string) string {
	if inside, isRow := strings.CutPrefix(row, "<mrow>"); isRow {
		return strings.TrimSuffix(inside, "</mrow>")
	}
	return row
}

func (p *parser) delimiter() string {
	switch token := p.next(); token {
	case ".":
		return ""
	case "<":
		return "⟨"
	case ">":
		return "⟩"
	default:
		return cmp.Or(glyph(token), token)
	}
}

func fenced(opening, body, closing string) string {
	attributes := tight // some fonts overstretch round one line of text
	if slices.ContainsFunc([]string{"<mfrac", "<mtable", "<munder", "<mover>", "<msubsup"}, func(tall string) bool { return strings.Contains(body, tall) }) {
		attributes = ` stretchy="true" symmetric="true" lspace="0" rspace="0"`
	}
	fence := func(bracket string) string {
		if bracket == "" {
			return ""
		}
		return leaf("mo", attributes, bracket)
	}
	return element("mrow", "", fence(opening)+body+fence(closing))
}

// textual reads the commands whose argument is not maths.
func (p *parser) textual(name string) (body string, known bool) {
	switch name {
	case `\text`:
		return p.text(""), true
	case `\textbf`:
		return p.text(style("font-weight:bold")), true
	case `\textit`:
		return p.text(style("font-style:italic")), true
	case `\texttt`:
		return p.text(style("font-family:monospace")), true
	case `\eqref`, `\ref`:
		label := p.word()
		tag := cmp.Or(p.tags[label], "("+label+")")
		if name == `\ref` {
			tag = strings.Trim(tag, "()")
		}
		return leaf("mtext", "", tag), true
	case `\hspace`:
		p.accept("*")
		if length := strings.ReplaceAll(p.word(), " ", ""); lengthPattern().MatchString(length) {
			return space(length), true
		}
		return space("0.33em"), true
	}
	return "", false
}

// text reads an argument of text, in which maths stands between dollar signs.
func (p *parser) text(attributes string) string {
	var b strings.Builder
	tokens := p.group()
	for inMaths := false; len(tokens) > 0; inMaths = !inMaths {
		end := slices.Index(tokens, "$")
		if end < 0 {
			end = len(tokens)
		}
		if inMaths {
			b.WriteString(p.enclosed(tokens[:end]))
		} else {
			b.WriteString(leaf("mi", upright+attributes, plainText(tokens[:end]))) // mtext counts as space, and signs beside it get none
		}
		tokens = tokens[min(end+1, len(tokens)):]
	}
	return element("mrow", "", b.String())
}

// plainText writes tokens as a reader sees them. Its spaces do not break, since MathML would trim others.
func plainText(tokens []string) string {
	var b strings.Builder
	for _, token := range tokens {
		_, isGap := tables().spaces[token]
		switch {
		case token == "{" || token == "}" || token == "$" || strings.HasPrefix(token, `\text`) || strings.HasPrefix(token, `\math`):
		case isSpace(token) || token == "~" || token == `\ ` || isGap:
			b.WriteString("\u00a0")
		default:
			b.WriteString(cmp.Or(glyph(token), strings.TrimPrefix(token, `\`)))
		}
	}
	return b.String()
}

// operator is a word such as log or min.
func operator(word string, limits bool) string {
	return leaf("mo", fmt.Sprintf(` movablelimits="%t" lspace="0.1em" rspace="0.17em"`, limits), word)
}

func (p *parser) symbol(name string) (body string, limits bool) {
	t, text := tables(), glyph(name)
	switch {
	case isSpace(name[1:]):
		return space("0.33em"), false
	case t.spaces[name] != "":
		return space(t.spaces[name]), false
	case slices.Contains(t.functions, name[1:]):
		return operator(name[1:], false), false
	case t.limited[name] != "":
		return operator(strings.ReplaceAll(t.limited[name], "~", "\u2009"), true), true
	case t.fences[name] != "":
		return leaf("mo", tight, text), false
	case text == "":
		return leaf("mtext", style("color:#dc4c4c"), name), false
	}
	first := []rune(text)[0]
	switch {
	case unicode.Is(unicode.Greek, first) && unicode.IsUpper(first):
		return leaf("mi", upright, restyle(p.alphabet, text)), false
	case unicode.IsLetter(first):
		return p.letter(text), false
	case strings.ContainsRune(ordinarySigns, first):
		return leaf("mi", upright, text), false
	}
	return p.sign(text), false
}

package grammar

import (
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"
	"github.com/rivo/uniseg"
)

// The formatter lays out tokens, not the tree, so that comments, parentheses and the spelling of numbers all survive.
// Of the user's own layout it keeps two things: a blank line, and whether a comment has a line to itself.

const (
	lineWidth     = 100
	indentWidth   = 4
	commentColumn = 34 // the least at which a comment follows code
)

// Format returns a file or a cell in the canonical layout, or its syntax errors.
func Format(name, text string) (string, error) {
	file, err := Parse(name, text)
	if err != nil {
		return "", err
	}
	f := &formatter{words: splitWords(file.Source.Text)}
	f.file()
	return f.page.String(), nil
}

// word is a token, with what the layout needs to know about it.
type word struct {
	kind     lexer.TokenType
	text     string
	comments []comment // before it
	blank    bool      // an empty line is just above it
	spaced   bool      // on one line, a space comes before it
	level    int       // as a binary operator
	closer   int       // of an opening bracket
	end      int       // the column at which it would end if the whole file were one line
}

type comment struct {
	text           string
	ownLine, blank bool
}

// splitWords returns the words of a valid text and then EOF, without the commas that end lists.
func splitWords(text string) (words []word) {
	var comments []comment
	var open []int
	for s := (scanner{text: text}); len(words) == 0 || words[len(words)-1].kind != lexer.EOF; {
		gapStart := s.offset
		t := s.scan()
		gap := text[gapStart:t.Pos.Offset]
		breaks := max(strings.Count(gap, "\n"), strings.Count(gap, "\r"))
		if t.Type == commentToken {
			comments = append(comments, comment{strings.TrimSpace(strings.ReplaceAll(t.Value, "\r", "")), breaks > 0 || gapStart == 0, breaks > 1})
			continue
		}
		if last := len(words) - 1; isCloser(t.Value) && words[last].text == "," {
			comments, words = append(words[last].comments, comments...), words[:last]
		}
		if isCloser(t.Value) {
			words[open[len(open)-1]].closer, open = len(words), open[:len(open)-1]
		} else if isOpener(t.Value) {
			open = append(open, len(words))
		}
		words, comments = append(words, word{kind: t.Type, text: t.Value, comments: comments, blank: breaks > 1}), nil
	}
	measure(words)
	return words
}

func isOpener(text string) bool { return text == "(" || text == "[" || text == "{" }
func isCloser(text string) bool { return text == ")" || text == "]" || text == "}" }

// measure spaces the words. What must not be on one line, a matrix or a comment and the next word,
// counts as too wide for one.
func measure(words []word) {
	secondRow := 0
	for i := 1; i < len(words); i++ {
		before, w := &words[i-1], &words[i]
		afterValue := endsValue(&lexer.Token{Type: before.kind, Value: before.text}) || before.text == "}"
		if afterValue {
			w.level = levelOf(w.text)
		}
		switch {
		case before.text == ",", w.text == ".." && strings.HasSuffix(before.text, "."):
			w.spaced = true
		case isOpener(before.text), isCloser(w.text), w.text == ",", w.text == ":":
		case w.text == "^", before.text == "^", w.text == "..", before.text == "..", w.text == ".", before.text == ".":
		case before.level == 0 && slices.Contains(signs, before.text):
		default:
			w.spaced = !afterValue || w.text != "(" && w.text != "["
		}
		if w.end = before.end + uniseg.StringWidth(w.text); w.spaced {
			w.end++
		}
		if before.text == "=" && isMatrix(words, i) {
			secondRow = words[i+1].closer + 2
		}
		if i == secondRow || slices.ContainsFunc(w.comments, comment.endsLine) {
			w.end += lineWidth
		}
	}
}

func (c comment) endsLine() bool { return c.ownLine || strings.HasPrefix(c.text, "//") }

// isMatrix reports whether word i opens a literal of three rows and three columns at least.
func isMatrix(words []word, i int) bool {
	commas := func(opener int) int {
		return len(findBreaks(words, opener+1, words[opener].closer, afterComma))
	}
	return words[i].text == "[" && words[i+1].text == "[" && commas(i) >= 2 && commas(i+1) >= 2
}

// The places where a line may break, the best first. Each level of operator follows, loosest first.
const (
	beforeClause = iota
	afterComma
	beforeElse
	beforeThen
	lastBreak = beforeThen + productLevel
)

// findBreaks lists the words in from..to-1, outside brackets, before which a line may break in the given way.
func findBreaks(words []word, from, to, way int) (breaks []int) {
	for i := from; i < to; i = max(i, words[i].closer) + 1 {
		text, found := words[i].text, false
		switch {
		case i == from:
		case way == beforeClause:
			found = text == "for" || text == "where" || text == "with"
		case way == afterComma:
			found = words[i-1].text == ","
		case way == beforeElse:
			found = text == "else"
		case way == beforeThen:
			found = text == "then"
		default:
			found = words[i].level == way-beforeThen && text != ".."
		}
		if found {
			breaks = append(breaks, i)
		}
	}
	return breaks
}

type formatter struct {
	words []word
	page  page
}

// nextConstruct returns the first keyword of a declaration or statement after word i, or else end.
func (f *formatter) nextConstruct(i, end int) int {
	for i++; i < end && !opensConstruct(&lexer.Token{Type: f.words[i].kind, Value: f.words[i].text}); i++ {
	}
	return i
}

func (f *formatter) file() {
	eof := len(f.words) - 1
	for i, afterModel := 0, false; i < eof; {
		isModel := f.words[i].text == "model"
		f.startConstruct(i, 0, i > 0 && (isModel || afterModel), true)
		if afterModel = isModel; isModel {
			i = f.model(i)
		} else {
			end := f.nextConstruct(i, eof)
			f.span(i, end, indentWidth)
			i = end
		}
	}
	f.startConstruct(eof, 0, false, true)
}

// model returns the word after the model that starts at word i.
func (f *formatter) model(i int) int {
	first, closer := i+3, f.words[i+2].closer
	f.flat(i, first, indentWidth)
	for i = first; i < closer; {
		end := f.nextConstruct(i, closer)
		f.startConstruct(i, indentWidth, false, i > first)
		f.declaration(i, end)
		i = end
	}
	f.words[closer].blank = false
	f.startConstruct(closer, indentWidth, false, closer > first)
	f.page.newLine(0, false)
	f.page.write("}", false)
	return closer + 1
}

// startConstruct writes the comments before word i, and starts its line. An empty line above them may be forced, or not allowed.
func (f *formatter) startConstruct(i, indent int, forced, allowed bool) {
	w := &f.words[i]
	for _, c := range w.comments {
		if c.ownLine {
			f.page.newLine(indent, forced || allowed && c.blank)
			forced, allowed = false, true
		}
		f.page.comment(c.text)
	}
	w.comments = nil
	f.page.newLine(indent, forced || allowed && w.blank)
}

// declaration gives the cost of a term a line of its own, unless the term is no more than a keyword and a short cost.
func (f *formatter) declaration(from, to int) {
	const inner = 2 * indentWidth
	colon := from
	for colon < to && f.words[colon].text != ":" {
		colon = max(colon, f.words[colon].closer) + 1
	}
	if colon == to || colon == from+1 && f.fits(from, to) {
		f.span(from, to, inner)
		return
	}
	f.span(from, colon+1, inner+indentWidth)
	f.breakBefore(colon+1, inner)
	f.span(colon+1, to, inner)
}

func (f *formatter) fits(from, to int) bool {
	width := f.words[to-1].end - f.words[from].end + uniseg.StringWidth(f.words[from].text)
	if f.words[from].spaced && !f.page.atStart() {
		width++
	}
	return f.page.column+width <= lineWidth
}

// span writes the words from..to-1, and indents any further line that they take.
func (f *formatter) span(from, to, indent int) {
	if f.fits(from, to) {
		f.flat(from, to, indent)
		return
	}
	for way := range lastBreak + 1 {
		breaks := findBreaks(f.words, from, to, way)
		if len(breaks) == 0 {
			continue
		}
		if way == beforeThen {
			indent += indentWidth
		}
		f.span(from, breaks[0], indent)
		for k, start := range breaks {
			end := to
			if k+1 < len(breaks) {
				end = breaks[k+1]
			}
			isRow := way == afterComma && f.words[start].text == "["
			if isRow || way == beforeElse || !f.fits(start, end) {
				f.breakBefore(start, indent)
			}
			f.span(start, end, indent)
		}
		return
	}
	for i := from; i < to; i++ {
		f.word(i, indent)
		if closer := f.words[i].closer; closer > i+1 {
			i = f.bracket(i, indent)
		}
	}
}

// bracket writes what follows the opener at word i, lined up after it where that leaves room. It returns the closer.
func (f *formatter) bracket(i, indent int) int {
	const mostIndent = lineWidth * 6 / 10
	closer, inner := f.words[i].closer, f.page.column
	if inner > mostIndent && !f.fits(i+1, closer+1) {
		inner = min(indent+indentWidth, mostIndent)
		f.breakBefore(i+1, inner)
	}
	f.span(i+1, closer, min(inner, mostIndent))
	f.word(closer, indent)
	return closer
}

func (f *formatter) flat(from, to, indent int) {
	for i := from; i < to; i++ {
		f.word(i, indent)
	}
}

func (f *formatter) word(i, indent int) {
	w := &f.words[i]
	if slices.ContainsFunc(w.comments, comment.endsLine) {
		f.breakBefore(i, indent)
	}
	for _, c := range w.comments {
		f.page.write(c.text, true)
	}
	f.page.write(w.text, w.spaced || len(w.comments) > 0)
}

// breakBefore starts a line inside a construct.
func (f *formatter) breakBefore(i, indent int) {
	f.startConstruct(i, indent, false, false)
}

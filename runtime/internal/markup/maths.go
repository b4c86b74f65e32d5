package markup

import (
	"strconv"
	"strings"

	"github.com/quench-mrf/quench/internal/lazy"
)

// formula is maths that was lifted out of Markdown.
type formula struct {
	source string // as written, for where it turns out to stand in code or in an attribute
	tex    string // empty for what is only text: \\$, or a character like our marks
	block  bool
}

// A formula's number stands in its place between these private characters, which Markdown takes for letters.
const markStart, markEnd = "\ue000", "\ue001"

var (
	markPattern = lazy.Regexp(markStart + `(\d+)` + markEnd)
	// What may start a formula, or hide one: a fence, backticks, an escaped sign, and the four kinds of delimiter.
	openerPattern = lazy.Regexp("(?m)^[ \t>]*(?:`{3,}[^`\n]*$|~{3,})|`+|" + `\\\\[$(\[]|\\begin\{[a-zA-Z]+\*?\}|\\.|\$\$?|` + markStart)
	blankPattern  = lazy.Regexp(`\n[ \t]*\n`)
)

// liftMaths replaces each formula by a mark. It knows the delimiters that JupyterLab does: $, $$, \\(, \\[ and \begin.
func liftMaths(source string) (text string, formulas []formula) {
	source = strings.ReplaceAll(source, "\r\n", "\n")
	var b strings.Builder
	paragraphEnd := 0
	for at := 0; at < len(source); {
		found := openerPattern().FindStringIndex(source[at:])
		if found == nil {
			b.WriteString(source[at:])
			break
		}
		start := at + found[0]
		opener := source[start : at+found[1]]
		if paragraphEnd < start+len(opener) {
			paragraphEnd = start + len(opener) + paragraphLength(source[start+len(opener):])
		}
		var f *formula
		length := fencedLength(source[start:], opener, start == 0 || source[start-1] == '\n')
		if length == 0 {
			length, f = scan(source[start:paragraphEnd], opener)
		}
		b.WriteString(source[at:start])
		at = start + length
		if f == nil {
			b.WriteString(source[start:at])
			continue
		}
		f.source = source[start:at]
		b.WriteString(markStart + strconv.Itoa(len(formulas)) + markEnd)
		formulas = append(formulas, *f)
	}
	return b.String(), formulas
}

// scan returns the length of what an opener starts at the head of a paragraph, and the formula if it is one.
func scan(text, opener string) (length int, f *formula) {
	rest := text[len(opener):]
	switch {
	case strings.Trim(opener, "`") == "":
		return len(opener) + codeSpanLength(rest, opener), nil
	case opener == markStart || opener == `\\$`:
		return len(opener), &formula{}
	}
	closer := closerOf(opener)
	end := -1
	if closer != "" {
		end = formulaLength(rest, closer)
	}
	if end <= 0 {
		return len(opener), nil
	}
	length = len(opener) + end + len(closer)
	if strings.HasPrefix(opener, `\begin`) {
		return length, &formula{tex: text[:length], block: true}
	}
	return length, &formula{tex: rest[:end], block: opener == "$$" || opener == `\\[`}
}

func closerOf(opener string) string {
	switch opener {
	case "$", "$$":
		return opener
	case `\\(`:
		return `\\)`
	case `\\[`:
		return `\\]`
	}
	if name, ok := strings.CutPrefix(opener, `\begin`); ok {
		return `\end` + name
	}
	return ""
}

// paragraphLength returns how far a text runs to its first blank line, which no formula crosses.
func paragraphLength(text string) int {
	if blank := blankPattern().FindStringIndex(text); blank != nil {
		return blank[0]
	}
	return len(text)
}

// fencedLength returns how far a block of code runs, with the lines that open and close it, or 0 if the opener is no fence.
func fencedLength(text, opener string, startsLine bool) (length int) {
	bare := strings.TrimLeft(opener, " \t>")
	endsLine := len(text) == len(opener) || text[len(opener)] == '\n'
	isFence := strings.HasPrefix(bare, "~~~") || strings.HasPrefix(bare, "```") && endsLine
	if !startsLine || !isFence {
		return 0
	}
	fence := bare[:len(bare)-len(strings.TrimLeft(bare, bare[:1]))]
	for line := range strings.Lines(text) {
		closes := length > 0 && strings.HasPrefix(strings.TrimLeft(line, " \t>"), fence)
		length += len(line)
		if closes {
			break
		}
	}
	return length
}

// codeSpanLength returns how far code runs to a run of as many backticks as opened it, or 0 if there is none.
func codeSpanLength(text, ticks string) int {
	for at := 0; at < len(text); at++ {
		run := len(text[at:]) - len(strings.TrimLeft(text[at:], "`"))
		if run == len(ticks) {
			return at + run
		}
		at += run
	}
	return 0
}

// formulaLength returns where a formula's closer stands, or -1. One inside braces, as in \text{if $x$}, counts only
// if there is no other.
func formulaLength(text, closer string) int {
	depth, inside := 0, -1
	for at := 0; at < len(text); at++ {
		if strings.HasPrefix(text[at:], closer) {
			if depth == 0 {
				return at
			}
			inside = at
		}
		switch text[at] {
		case '\\':
			at++
		case '{':
			depth++
		case '}':
			depth = max(depth-1, 0)
		}
	}
	return inside
}

package grammar

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// Error is a fault at a place in a source. It prints as
//
//	file:line:column: Message
//	    the source line
//	        ^^^^^^
//	  Context
//	  hint: Hint
type Error struct {
	Span    Span
	Message string
	Context string // optional, such as "in term match, at i = 0"; may have several lines
	Hint    string // optional
}

// Errorf returns an error at a node or a span. A nil node gives an error with no place.
func Errorf(at Node, format string, args ...any) *Error {
	e := &Error{Message: fmt.Sprintf(format, args...)}
	if at != nil {
		e.Span = at.Pos()
	}
	return e
}

// WithContext sets the context and returns e.
func (e *Error) WithContext(format string, args ...any) *Error {
	e.Context = fmt.Sprintf(format, args...)
	return e
}

// WithHint sets the hint and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// Suggest sets the hint to the candidate that name most likely misspells, if there is one, and returns e.
func (e *Error) Suggest(name string, candidates []string) *Error {
	if closest := Closest(name, candidates); closest != "" {
		e.Hint = "did you mean " + closest + "?"
	}
	return e
}

func (e *Error) Error() string {
	lines := []string{e.Message}
	if e.Span.Source != nil {
		lines[0] = e.Span.Position().String() + ": " + e.Message
		lines = append(lines, excerpt(e.Span)...)
	}
	for line := range strings.Lines(e.Context) {
		lines = append(lines, "  "+strings.TrimSuffix(line, "\n"))
	}
	if e.Hint != "" {
		lines = append(lines, "  hint: "+e.Hint)
	}
	return strings.Join(lines, "\n")
}

// excerpt returns the line on which a span starts, shortened where it is long, and a line of carets.
func excerpt(s Span) []string {
	const margin, indent = 72, "    "
	text := s.Source.Text
	before := text[strings.LastIndexByte(text[:s.Start], '\n')+1 : s.Start]
	rest, _, _ := strings.Cut(text[s.Start:], "\n")
	rest = strings.TrimRightFunc(rest, unicode.IsSpace)
	marked := rest[:min(len(rest), s.End-s.Start)]
	after := rest[len(marked):]

	before = strings.TrimLeftFunc(before, unicode.IsSpace)
	if len(before) > margin {
		before = "..." + before[runeStart(before, len(before)-margin):]
	}
	if len(marked) > 2*margin {
		marked, after = marked[:runeStart(marked, 2*margin)], "..."
	} else if len(after) > margin {
		after = after[:runeStart(after, margin)] + "..."
	}
	before, marked, after = printable(before), printable(marked), printable(after)
	if before+marked+after == "" {
		return nil
	}
	carets := strings.Repeat(" ", uniseg.StringWidth(before)) + strings.Repeat("^", max(1, uniseg.StringWidth(marked)))
	return []string{indent + before + marked + after, indent + carets}
}

func runeStart(s string, i int) int {
	for i > 0 && !utf8.RuneStart(s[i]) {
		i--
	}
	return i
}

// printable replaces tabs and control characters, which would move the caret or the terminal's cursor.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s)
}

// ErrorList is every independent error of one run.
type ErrorList []*Error

// Add appends an *Error, all of an ErrorList, or any other error as one with no place. It ignores nil.
func (l *ErrorList) Add(err error) {
	if list, ok := errors.AsType[ErrorList](err); ok {
		*l = append(*l, list...)
	} else if one, ok := errors.AsType[*Error](err); ok {
		if one != nil {
			*l = append(*l, one)
		}
	} else if err != nil {
		*l = append(*l, &Error{Message: err.Error()})
	}
}

// Err returns nil for an empty list, and otherwise the list in source order, without repeats.
func (l ErrorList) Err() error {
	if len(l) == 0 {
		return nil
	}
	sorted := slices.Clone(l)
	slices.SortStableFunc(sorted, func(a, b *Error) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	return slices.CompactFunc(sorted, func(a, b *Error) bool { return a.Span == b.Span && a.Message == b.Message })
}

// maxShown is the most errors that a list prints.
const maxShown = 20

func (l ErrorList) Error() string {
	var parts []string
	for _, e := range l[:min(len(l), maxShown)] {
		parts = append(parts, e.Error())
	}
	if len(l) > maxShown {
		parts = append(parts, fmt.Sprintf("and %d more", len(l)-maxShown))
	}
	return strings.Join(parts, "\n")
}

// Unwrap lets errors.As find the first *Error.
func (l ErrorList) Unwrap() []error {
	errs := make([]error, len(l))
	for i, e := range l {
		errs[i] = e
	}
	return errs
}

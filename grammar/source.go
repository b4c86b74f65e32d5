package grammar

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Source is a file or a cell.
type Source struct {
	Name string
	Text string // without a byte order mark
}

// Span is the part of a source from the byte at Start up to the one at End.
// The zero Span is no place at all.
type Span struct {
	Source     *Source
	Start, End int
}

// Pos returns the span itself, which makes a Node of any struct that embeds one.
func (s Span) Pos() Span { return s }

// Text returns the span as the user wrote it.
func (s Span) Text() string {
	if s.Source == nil {
		return ""
	}
	return s.Source.Text[s.Start:s.End]
}

// Through returns the span from the start of s to the end of last.
func (s Span) Through(last Node) Span {
	s.End = last.Pos().End
	return s
}

// Position returns where the span starts. It scans the source, so keep it out of loops.
func (s Span) Position() Position {
	if s.Source == nil {
		return Position{}
	}
	before := s.Source.Text[:s.Start]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return Position{File: s.Source.Name, Line: strings.Count(before, "\n") + 1, Column: utf8.RuneCountInString(line) + 1}
}

// Position is a place in a source. Lines and columns count from 1, and columns count characters.
type Position struct {
	File         string
	Line, Column int
}

// String returns file:line:column, or line:column for a source with no name.
func (p Position) String() string {
	if p.File == "" {
		return fmt.Sprintf("%d:%d", p.Line, p.Column)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

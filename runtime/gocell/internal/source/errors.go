package source

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// A Place is a byte offset in a cell. The zero Place is nowhere.
type Place struct {
	Cell   *Cell
	Offset int
}

// An Error is a message about a place.
type Error struct {
	Place
	Message string
	Hint    string // what to write instead, if that is known
}

// Error gives the position and the message, then the source line and a caret.
func (e Error) Error() string {
	if e.Cell == nil {
		return e.Message
	}
	const reach = 100 // characters shown on either side of the caret
	text := e.Cell.Text
	before := text[strings.LastIndexByte(text[:e.Offset], '\n')+1 : e.Offset]
	after, _, _ := strings.Cut(text[e.Offset:], "\n")
	line, column := strings.Count(text[:e.Offset], "\n")+1, utf8.RuneCountInString(before)+1
	if column > reach {
		before = "..." + string([]rune(before)[column-reach:])
	}
	if runes := []rune(after); len(runes) > reach {
		after = string(runes[:reach]) + "..."
	}
	before = strings.ReplaceAll(before, "\t", "    ")
	report := fmt.Sprintf("%s:%d:%d: %s\n    %s%s\n    %s^", e.Cell.Name, line, column, e.Message,
		before, strings.TrimRight(after, "\r"), strings.Repeat(" ", utf8.RuneCountInString(before)))
	if e.Hint != "" {
		report += "\n  hint: " + e.Hint
	}
	return report
}

// Errors is a list of errors that is not empty.
type Errors []Error

func (list Errors) Error() string {
	const shown = 5
	var texts []string
	for _, e := range list[:min(len(list), shown)] {
		texts = append(texts, e.Error())
	}
	if len(list) > shown {
		texts = append(texts, fmt.Sprintf("and %d more", len(list)-shown))
	}
	return strings.Join(texts, "\n")
}

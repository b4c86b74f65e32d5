package data

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/internal/lazy"
)

// From a table's text to its cells.

// missingValue matches what programs write for a number that they lack.
var missingValue = lazy.Regexp(`(?i)^(#[a-z/0]+[!?]|#?n/a|#{3,}|na|null|none|"")$`)

func splitTable(text []byte) ([]row, error) { return splitTableBy(text, findSeparator) }

func splitTableBy(text []byte, choose func(text []byte) rune) (rows []row, err error) {
	if bytes.IndexByte(text, 0) >= 0 || bytes.HasPrefix(text, []byte("PK\x03\x04")) {
		return nil, errors.New("this is not UTF-8 text: save the table as CSV")
	}
	text = bytes.TrimRight(text, "\x1a") // the end mark of DOS
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	separator := choose(text)
	if separator == ' ' {
		text = bytes.ReplaceAll(text, []byte("\t"), []byte(" "))
	}
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, -1, true, separator != '\t'
	for {
		start := reader.InputOffset()
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		line, _ := reader.FieldPos(0)
		raw := bytes.TrimSpace(text[start:reader.InputOffset()])
		if bytes.Count(raw, []byte{'"'})%2 == 1 && bytes.IndexByte(raw, '\n') >= 0 {
			return nil, atLine(line, "a quote is never closed")
		}
		if string(raw) == `""` { // how pandas tells a missing number in one column from an empty line
			cells[0] = `""`
		}
		if cells = cleanCells(cells); len(cells) > 0 {
			rows = append(rows, row{line, cells})
		}
	}
}

// cleanCells drops spaces, a comment, and trailing empty cells.
func cleanCells(cells []string) []string {
	end := 0
	for i, cell := range cells {
		if cells[i] = strings.TrimSpace(cell); cells[i] == "" {
			continue
		}
		if cells[i][0] == '#' && !missingValue().MatchString(cells[i]) {
			break
		}
		end = i + 1
	}
	return cells[:end]
}

var quotedText = lazy.Regexp(`"[^"]*"`)

// findSeparator returns a space for any run of spaces and tabs.
func findSeparator(text []byte) rune {
	line := quotedText().ReplaceAllString(lastLineOfNumbers(text), "0")
	inner := strings.TrimSpace(line)
	switch tabs := strings.Contains(inner, "\t"); {
	case strings.Contains(inner, ";"):
		return ';'
	case strings.Contains(inner, "|"):
		return '|'
	case strings.Contains(inner, ",") && (!tabs || strings.Contains(inner, ",\t")):
		return ','
	case strings.Contains(inner, "\t\t"), !tabs && strings.Contains(inner, " "):
		return ' '
	case strings.Contains(line, "\t"):
		return '\t'
	}
	return ';' // one column, in which a comma can only be part of a number
}

// lastLineOfNumbers finds a line of several cells that is no title or note: one with at most one word,
// or else any line with a number.
func lastLineOfNumbers(text []byte) (fallback string) {
	const separators = "\t;|, "
	for rest := text; len(rest) > 0; {
		start := bytes.LastIndexByte(rest, '\n') + 1
		line, _, _ := strings.Cut(string(rest[start:]), "#")
		rest = rest[:max(0, start-1)]
		if fallback != "" && !strings.ContainsAny(line, separators) {
			continue
		}
		cells := strings.FieldsFunc(line, func(r rune) bool { return r == '"' || strings.ContainsRune(separators, r) })
		all, numbers := len(cells), len(slices.DeleteFunc(cells, isText))
		if all > 1 && (all == numbers || all-numbers == 1 && strings.ContainsAny(line, "\t;|,")) {
			return line
		}
		if numbers > 0 && fallback == "" {
			fallback = line
		}
	}
	return fallback
}

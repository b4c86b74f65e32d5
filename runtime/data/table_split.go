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

// sheet is the cells of a text.
type sheet struct {
	rows      []row
	separator rune // a space for any run of spaces and tabs, or noSeparator
}

// noSeparator is that of a single column, in which a comma can only be part of a number.
const noSeparator = '\x1f'

// octaveLayout matches the comments by which Octave says that the numbers below are not simply the rows of one matrix.
var octaveLayout = lazy.Regexp(`# (ndims:|type: .*(range|diagonal|sparse|permutation|complex|cell|struct))|(?s:# name: .*# name: )`)

func splitTable(text []byte) (sheet, error) {
	if bytes.HasPrefix(text, []byte("# Created by Octave")) && octaveLayout().Match(text) {
		return sheet{}, errors.New("this is Octave's own text, and not just one full matrix: use save -v7 and a .mat file")
	}
	return splitTableBy(text, findSeparator)
}

// splitTableBy drops comments, which run from a cell that starts with # to the end of its line.
func splitTableBy(text []byte, choose func(text []byte) rune) (sheet, error) {
	t, err := splitCells(text, choose)
	rows := t.rows[:0]
	for _, r := range t.rows {
		r.cells = withoutComment(r.cells, t.separator)
		if len(r.cells) > 0 {
			rows = append(rows, r)
		}
	}
	return sheet{rows, t.separator}, err
}

func splitCells(text []byte, choose func(text []byte) rune) (sheet, error) {
	if bytes.IndexByte(text, 0) >= 0 || bytes.HasPrefix(text, []byte("PK\x03\x04")) {
		return sheet{}, errors.New("this is not UTF-8 text: save the table as CSV")
	}
	text = bytes.TrimRight(text, "\x1a") // the end mark of DOS
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	separator := choose(text)
	if separator == ' ' {
		text = bytes.ReplaceAll(text, []byte("\t"), []byte(" "))
	} else if rows, ok := splitLines(text, byte(separator)); ok {
		return sheet{rows, separator}, nil
	}
	return splitRecords(text, separator)
}

// splitRecords takes any quotes, and runs of spaces as a separator.
func splitRecords(text []byte, separator rune) (sheet, error) {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, -1, true, separator != '\t'
	rows := make([]row, 0, bytes.Count(text, []byte{'\n'})+1)
	for {
		start := reader.InputOffset()
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return sheet{rows, separator}, nil
		} else if err != nil {
			return sheet{}, err
		}
		line, _ := reader.FieldPos(0)
		written := bytes.TrimLeft(text[start:reader.InputOffset()], "\n")
		raw := bytes.TrimSpace(written)
		quotes := bytes.Count(raw, []byte{'"'})
		if quotes%2 == 1 && bytes.IndexByte(raw, '\n') >= 0 {
			return sheet{}, atLine(line, "a quote is never closed")
		}
		if string(raw) == `""` { // how pandas tells a missing number in one column from an empty line
			cells[0] = `""`
		}
		padded := separator != ' ' && cells[len(cells)-1] == ""
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		cells = withoutEmptyEnd(cells)
		if len(cells) > 0 {
			rows = append(rows, row{
				line: line, cells: cells, quoted: quotes / 2, firstQuoted: quotes > 0 && raw[0] == '"', padded: padded, indented: written[0] == ' ',
			})
		}
	}
}

func withoutEmptyEnd(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func withoutComment(cells []string, separator rune) []string {
	for i, cell := range cells {
		headsRowNumbers := i == 0 && cell == "#" && separator != ' ' && isText(itemAt(cells, 1))
		if strings.HasPrefix(cell, "#") && !headsRowNumbers && !missingValue().MatchString(cell) {
			return withoutEmptyEnd(cells[:i])
		}
	}
	return cells
}

var (
	quotedText = lazy.Regexp(`"[^"]*"`)
	// spacedDecimals matches 1,5 2,5, as R writes it with dec = ",".
	spacedDecimals = lazy.Regexp(`^([^ ,]+ +)*-?\d+,\d+ +([^ ,]+ +)*-?\d+,\d+( +[^ ,]+(,\d+)?)*$`)
	commaDecimal   = lazy.Regexp(`^[-+]?\d+(,\d+([eE][-+]?\d+)?%?)?$`)
)

// findSeparator returns a space for any run of spaces and tabs.
func findSeparator(text []byte) rune {
	original := lastLineOfNumbers(text)
	line := quotedText().ReplaceAllString(original, "0")
	inner := strings.TrimSpace(line)
	switch tabs := strings.Contains(inner, "\t"); {
	case strings.Contains(inner, ";"):
		return ';'
	case strings.Contains(inner, "|"):
		return '|'
	case spacedDecimals().MatchString(inner), strings.HasPrefix(original, `"`) && strings.HasPrefix(inner, "0 ") && !strings.Contains(inner, " ,"):
		return ' '
	case strings.Contains(inner, ",") && (!tabs || strings.Contains(inner, ",\t")):
		return ','
	case strings.Contains(inner, "\t\t"), !tabs && strings.Contains(inner, " "):
		return ' '
	case strings.Contains(line, "\t"):
		return '\t'
	}
	return noSeparator
}

// joinDecimalCommas splits the text again where what seemed two columns is one with decimal commas, which a spreadsheet
// saves without quotes. A header of one cell shows that, or a fraction that starts with 0.
func joinDecimalCommas(t sheet, text []byte, want expected) (sheet, error) {
	first := slices.IndexFunc(t.rows, func(r row) bool { return !isHeading(r, 2) })
	if t.separator != ',' || first < 0 || want.columns == 2 {
		return t, nil
	}
	rows := withoutNotes(t.rows[first:])
	if !all(rows, func(r row) bool {
		return r.quoted == 0 && !r.padded && commaDecimal().MatchString(strings.Join(r.cells, ","))
	}) {
		return t, nil
	}
	var header row
	if first > 0 {
		header = t.rows[first-1]
	}
	fractions := column(rows, 1)
	hasOneName := len(header.cells) == 1 && !header.padded && header.line+1 == rows[0].line
	leadingZero := slices.ContainsFunc(fractions, func(digits string) bool { return len(digits) > 1 && digits[0] == '0' })
	// A spreadsheet writes as few digits as it needs, or always the same number.
	trailingZero := slices.ContainsFunc(fractions, func(digits string) bool { return strings.HasSuffix(digits, "0") })
	oneLength := all(fractions, func(digits string) bool { return len(digits) == len(fractions[0]) })
	switch {
	case len(header.cells) > 1, !hasOneName && !leadingZero, trailingZero && !oneLength:
		return t, nil
	case leadingZero, want.vector, want.columns == 1, !oneLength && !strings.Contains(header.cells[0], " "):
		return splitTableBy(text, func([]byte) rune { return noSeparator })
	}
	example := rows[max(0, slices.IndexFunc(fractions, isCount))]
	return t, atLine(example.line, "%q may be one number with a decimal comma, or two: save the table with decimal points, or name both columns in its header",
		strings.Join(example.cells, ","))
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

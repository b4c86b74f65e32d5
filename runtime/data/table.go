package data

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/quench-mrf/quench/dsl/array"
)

// Tables of numbers, as spreadsheets, pandas, R and people save them. What surrounds the numbers is dropped:
// titles, a header, row names, comments, and empty rows and columns. Whatever might be a damaged number is an error.

var tableExtensions = []string{".csv", ".tsv", ".tab", ".txt", ".dat"}

// row is a line that is not empty, without its trailing empty cells.
type row struct {
	line  int
	cells []string
}

func decodeTable(text []byte, axes int) (array.Array, error) {
	rows, err := splitTable(text)
	if err != nil {
		return array.Array{}, err
	}
	rows, skip := trimTable(rows)
	style, err := findNumberStyle(rows, skip)
	if err != nil {
		return array.Array{}, err
	}
	if len(rows) == 0 {
		return array.Array{}, errors.New("the table has no numbers")
	}
	width := len(rows[0].cells)
	var values []float64
	for i, r := range rows {
		if len(r.cells) != width {
			return array.Array{}, atLine(r.line, "this row ends at column %d, but the one on line %d ends at column %d", len(r.cells), rows[0].line, width)
		}
		if i == 0 {
			values = make([]float64, 0, min(len(rows)*width, len(text)))
		}
		if values, err = style.appendRow(values, r, skip); err != nil {
			return array.Array{}, err
		}
	}
	a := array.Array{Shape: []int{len(rows), width - skip}, Data: values}
	if axes == 0 && len(values) == 1 {
		a.Shape = []int{}
	} else if axes < 2 && slices.Contains(a.Shape, 1) {
		a.Shape = []int{len(values)}
	}
	return a, nil
}

func decodeTableSets(text []byte) ([][]int, error) {
	rows, err := splitTable(text)
	if err != nil {
		return nil, err
	}
	for len(rows) > 0 && isHeading(rows[0], len(rows[0].cells)) {
		rows = rows[1:]
	}
	sets := make([][]int, len(rows))
	for i, r := range rows {
		for column, cell := range r.cells {
			value, err := strconv.ParseFloat(cell, 64)
			if err != nil || !isIndex(value) {
				return nil, atLine(r.line, "%.40q, in column %d, is not an index", cell, column+1)
			}
			sets[i] = append(sets[i], int(value))
		}
	}
	return sets, nil
}

// missingValue matches what programs write for a number that they lack.
var missingValue = regexp.MustCompile(`(?i)^(#[a-z/0]+[!?]|#?n/a|#{3,}|na|null|none)$`)

func splitTable(text []byte) (rows []row, err error) {
	if bytes.IndexByte(text, 0) >= 0 || bytes.HasPrefix(text, []byte("PK\x03\x04")) {
		return nil, errors.New("this is not UTF-8 text: save the table as CSV")
	}
	text = bytes.TrimRight(text, "\x1a") // the end mark of DOS
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	separator := findSeparator(text)
	if separator == ' ' {
		text = bytes.ReplaceAll(text, []byte("\t"), []byte(" "))
	}
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, -1, true, separator != '\t'
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		line, _ := reader.FieldPos(0)
		if last, _ := reader.FieldPos(len(cells) - 1); strings.Count(cells[len(cells)-1], "\n") > 0 && reader.InputOffset() == int64(len(text)) {
			return nil, atLine(last, "a quote is never closed")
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
		if cells[i][0] == '#' && !missingValue.MatchString(cells[i]) {
			break
		}
		end = i + 1
	}
	return cells[:end]
}

var quotedText = regexp.MustCompile(`"[^"]*"`)

// findSeparator looks at the last line of numbers, which is surely no title. A space stands for any run of spaces and tabs.
func findSeparator(text []byte) rune {
	var sample string
	for rest := text; len(rest) > 0; {
		start := bytes.LastIndexByte(rest, '\n') + 1
		line := string(rest[start:])
		rest = rest[:max(0, start-1)]
		cells := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune("\t;|, \"", r) })
		if len(cells) > 0 && cells[0][0] != '#' && !isText(cells[len(cells)-1]) && (len(cells) < 2 || !isText(cells[1])) {
			sample = quotedText.ReplaceAllString(strings.TrimSpace(line), "0")
			if strings.Contains(strings.TrimRight(line, "\t "), "\t") && !strings.Contains(sample, "\t") && !strings.ContainsAny(sample, ";|, ") {
				return '\t'
			}
			break
		}
	}
	for _, separator := range ";|" {
		if strings.ContainsRune(sample, separator) {
			return separator
		}
	}
	switch tabs := strings.Contains(sample, "\t"); {
	case strings.Contains(sample, ",") && (!tabs || strings.Contains(sample, ",\t")):
		return ','
	case tabs && !strings.Contains(sample, "\t\t"):
		return '\t'
	case tabs || strings.Contains(sample, " "):
		return ' '
	}
	return ';' // one column, in which a comma can only be part of a number
}

// isText is false for a number, for a missing one, and for what starts like one.
func isText(cell string) bool {
	if cell == "" || strings.ContainsRune("0123456789+-.,−(", []rune(cell)[0]) {
		return false
	}
	_, isNumber := plainNumber(cell)
	return !isNumber && !missingValue.MatchString(cell)
}

// isHeading reports whether a row is a title or a header, above rows that have so many filled cells.
func isHeading(r row, width int) bool {
	texts, numbers := 0, 0
	for _, cell := range r.cells {
		if _, ok := plainNumber(cell); ok {
			numbers++
		} else if isText(cell) || len(r.cells) < width && cell != "" && strings.ContainsFunc(cell, unicode.IsLetter) {
			texts++
		}
	}
	return texts > 0 && (numbers == 0 || filled(r) != width && isText(r.cells[0]))
}

func filled(r row) (n int) {
	for _, cell := range r.cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// trimTable returns the rows of numbers, and how many columns come before the numbers.
func trimTable(rows []row) (body []row, skip int) {
	for len(rows) > 1 && filled(rows[len(rows)-1]) == 1 && isHeading(rows[len(rows)-1], 1) && slices.ContainsFunc(rows, func(r row) bool { return filled(r) > 1 }) {
		rows = rows[:len(rows)-1] // a note under the table
	}
	if len(rows) == 0 {
		return nil, 0
	}
	first, width := 0, filled(rows[len(rows)-1])
	for first < len(rows) && isHeading(rows[first], width) {
		first++
	}
	body = rows[first:]
	for len(body) > 0 && !slices.ContainsFunc(body, func(r row) bool { return r.cells[skip] != "" }) {
		skip++
	}
	// pandas and R leave the header's cell above the row names empty. By default pandas numbers rows and columns from 0.
	if len(body) > 1 && body[0].cells[skip] == "" && countsUp(body[0].cells[skip+1:]) && len(body[1].cells) == len(body[0].cells) {
		names := make([]string, len(body)-1)
		for i := range names {
			names[i] = body[i+1].cells[skip]
		}
		if countsUp(names) {
			return body[1:], skip + 1
		}
	}
	if first > 0 && len(body) > 0 && len(rows[first-1].cells) == len(body[0].cells) && rows[first-1].cells[skip] == "" && filled(rows[first-1]) == width-1 {
		skip++
	}
	return body, skip
}

func countsUp(cells []string) bool {
	for i, cell := range cells {
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	return true
}

func encodeTable(separator byte) func(io.Writer, array.Array) error {
	return func(w io.Writer, a array.Array) error {
		if len(a.Shape) > 2 {
			return fmt.Errorf("a table has two axes at most, but the shape is %s: use .npy or .json", array.FormatShape(a.Shape))
		}
		width := 1
		if len(a.Shape) == 2 {
			width = a.Shape[1]
		}
		var out []byte
		for i, x := range a.Data {
			if out = append(appendNumber(out, x), separator); (i+1)%width == 0 {
				out[len(out)-1] = '\n'
			}
		}
		_, err := w.Write(out)
		return err
	}
}

package data

import (
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/quench-mrf/quench/dsl/array"
)

// Tables of numbers, as spreadsheets, pandas, R and people save them. What surrounds the numbers is dropped:
// titles, a header, row names, comments, and empty rows and columns. Whatever might be a damaged number is an error,
// and so is a row or a column that may as well be names as numbers.
//
// table_split.go finds the cells, table_trim.go the headings, table_names.go the names that are numbers themselves,
// and cell.go reads the numbers. table_plain.go is a short way through a long table.

var tableExtensions = []string{".csv", ".tsv", ".tab", ".txt", ".dat"}

// row is a line that is not empty, without its trailing empty cells.
type row struct {
	line        int
	cells       []string
	quoted      int  // how many of the cells stood in quotes
	firstQuoted bool // the first did
	padded      bool // the line ends in a separator
	indented    bool // it starts with a space
}

// expected is what the caller knows of a table's size. Either count may be AnySize.
type expected struct {
	rows, columns int
	vector        bool // one row or one column
	matrix        bool // two axes
}

func expect(shape []int) expected {
	switch len(shape) {
	case 1:
		return expected{rows: shape[0], columns: AnySize, vector: true}
	case 2:
		return expected{rows: shape[0], columns: shape[1], matrix: true}
	}
	return expected{rows: AnySize, columns: AnySize}
}

func decodeTable(text []byte, shape []int) (array.Array, error) {
	a, isPlain := decodePlainTable(text, expect(shape))
	if !isPlain {
		var err error
		if a, err = decodeAnyTable(text, expect(shape)); err != nil {
			return a, err
		}
	}
	if shape != nil && len(shape) == 0 && len(a.Data) == 1 {
		a.Shape = []int{}
	} else if len(shape) < 2 && slices.Contains(a.Shape, 1) {
		a.Shape = []int{len(a.Data)}
	}
	return a, nil
}

func decodeAnyTable(text []byte, want expected) (array.Array, error) {
	b, err := findBody(text, want)
	if err != nil {
		return array.Array{}, err
	}
	a, err := b.numbers()
	if err != nil || b.skip == 0 || len(a.Data) == 0 {
		return a, err
	}
	return a, checkTotal(b.rows[len(b.rows)-1], takeChannels(a, a.Shape[1]-1, 1).Data)
}

func findBody(text []byte, want expected) (*body, error) {
	t, err := splitTable(text)
	if err == nil {
		t, err = joinDecimalCommas(t, text, want)
	}
	if err != nil {
		return nil, err
	}
	b := trimTable(t)
	if len(b.rows) == 0 {
		return nil, errors.New("the table has no numbers")
	}
	return &b, b.dropNames(want)
}

// numbers reads the body as a matrix.
func (b *body) numbers() (array.Array, error) {
	style, err := findNumberStyle(b.rows, b.skip, b.separator)
	if err != nil {
		return array.Array{}, err
	}
	first, cells := b.rows[0], 0
	for _, r := range b.rows {
		cells += len(r.cells)
	}
	values := make([]float64, 0, cells)
	for _, r := range b.rows {
		if len(r.cells) != len(first.cells) {
			return array.Array{}, atLine(r.line, "this row ends at column %d, but the one on line %d ends at column %d", len(r.cells), first.line, len(first.cells))
		}
		if values, err = style.appendRow(values, r, b.skip); err != nil {
			return array.Array{}, err
		}
	}
	return array.Array{Shape: []int{len(b.rows), len(first.cells) - b.skip}, Data: values}, nil
}

func decodeTableSets(text []byte) ([][]int, error) {
	if len(text) == 0 {
		return nil, errors.New("the file is empty")
	}
	t, err := splitTable(text)
	if err != nil {
		return nil, err
	}
	b := body{sheet: t}
	for len(b.rows) > 0 && isHeading(b.rows[0], len(b.rows[0].cells)) {
		b.header, b.rows = b.rows[0], b.rows[1:]
	}
	if len(b.rows) > 0 {
		b.dropNamesOfSets()
	}
	sets := make([][]int, len(b.rows))
	for i, r := range b.rows {
		for column := b.skip; column < len(r.cells); column++ {
			value, err := strconv.ParseFloat(r.cells[column], 64)
			if err != nil || !isIndex(value) {
				return nil, atLine(r.line, "%.40q, in column %d, is not an index", r.cells[column], column+1)
			}
			sets[i] = append(sets[i], int(value))
		}
	}
	return sets, nil
}

func encodeTable(separator byte) func(io.Writer, array.Array) error {
	return func(w io.Writer, a array.Array) error {
		width := 1
		if len(a.Shape) == 2 {
			width = a.Shape[1]
		}
		// Above fractions, a first row of 0, 1, 2 would pass for pandas' header. As 0.0, 1, 2 it cannot.
		var out []byte
		for i, x := range a.Data {
			out = appendNumber(out, x)
			if i == 0 && mayPassForHeader(a, width) {
				out = append(out, ".0"...)
			}
			if (i+1)%width == 0 {
				out = append(out, '\n')
			} else {
				out = append(out, separator)
			}
		}
		_, err := w.Write(out)
		return err
	}
}

// mayPassForHeader reports whether the first row of an array, once written, would not be read back as data.
func mayPassForHeader(a array.Array, width int) bool {
	spell := func(values []float64) (r row) {
		for _, x := range values {
			r.cells = append(r.cells, string(appendNumber(nil, x)))
		}
		return r
	}
	first := spell(a.Data[:width]).cells
	if !countsFrom(first, 0) && !countsFrom(first, 1) && !areYears(first) || all(a.Data, isWhole) {
		return false
	}
	var b body
	for values := range slices.Chunk(a.Data, width) {
		b.rows = append(b.rows, spell(values))
	}
	return b.firstRowRole() != isData
}

package data

import (
	"errors"
	"io"
	"slices"
	"strconv"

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

func encodeTable(separator byte) func(io.Writer, array.Array) error {
	return func(w io.Writer, a array.Array) error {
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

package data

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Telling a table's numbers from what surrounds them. To drop a damaged number as a heading would lose data
// silently, so a doubtful row is kept, and is then refused as a row of numbers.

// isText is false for a number, for a missing one, and for what might be a damaged one.
func isText(cell string) bool {
	if cell == "" || strings.IndexByte("0123456789+-.,", cell[0]) >= 0 {
		return false
	}
	return !isPlainNumber(cell) && !missingValue().MatchString(cell) && (hasLetter(cell) || !hasDigit(cell))
}

func hasLetter(s string) bool { return strings.ContainsFunc(s, unicode.IsLetter) }
func hasDigit(s string) bool  { return strings.ContainsFunc(s, unicode.IsDigit) }

func (r row) filled() (n int) {
	for _, cell := range r.cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// isHeading reports whether a row is a title, a header or a note, beside rows of so many numbers.
func isHeading(r row, width int) bool {
	texts, numbers := 0, 0
	for _, cell := range r.cells {
		if isText(cell) || len(r.cells) == 1 && width > 1 && hasLetter(cell) && strings.Contains(cell, " ") {
			texts++
		} else if isPlainNumber(cell) {
			numbers++
		}
	}
	return texts > 0 && (numbers == 0 || r.filled() != width && isText(r.cells[0]))
}

// trimTable returns the rows of numbers, and how many columns come before the numbers.
func trimTable(rows []row) (body []row, skip int) {
	isNote := func(r row) bool { return r.filled() == 1 && isHeading(r, 1) }
	if slices.ContainsFunc(rows, func(r row) bool { return r.filled() > 1 && !isHeading(r, r.filled()) }) {
		for isNote(rows[len(rows)-1]) {
			rows = rows[:len(rows)-1]
		}
	}
	if len(rows) == 0 {
		return nil, 0
	}
	first, width := 0, rows[len(rows)-1].filled()
	for i := 0; i < len(rows) && (rows[i].cells[0] == `""` || isHeading(rows[i], width)); i++ {
		if isHeading(rows[i], width) { // an empty cell is a missing number only below the header
			first = i + 1
		}
	}
	var header row
	if first > 0 {
		header = rows[first-1]
	}
	if width == 1 && header.filled() == 1 && mentionsNumber(header.cells[len(header.cells)-1]) {
		first-- // "about 1.5" is no header
	}
	if body = rows[first:]; len(body) == 0 {
		return nil, 0
	}
	for !slices.ContainsFunc(body, func(r row) bool { return r.cells[skip] != "" }) {
		skip++
	}
	// pandas and R leave the header's cell above the row names empty. By default pandas numbers rows and columns from 0.
	names := make([]string, len(body))
	for i, r := range body {
		names[i] = r.cells[skip]
	}
	switch {
	case len(body) > 1 && names[0] == "" && countsUp(names[1:]) && countsUp(body[0].cells[skip+1:]):
		return body[1:], skip + 1
	case width > 1 && len(header.cells) == len(body[0].cells) && header.cells[skip] == "" && header.filled() == width-1:
		return body, skip + 1
	case width > 1 && len(body) > 1 && areRowNames(names):
		return body, skip + 1
	}
	return body, skip
}

func mentionsNumber(cell string) bool {
	return slices.ContainsFunc(strings.Fields(cell), func(word string) bool { return isPlainNumber(word) && hasDigit(word) })
}

func countsUp(cells []string) bool {
	for i, cell := range cells {
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	return true
}

// areRowNames is false for a column with repeats, which is data that needs numbers.
func areRowNames(cells []string) bool {
	if slices.ContainsFunc(cells, func(cell string) bool { return !isText(cell) }) {
		return false
	}
	return len(slices.Compact(slices.Sorted(slices.Values(cells)))) == len(cells)
}

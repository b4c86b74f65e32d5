package data

import (
	"slices"
	"strings"
	"unicode"
)

// Telling a table's numbers from the words around them. To drop a damaged number as a heading would lose data
// silently, so a doubtful row is kept, and is then refused as a row of numbers.

// body is the part of a sheet that holds the numbers.
type body struct {
	sheet
	header row // the heading that names the columns; it has no cells where there is none
	skip   int // how many columns come before the numbers
}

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
		isSentence := len(r.cells) == 1 && width > 1 && hasLetter(cell) && strings.Contains(cell, " ")
		if isSentence || isText(cell) {
			texts++
		} else if isNumber(cell) {
			numbers++
		}
	}
	return texts > 0 && (numbers == 0 || r.filled() != width && isText(r.cells[0]))
}

// withoutNotes drops the lone words below rows of several numbers.
func withoutNotes(rows []row) []row {
	if !slices.ContainsFunc(rows, func(r row) bool { return r.filled() > 1 && !isHeading(r, r.filled()) }) {
		return rows
	}
	for last := rows[len(rows)-1]; last.filled() == 1 && isHeading(last, 1); last = rows[len(rows)-1] {
		rows = rows[:len(rows)-1]
	}
	return rows
}

// trimTable drops the headings above the numbers, the notes below them, and the empty columns before them.
func trimTable(t sheet) body {
	rows := withoutNotes(t.rows)
	b := body{sheet: sheet{separator: t.separator}}
	if len(rows) == 0 {
		return b
	}
	last := rows[len(rows)-1]
	first, width := 0, last.filled()
	for i := 0; i < len(rows) && (rows[i].cells[0] == `""` || isHeading(rows[i], width)); i++ {
		if !isHeading(rows[i], width) { // an empty cell is a missing number only below the header
			continue
		}
		first = i + 1
		// pandas puts the name of the index on a line of its own below a header of several levels.
		namesIndex := rows[i].padded && rows[i].filled() == 1 && len(b.header.cells) == len(last.cells) && b.header.cells[0] == ""
		if !namesIndex {
			b.header = rows[i]
		}
	}
	if width == 1 && b.header.filled() == 1 && mentionsNumber(b.header.cells[len(b.header.cells)-1]) {
		first, b.header = first-1, row{} // "about 1.5" is no header
	}
	b.rows = rows[first:]
	for len(b.rows) > 0 && !slices.ContainsFunc(b.rows, func(r row) bool { return r.cells[b.skip] != "" }) {
		b.skip++
	}
	return b
}

func mentionsNumber(cell string) bool {
	return slices.ContainsFunc(strings.Fields(cell), func(word string) bool { return isPlainNumber(word) && hasDigit(word) })
}

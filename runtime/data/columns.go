package data

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/internal/textfile"
)

// Tables whose header names their columns, and whose cells may be words. Unlike ReadRecords, ReadTable does not know the
// names beforehand, so it takes the separator under which the most rows agree in length, and the first such row as header.

// Table is the named columns of a file, all of one length.
type Table struct {
	Columns []Column
	Lines   []int // of each row in the file
}

// Column is one column of a Table.
type Column = array.Column

// ReadTable loads a table with a header. It drops titles, notes, empty rows, and row numbers that have no name in the header.
// Words that name the rows, and have no name themselves, are the column "name".
func ReadTable(path string) (*Table, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	table, err := decodeColumns(text)
	if err != nil {
		return nil, inFile(path, err)
	}
	for i := range table.Columns {
		c := &table.Columns[i]
		c.Missing, c.NotNumbers = inFile(path, c.Missing), inFile(path, c.NotNumbers)
	}
	return table, nil
}

func decodeColumns(text []byte) (*Table, error) {
	if !utf8.Valid(text) { // names that differ would come out alike
		return nil, atLine(1+bytes.Count(text[:bytes.IndexRune(text, utf8.RuneError)], []byte{'\n'}), "this is not UTF-8 text: save the table as CSV UTF-8")
	}
	t, err := splitEvenly(text)
	if err != nil {
		return nil, err
	}
	if len(t.rows) == 0 {
		return nil, errors.New("the file is empty")
	}
	b := belowHeader(t)
	if len(b.rows) == 0 {
		return nil, atLine(b.header.line, "the table has no rows below its header")
	}
	names, err := b.columnNames()
	if err != nil {
		return nil, err
	}
	return b.readColumns(names)
}

// readColumns empties the cells of the rows that are in columns of words.
func (b *body) readColumns(names []string) (*Table, error) {
	table, columns := &Table{Lines: make([]int, len(b.rows))}, make([]Column, len(names))
	for n, r := range b.rows {
		table.Lines[n] = r.line
	}
	last := b.rows[len(b.rows)-1]
	last.cells = slices.Clone(last.cells)
	parallel.For(0, len(names), func(_, i int) {
		columns[i] = Column{Name: names[i], Words: column(b.rows, i)}
		if slices.ContainsFunc(columns[i].Words, isText) { // its points and commas say nothing about numbers
			emptyColumn(b.rows, i)
		}
	})
	style, err := findNumberStyle(b.rows, 0, b.separator)
	if err != nil {
		return nil, err
	}
	table.Columns = slices.DeleteFunc(columns, func(c Column) bool { return c.Name == "" })
	parallel.For(0, len(table.Columns), func(_, i int) {
		c := &table.Columns[i]
		*c = style.readColumn(c.Name, c.Words, table.Lines)
	})
	for _, c := range table.Columns {
		if err := checkTotal(last, c.Numbers); err != nil {
			return nil, err
		}
	}
	return table, nil
}

func emptyColumn(rows []row, i int) {
	for _, r := range rows {
		if i < len(r.cells) {
			r.cells[i] = ""
		}
	}
}

// usualWidth returns the number of cells that most rows have, of those that fill several. Of two, it takes the greater.
func usualWidth(rows []row) (width int) {
	agreeing := 0
	var counts []int
	for _, r := range rows {
		if r.filled() < 2 {
			continue
		}
		n := len(r.cells)
		counts = append(counts, make([]int, max(n+1-len(counts), 0))...)
		counts[n]++
		if counts[n] > agreeing || counts[n] == agreeing && n > width {
			width, agreeing = n, counts[n]
		}
	}
	return width
}

// splitEvenly tries each separator. Spaces come last, and must split every row, since words hold them too.
func splitEvenly(text []byte) (best sheet, failure error) {
	most := 0
	for _, separator := range "\t;|, " {
		if separator == ' ' && most > 0 || !bytes.ContainsRune(text, separator) {
			continue
		}
		t, err := splitWords(text, separator)
		if err != nil {
			failure = err
			continue
		}
		split := 0
		for _, r := range t.rows {
			if len(r.cells) > 1 {
				split++
			}
		}
		const fewestRows = 2 // a header and a row
		isEven := split >= fewestRows && 2*split > len(t.rows)
		if separator == ' ' || separator == ',' { // in one column, the header has neither
			isEven = isEven && !isOneColumn(t)
		}
		if isEven && split > most {
			best, most = t, split
		}
	}
	if most > 0 {
		return best, nil
	}
	if failure != nil {
		return best, failure
	}
	return splitWords(text, noSeparator)
}

// splitWords drops only the comments that start a line with # and a space, since #1 and #ff0000 are words.
func splitWords(text []byte, separator rune) (sheet, error) {
	t, err := splitCells(text, func([]byte) rune { return separator })
	t.rows = slices.DeleteFunc(t.rows, func(r row) bool {
		isMark := r.cells[0] == "#" && (separator == ' ' || len(r.cells) == 1)
		return !r.firstQuoted && (isMark || strings.HasPrefix(r.cells[0], "# "))
	})
	return t, err
}

// isOneColumn reports whether a header of one cell stands right above phrases, or above numbers with decimal commas.
func isOneColumn(t sheet) bool {
	first, second := t.rows[0], t.rows[1]
	if len(first.cells) > 1 || first.padded || first.line+1 != second.line || second.firstQuoted {
		return false
	}
	if t.separator == ' ' {
		return !slices.ContainsFunc(t.rows, func(r row) bool { return slices.ContainsFunc(r.cells[1:], isPlainNumber) })
	}
	return commaDecimal().MatchString(strings.Join(second.cells, ","))
}

// belowHeader finds the header: the first row that is as long as most rows, or a cell shorter above row names.
func belowHeader(t sheet) body {
	rows := t.rows
	width := usualWidth(rows)
	if width == 0 { // one column, whose title is set apart by an empty line
		first := 0
		if len(rows) > 2 && rows[0].line+1 < rows[1].line && rows[1].line+1 == rows[2].line && strings.Contains(rows[0].cells[0], " ") {
			first = 1
		}
		return body{sheet: sheet{rows[first+1:], t.separator}, header: rows[first]}
	}
	first := slices.IndexFunc(rows, func(r row) bool { return len(r.cells) >= width && (r.filled() > 1 || r.cells[0] == "" && width == 2) })
	hasNumber := func(r row) bool { return slices.ContainsFunc(r.cells, isNumber) }
	if above := rows[max(first-1, 0)]; len(above.cells) == width-1 && !above.padded && above.line+1 == rows[first].line {
		isRowName := rows[first].firstQuoted && above.quoted == len(above.cells) || isCount(rows[first].cells[0])
		if !hasNumber(above) && hasNumber(rows[first]) && (isRowName || width > 2) {
			above.cells = append([]string{""}, above.cells...)
			first--
			rows[first] = above
		}
	}
	header := rows[first]
	rows = slices.DeleteFunc(rows[first+1:], func(r row) bool { return slices.Equal(r.cells, header.cells) }) // as joined files repeat it
	for len(rows) > 1 && isNoteBelow(rows[len(rows)-1], rows[len(rows)-2]) {
		rows = rows[:len(rows)-1]
	}
	return body{sheet: sheet{rows, t.separator}, header: header}
}

// isNoteBelow tells a note from a row that lacks its other cells: it is a phrase, and stands apart or ends like a sentence.
func isNoteBelow(r, above row) bool {
	text := r.cells[len(r.cells)-1]
	return r.filled() == 1 && strings.Contains(text, " ") && (r.line > above.line+1 || strings.ContainsAny(text, ":."))
}

// columnNames gives "" for a column that is to be dropped.
func (b *body) columnNames() ([]string, error) {
	names := slices.Clone(b.header.cells)
	if !slices.ContainsFunc(names, isText) || slices.ContainsFunc(names, isFraction) || b.headerIsLikeRows() {
		return nil, atLine(b.header.line, "this row should name the columns, but it holds numbers as the others do: add a header")
	}
	for _, r := range b.rows {
		if len(r.cells) > len(names) {
			return nil, atLine(r.line, "%.40q, in column %d, has no header: put a value that holds the separator between double quotes", r.cells[len(r.cells)-1], len(r.cells))
		}
	}
	isLeading := true
	for i, name := range names {
		if name != "" && name != `""` && !unnamedName().MatchString(name) {
			if slices.Contains(names[:i], name) {
				return nil, atLine(b.header.line, "there are two columns %s", name)
			}
			isLeading = false
			continue
		}
		cells := column(b.rows, i)
		switch {
		case all(cells, func(cell string) bool { return cell == "" }), isLeading && all(cells, isInteger):
			names[i] = ""
		case isLeading && !slices.Contains(names, "name"):
			names[i] = "name"
		default:
			return nil, atLine(b.header.line, "column %d has no name", i+1)
		}
	}
	return names, nil
}

func isFraction(cell string) bool { return hasDigit(cell) && isNumber(cell) && !isInteger(cell) }

// headerIsLikeRows reports whether the header has a number, and numbers just where the first row has, unless they count up.
func (b *body) headerIsLikeRows() bool {
	numbers := slices.DeleteFunc(slices.Clone(b.header.cells), func(cell string) bool { return !isInteger(cell) })
	if len(numbers) == 0 || len(numbers) > 1 && (countsFrom(numbers, 0) || areYears(numbers)) {
		return false
	}
	return slices.EqualFunc(b.header.cells, b.rows[0].cells, func(a, b string) bool { return isText(a) == isText(b) })
}

func (s numberStyle) readColumn(name string, cells []string, lines []int) Column {
	c := Column{Name: name, Words: cells}
	var numbers []float64 // made at the first one, since most columns of words have none
	gap, hasWords := -1, false
	for n, cell := range cells {
		if hasWords && cell != "" {
			continue
		}
		value, isNumber := s.parse(cell)
		switch {
		case isNumber:
			if numbers == nil {
				numbers = make([]float64, len(cells))
			}
			numbers[n] = value
			continue
		case cell == "" || cell == `""`:
			c.Missing = cmp.Or(c.Missing, atLine(lines[n], "this row has no value for %s", name))
		case !missingValue().MatchString(cell):
			hasWords = true
		case gap < 0:
			gap = n
		}
		if c.NotNumbers == nil {
			c.NotNumbers = atLine(lines[n], "%.40q, in the column %s, is not a number", cell, name)
		}
	}
	if gap >= 0 && !hasWords { // among words, NA and None are words
		c.Missing = cmp.Or(c.Missing, atLine(lines[gap], "this row has no value for %s, only %q", name, cells[gap]))
	}
	if c.NotNumbers == nil {
		c.Numbers = numbers
	}
	return c
}

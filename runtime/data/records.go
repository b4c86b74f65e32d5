package data

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/internal/lazy"
	"github.com/quench-mrf/quench/internal/textfile"
)

// Tables with named columns, whose cells may be text. The names that the caller expects show which row is the header,
// and which character separates the cells.

// Record is a row of a table. Each cell, by the name of its column, is a float64 or else a string.
type Record struct {
	Line  int
	Cells map[string]any
}

// ReadRecords loads a table whose header has some of these names, in any letter case. No cell of theirs is empty,
// and any other column holds only remarks.
func ReadRecords(path string, names []string) ([]Record, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	records, err := decodeRecords(text, slices.Compact(slices.Sorted(slices.Values(names))))
	return records, inFile(path, err)
}

func decodeRecords(text []byte, names []string) ([]Record, error) {
	t, err := fromHeader(text, names)
	if err != nil {
		return nil, err
	}
	header := t.rows[0]
	rows := slices.DeleteFunc(t.rows[1:], func(r row) bool { return slices.Equal(r.cells, header.cells) }) // as joined files repeat it
	if len(rows) == 0 {
		return nil, atLine(header.line, "the table has no rows below its header")
	}
	columns, err := columnNames(header, rows, names)
	if err != nil {
		return nil, err
	}
	skip := slices.IndexFunc(columns, func(name string) bool { return name != "" }) // row names have no header
	style, err := findNumberStyle(rows, skip, t.separator)
	if err != nil {
		return nil, err
	}
	records := make([]Record, len(rows))
	for i, r := range rows {
		if records[i], err = style.record(r, columns, skip); err != nil {
			return nil, err
		}
	}
	return records, nil
}

// fromHeader returns the rows from the one that has the most of the names, under the separator that gives it the most.
func fromHeader(text []byte, names []string) (best sheet, failure error) {
	most := 0
	for _, separator := range string(noSeparator) + ";,\t|" {
		t, err := splitTableBy(text, func([]byte) rune { return separator })
		failure = cmp.Or(failure, err)
		for i, r := range t.rows {
			matches := 0
			for _, cell := range r.cells {
				if matchName(cell, names) != "" {
					matches++
				}
			}
			if matches > most {
				best, most = sheet{t.rows[i:], separator}, matches
			}
		}
	}
	if most == 0 {
		return best, cmp.Or(failure, fmt.Errorf("no row is a header, which names some of %s", strings.Join(names, ", ")))
	}
	return best, nil
}

// matchName returns the name that a cell spells, or "" where there is none or its letter case leaves a doubt.
func matchName(cell string, names []string) string {
	if slices.Contains(names, cell) {
		return cell
	}
	if alike := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.EqualFold(name, cell) }); len(alike) == 1 {
		return alike[0]
	}
	return ""
}

// columnNames gives "" for a column that has no name, and for one of remarks, which it empties.
func columnNames(header row, rows []row, names []string) ([]string, error) {
	columns := make([]string, len(header.cells))
	for i, cell := range header.cells {
		switch name := matchName(cell, names); {
		case cell == "":
		case name == "" && !slices.ContainsFunc(rows, func(r row) bool { return isValue(itemAt(r.cells, i)) }):
			emptyColumn(rows, i)
		case name == "":
			return nil, atLine(header.line, "the column %.40q is none of %s", cell, strings.Join(names, ", "))
		case slices.Contains(columns, name):
			return nil, atLine(header.line, "there are two columns %s", name)
		default:
			columns[i] = name
		}
	}
	return columns, nil
}

var fileName = lazy.Regexp(`\.\w{2,4}(:\w+)?$`)

// isValue reports whether a cell could be meant as a number, an array literal or a path. To skip such a column would
// hide a misspelt name.
func isValue(cell string) bool {
	return isNumber(cell) || strings.HasPrefix(cell, "[") || strings.HasSuffix(cell, `")`) || fileName().MatchString(cell)
}

func (s numberStyle) record(r row, columns []string, skip int) (Record, error) {
	record := Record{Line: r.line, Cells: map[string]any{}}
	for i := skip; i < max(len(columns), len(r.cells)); i++ {
		name, cell := itemAt(columns, i), itemAt(r.cells, i)
		switch value, isNumber := s.parse(cell); {
		case name == "" && cell == "":
		case name == "":
			return record, atLine(r.line, "%.40q, in column %d, has no header: put a value that holds the separator between double quotes", cell, i+1)
		case cell == "" || missingValue().MatchString(cell):
			return record, atLine(r.line, "this row has no value for %s", name)
		case isNumber:
			record.Cells[name] = value
		default:
			record.Cells[name] = cell
		}
	}
	return record, nil
}

func itemAt(items []string, i int) string {
	if i < len(items) {
		return items[i]
	}
	return ""
}

package data

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/quench-mrf/quench/internal/lazy"
)

// The numbers in a table's cells, in whichever convention the file uses for decimals and thousands.

// numberStyle gives the decimal mark and the one that may group thousands.
type numberStyle struct{ decimal, group string }

var (
	pointStyle = numberStyle{".", ","}
	commaStyle = numberStyle{",", "."}

	// Spaces and apostrophes group thousands in either style.
	grouped = lazy.Regexp(`^[-+]?[1-9]\d{0,2}([.,'’ \x{a0}\x{202f}]\d{3})+$`)
)

func truthValue(word string) (float64, bool) {
	if strings.EqualFold(word, "true") {
		return 1, true
	}
	return 0, strings.EqualFold(word, "false")
}

func isPlainNumber(cell string) bool {
	_, err := strconv.ParseFloat(cell, 64)
	_, isTruth := truthValue(cell)
	return err == nil || isTruth
}

// isNumber reports whether a cell is a number in some style.
func isNumber(cell string) bool {
	if _, asPoint := pointStyle.parse(cell); asPoint {
		return true
	}
	_, asComma := commaStyle.parse(cell)
	return asComma
}

// markedCells yields the place of each cell that has a point or a comma, from column skip on.
func markedCells(rows []row, skip int) iter.Seq2[row, int] {
	return func(yield func(row, int) bool) {
		for _, r := range rows {
			for column := skip; column < len(r.cells); column++ {
				if strings.ContainsAny(r.cells[column], ".,") && !yield(r, column) {
					return
				}
			}
		}
	}
}

// settledStyle returns the style of the first cell that reads in only one, if there is such a cell.
func settledStyle(rows []row, skip int) (style numberStyle, isSettled bool) {
	for r, column := range markedCells(rows, skip) {
		_, asPoint := pointStyle.parse(r.cells[column])
		_, asComma := commaStyle.parse(r.cells[column])
		if asComma && !asPoint {
			return commaStyle, true
		}
		if asPoint && !asComma {
			return pointStyle, true
		}
	}
	return pointStyle, false
}

// findNumberStyle is settledStyle. Where no cell settles it, a point is a decimal point, and a comma is an error: 1,234 may be
// either. So is 1.234, where the file has the look of decimal commas.
func findNumberStyle(rows []row, skip int, separator rune) (numberStyle, error) {
	style, isSettled := settledStyle(rows, skip)
	if isSettled {
		return style, nil
	}
	checked := map[int]bool{} // columns
	for r, column := range markedCells(rows, skip) {
		switch cell := r.cells[column]; {
		case !isNumber(cell):
		case strings.Contains(cell, ","):
			return style, atLine(r.line, "the comma of %q, in column %d, may mark decimals or thousands: save the table with decimal points and no thousands separator", cell, column+1)
		case !checked[column] && (separator == ';' || separator != ',' && mixesWholeNumbers(rows, column)):
			return style, atLine(r.line, "the point of %q, in column %d, may mark decimals or thousands: save the table with no thousands separator, and with commas between its cells", cell, column+1)
		default:
			checked[column] = true
		}
	}
	return style, nil
}

// mixesWholeNumbers reports whether a column holds both 3.500 and 4. As decimals they would be 3.5 and 4, or 3.500 and 4.000.
func mixesWholeNumbers(rows []row, i int) bool {
	cells := column(rows, i)
	return slices.ContainsFunc(cells, isInteger) &&
		slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, ".") && strings.HasSuffix(cell, "0") })
}

func (s numberStyle) parse(cell string) (float64, bool) {
	if s == pointStyle || !strings.Contains(cell, ".") {
		if value, err := strconv.ParseFloat(strings.Replace(cell, s.decimal, ".", 1), 64); err == nil {
			return value, true
		}
	}
	if value, ok := truthValue(cell); ok {
		return value, true
	}
	cell = strings.ReplaceAll(strings.ReplaceAll(cell, "−", "-"), "∞", "inf")
	exponent := ""
	if number, ok := strings.CutSuffix(cell, "%"); ok {
		cell, exponent = strings.TrimSpace(number), "e-2"
	}
	whole, fraction, hasFraction := strings.Cut(cell, s.decimal)
	if grouped().MatchString(whole) {
		whole = strings.Map(func(r rune) rune {
			if r == '-' || '0' <= r && r <= '9' {
				return r
			}
			return -1
		}, whole)
	}
	if strings.Contains(whole, s.group) {
		return 0, false
	}
	if hasFraction {
		whole += "." + fraction
	}
	value, err := strconv.ParseFloat(whole+exponent, 64)
	return value, err == nil
}

// appendRow appends the numbers of a row, from column skip on.
func (s numberStyle) appendRow(values []float64, r row, skip int) ([]float64, error) {
	for column := skip; column < len(r.cells); column++ {
		cell := r.cells[column]
		value, ok := s.parse(cell)
		switch {
		case ok:
			values = append(values, value)
		case cell == "":
			return nil, atLine(r.line, "column %d is empty", column+1)
		case strings.Contains(cell, s.group) && !isText(cell):
			return nil, atLine(r.line, "%.40q, in column %d, is not a number in a table whose decimal mark is %q", cell, column+1, s.decimal)
		default:
			return nil, atLine(r.line, "%.40q, in column %d, is not a number", cell, column+1)
		}
	}
	return values, nil
}

package data

import (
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

// findNumberStyle takes the style from the first cell that reads in only one. Where none does, a point is a decimal
// point, and a comma is an error: 1,234 may be either.
func findNumberStyle(rows []row, skip int) (numberStyle, error) {
	var doubt error
	for _, r := range rows {
		for column, cell := range r.cells {
			if column < skip || !strings.ContainsAny(cell, ".,") {
				continue
			}
			_, asPoint := pointStyle.parse(cell)
			switch _, asComma := commaStyle.parse(cell); {
			case asPoint && !asComma:
				return pointStyle, nil
			case asComma && !asPoint:
				return commaStyle, nil
			case asPoint && doubt == nil && strings.Contains(cell, ","):
				doubt = atLine(r.line, "the comma of %q, in column %d, may mark decimals or thousands: save the table with decimal points and no thousands separator", cell, column+1)
			}
		}
	}
	return pointStyle, doubt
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
	cell = strings.NewReplacer("−", "-", "∞", "inf").Replace(cell)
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

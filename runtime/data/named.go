package data

import (
	"encoding/csv"
	"io"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/internal/atomicfile"
	"github.com/quench-mrf/quench/internal/lazy"
	"github.com/quench-mrf/quench/internal/textfile"
)

// A labeling by name: a table with the header variable,label.

// NamedLabel is a variable, such as x[ann], and its label, such as weld or 3.
type NamedLabel struct{ Variable, Label string }

var (
	namedHeader     = []string{"variable", "label"}
	namedHeaderText = lazy.Regexp(`(?i)variable\W+label`)
)

// startsFormula reports whether a spreadsheet would run a cell. An apostrophe before it keeps it text.
func startsFormula(cell string) bool {
	cell = strings.TrimLeft(cell, "'")
	return cell != "" && strings.ContainsAny(cell[:1], "=+-@\t\r") && !isPlainNumber(cell)
}

// WriteNamed saves a labeling by name as .csv or .tsv, atomically.
func WriteNamed(path string, labels []NamedLabel) error {
	asText := func(cell string) string {
		if startsFormula(cell) {
			return "'" + cell
		}
		return cell
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		out := csv.NewWriter(w)
		if OutputFormat(path) == ".tsv" {
			out.Comma = '\t'
		}
		_ = out.Write(namedHeader) // the writer keeps its first error
		for _, named := range labels {
			_ = out.Write([]string{asText(named.Variable), asText(named.Label)})
		}
		out.Flush()
		return out.Error()
	})
}

// ReadNamed loads what WriteNamed saves. It returns nil for a file that is no table with that header.
func ReadNamed(path string) ([]NamedLabel, error) {
	if !slices.Contains(tableExtensions, extension(path)) {
		return nil, nil
	}
	text, err := textfile.Read(path)
	const roomForTitles = 1 << 10
	if err != nil || !namedHeaderText().Match(text[:min(len(text), roomForTitles)]) {
		return nil, err
	}
	t, err := splitEvenly(text)
	if err != nil || len(t.rows) == 0 {
		return nil, inFile(path, err)
	}
	b := belowHeader(t)
	first := len(b.header.cells) - len(namedHeader) // pandas may have added its index
	if first < 0 || !slices.EqualFunc(b.header.cells[first:], namedHeader, strings.EqualFold) {
		return nil, nil
	}
	asWritten := func(cell string) string {
		if startsFormula(cell) {
			return strings.TrimPrefix(cell, "'")
		}
		return cell
	}
	labels := make([]NamedLabel, len(b.rows))
	for i, r := range b.rows {
		if len(r.cells) != len(b.header.cells) {
			return nil, inFile(path, atLine(r.line, "this row should hold a variable and its label, with quotes around a name that has a comma"))
		}
		labels[i] = NamedLabel{asWritten(r.cells[first]), asWritten(r.cells[first+1])}
	}
	return labels, nil
}

package data

import (
	"encoding/csv"
	"io"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/internal/atomicfile"
	"github.com/quench-mrf/quench/internal/textfile"
)

// A labeling by name: a table with the header variable,label.

// NamedLabel is a variable, such as x[ann], and its label, such as weld or 3.
type NamedLabel struct{ Variable, Label string }

var namedHeader = []string{"variable", "label"}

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
	if err != nil || !strings.Contains(strings.ToLower(string(text[:min(len(text), roomForTitles)])), namedHeader[0]) {
		return nil, err
	}
	table, err := decodeColumns(text)
	if err != nil {
		return nil, inFile(path, err)
	}
	if !slices.EqualFunc(table.Columns, namedHeader, func(c Column, name string) bool { return strings.EqualFold(c.Name, name) }) {
		return nil, nil
	}
	asWritten := func(cell string) string {
		if startsFormula(cell) {
			return strings.TrimPrefix(cell, "'")
		}
		return cell
	}
	labels := make([]NamedLabel, len(table.Lines))
	for i := range labels {
		labels[i] = NamedLabel{asWritten(table.Columns[0].Words[i]), asWritten(table.Columns[1].Words[i])}
	}
	return labels, nil
}

package quench

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/quench-mrf/quench/runtime/data"
	"github.com/quench-mrf/quench/runtime/quench/internal/sweep"
)

// ParseValues reads a list as the command line gives it: what ParseValue reads, between commas that nothing encloses.
// A range such as 1..100 stands for its whole numbers. The name of a file is one value, whatever it holds.
func ParseValues(text string) ([]any, error) {
	if _, err := os.Stat(text); err == nil && strings.Contains(text, ",") {
		return []any{text}, nil
	}
	var values []any
	depth, from, quoted := 0, 0, false
	for i, c := range text + "," {
		switch {
		case c == '"':
			quoted = !quoted
		case quoted && i < len(text):
		case c == '[' && (depth > 0 || strings.TrimSpace(text[from:i]) == ""), c == '(' && strings.Contains(text[i:], ")"):
			depth++
		case (c == ']' || c == ')') && depth > 0:
			depth--
		case c == ',' && (depth == 0 || i == len(text)):
			item := strings.TrimSpace(text[from:i])
			if item == "" {
				return nil, fmt.Errorf("value %d of %q is empty", len(values)+1, text)
			}
			more, err := parseItem(item)
			if err != nil {
				return nil, err
			}
			values, from = append(values, more...), i+1
		}
	}
	return values, nil
}

// parseItem returns the values of a range, or else the one value that the text is.
func parseItem(text string) ([]any, error) {
	from, to, _ := strings.Cut(text, "..")
	first, errFirst := strconv.Atoi(strings.TrimSpace(from))
	last, errLast := strconv.Atoi(strings.TrimSpace(to))
	if errFirst != nil || errLast != nil {
		value, err := ParseValue(text)
		return []any{value}, err
	}
	if count := float64(last) - float64(first) + 1; count < 1 || count > sweep.MaxRuns {
		return nil, fmt.Errorf("the range %s must rise, and have at most %d numbers", text, sweep.MaxRuns)
	}
	values := make([]any, last-first+1)
	for i := range values {
		values[i] = float64(first + i)
	}
	return values, nil
}

// ReadInstances reads a table whose header names params of these model files, and whose rows are instances.
// A cell is a number, an array literal, or a path that starts in the table's folder.
func (h *Host) ReadInstances(path string, files []string) ([]Args, error) {
	sources := make([]modelSource, len(files))
	for i, file := range files {
		sources[i].name = file
	}
	models, failure := h.withParams(sources)
	var params []string
	for _, model := range models {
		if model != nil {
			params = append(params, model.Params()...)
		}
	}
	if len(params) == 0 {
		return nil, errors.Join(failure, fmt.Errorf("%s: no model of the sweep has params to bind", path))
	}
	records, err := h.readRecords(path, params)
	if err != nil {
		return nil, err
	}
	instances := make([]Args, len(records))
	for i, record := range records {
		instances[i] = record.Cells
	}
	return instances, nil
}

// readRecords reads a table of instances with columns of these names, and gives each cell its value.
func (h *Host) readRecords(path string, names []string) ([]data.Record, error) {
	records, err := data.ReadRecords(resolve(h.Dir, path), names)
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		for name, cell := range record.Cells {
			if text, ok := cell.(string); ok {
				if record.Cells[name], err = h.cellValue(text, filepath.Dir(path)); err != nil {
					return nil, fmt.Errorf("%s:%d: column %s: %w", path, record.Line, name, err)
				}
			}
		}
	}
	return records, nil
}

func (h *Host) cellValue(text, dir string) (any, error) {
	value, err := ParseValue(text)
	if _, isPath := value.(string); !isPath {
		return value, err
	}
	return mapPaths(text, func(path string) string { return h.findSpelling(path, dir) }), nil
}

// findSpelling resolves a path that another system wrote: Windows with backslashes, macOS with accents split from their letters.
func (h *Host) findSpelling(text, dir string) string {
	slashed := strings.ReplaceAll(text, `\`, "/")
	for _, spelling := range []string{text, slashed, norm.NFC.String(slashed), norm.NFD.String(slashed)} {
		file, _ := data.SplitMember(resolve(dir, spelling))
		if _, err := os.Stat(resolve(h.Dir, file)); err == nil {
			return resolve(dir, spelling)
		}
	}
	return resolve(dir, text)
}

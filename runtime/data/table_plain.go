package data

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/internal/parallel"
)

// The short way through a long table. Its first rows are read in the general way, which settles what is a header. If the rest
// is only rows of plain numbers, those are read on all cores with no cell kept as text. Anything else takes the general way.

// decodePlainTable returns false for a table that needs the general way.
func decodePlainTable(text []byte, want expected) (array.Array, bool) {
	const firstRows = 64
	cut := 0
	for range firstRows {
		cut += bytes.IndexByte(text[cut:], '\n') + 1
	}
	head, rest := text[:cut], text[cut:]
	if len(rest) < len(head) || cut == 0 {
		return array.Array{}, false
	}
	b, err := findBody(head, expected{rows: AnySize, columns: want.columns, vector: want.vector, matrix: want.matrix})
	if err != nil || b.skip > 0 || b.rows[len(b.rows)-1].line != firstRows {
		return array.Array{}, false
	}
	a, err := b.numbers()
	style, isSettled := settledStyle(b.rows, 0)
	if err != nil || style != pointStyle {
		return a, false
	}
	rows := plainRows{separator: byte(b.separator), width: a.Shape[1], takesPoints: isSettled || b.separator == ','}
	chunks := lineChunks(rest)
	parts, ok := make([][]float64, len(chunks)), make([]bool, len(chunks))
	parallel.For(0, len(chunks), func(_, i int) { parts[i], ok[i] = rows.read(chunks[i]) })
	if slices.Contains(ok, false) {
		return a, false
	}
	a.Data = slices.Concat(append([][]float64{a.Data}, parts...)...)
	a.Shape[0] = len(a.Data) / rows.width
	return a, want.rows == AnySize || want.rows == a.Shape[0]
}

// plainRows is the form of the rows that the short way takes.
type plainRows struct {
	separator   byte
	width       int
	takesPoints bool // a point is known to mark decimals, not thousands
}

func (p plainRows) read(text []byte) (values []float64, ok bool) {
	if !p.takesPoints && bytes.IndexByte(text, '.') >= 0 {
		return nil, false
	}
	values = make([]float64, 0, p.width*(bytes.Count(text, []byte{'\n'})+1))
	for line := range bytes.Lines(text) {
		line = bytes.TrimRight(line, " \r\n")
		cells := 0
		for start := 0; start < len(line); {
			for line[start] == ' ' {
				start++
			}
			end := start
			for end < len(line) && line[end] != p.separator {
				end++
			}
			value, err := strconv.ParseFloat(string(line[start:end]), 64)
			if err != nil {
				return nil, false
			}
			values = append(values, value)
			cells, start = cells+1, end+1
		}
		if cells != p.width && cells > 0 {
			return nil, false
		}
	}
	return values, true
}

package display

import (
	"fmt"
	"image/color"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/dsl/array"
)

// MaxGraph is the most sites that a labeling may have and be drawn as a graph.
const MaxGraph = 200

// Labeling shows one variable of a result: as an image if it has two axes, as slices if three, as a drawing if it is a
// small graph, and otherwise as a table.
type Labeling struct {
	Name   string
	Values array.Array // the value of each site's label
	Names  []string    // the names of the labels 0, 1, ..., if they have names
	Edges  [][2]int    // optional, and used only for one axis of at most MaxGraph sites: the pairs of sites that a term joins
}

// Display implements Displayer.
func (l Labeling) Display() (Bundle, error) {
	a := l.Values
	if err := a.Check(); err != nil {
		return nil, fmt.Errorf("cannot show the labeling %s: %w", l.Name, err)
	}
	used := usedLabels(a.Data)
	text := l.text(used)
	switch {
	case len(a.Data) == 0 || len(a.Shape) == 0:
		return Bundle{MIMEText: text}, nil
	case len(a.Shape) == 2 || len(a.Shape) == 3:
		s := l.scale(used, len(used) > 8)
		return pictureBundle(paint(a, s.colour), text, l.title()+s.legend+sliceNote(a))
	case len(a.Shape) == 1 && len(a.Data) <= MaxGraph && len(l.Edges) > 0:
		s := l.scale(used, false)
		svg, err := drawGraph(a.Data, l.Edges, s.colour)
		if err != nil {
			return nil, err
		}
		b := Bundle{MIMEText: text, MIMESVG: svg}
		b[MIMEHTML] = b.HTML() + small(l.title()+s.legend)
		return b, nil
	}
	return Bundle{MIMEText: text, MIMEHTML: l.table()}, nil
}

// usedLabels returns the distinct values in order.
func usedLabels(values []float64) []float64 {
	seen := map[float64]bool{}
	var used []float64
	for i, x := range values {
		if (i == 0 || x != values[i-1]) && finite(x) && !seen[x] {
			seen[x], used = true, append(used, x)
		}
	}
	slices.Sort(used)
	return used
}

func (l Labeling) title() string {
	if l.Name == "" {
		return ""
	}
	return "<b>" + escapeHTML(l.Name) + "</b>&emsp;"
}

func (l Labeling) label(value float64) string {
	if value >= 0 && value < float64(len(l.Names)) {
		return l.Names[int(value)]
	}
	return Number(value)
}

const (
	maxLegend = 12
	maxBoard  = 16 // the longest side of a grid that text shows whole, such as a sudoku
)

// scale gives each label a colour of its own, or, if the labels may be ordered and have no names, its place on the ramp.
func (l Labeling) scale(used []float64, ordered bool) scale {
	if ordered && l.Names == nil {
		return rampScale(used[0], used[len(used)-1])
	}
	colour := func(value float64) color.NRGBA {
		if l.Names != nil {
			return distinct(int(value))
		}
		rank, _ := slices.BinarySearch(used, value)
		return distinct(rank)
	}
	if len(used) > maxLegend {
		return scale{colour, plural(len(used), "label")}
	}
	entries := make([]string, len(used))
	for i, value := range used {
		entries[i] = swatch(colour(value), 10) + "&nbsp;" + escapeHTML(l.label(value))
	}
	return scale{colour, strings.Join(entries, "&ensp;")}
}

func (l Labeling) text(used []float64) string {
	a := l.Values
	if len(a.Data) <= fewValues {
		return l.Name + " = " + l.nested(a.Shape, a.Data)
	}
	head := l.Name + array.FormatShape(a.Shape) + ": "
	if len(a.Shape) == 2 && max(a.Shape[0], a.Shape[1]) <= maxBoard {
		var board Table
		for values := range slices.Chunk(a.Data, a.Shape[1]) {
			var row []any
			for _, value := range values {
				row = append(row, l.label(value))
			}
			board.Rows = append(board.Rows, row)
		}
		return strings.TrimSpace(head) + "\n" + strings.TrimRight(board.Text(), "\n")
	}
	if len(used) > maxLegend {
		return fmt.Sprintf("%s%d labels, from %s to %s", head, len(used), l.label(used[0]), l.label(used[len(used)-1]))
	}
	counts := make([]int, len(used)+1)
	for _, x := range a.Data {
		rank, _ := slices.BinarySearch(used, x)
		counts[rank]++
	}
	entries := make([]string, len(used))
	for i, value := range used {
		entries[i] = fmt.Sprintf("%s at %s", l.label(value), plural(counts[i], "site"))
	}
	return head + strings.Join(entries, ", ")
}

func (l Labeling) nested(shape []int, values []float64) string {
	if len(shape) == 0 {
		return l.label(values[0])
	}
	var parts []string
	for part := range slices.Chunk(values, max(array.Size(shape[1:]), 1)) {
		parts = append(parts, l.nested(shape[1:], part))
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// table lists the first labels, twenty to a row.
func (l Labeling) table() string {
	const columns, rows = 20, 10
	values := l.Values.Data
	var t Table
	for start := 0; start < min(len(values), columns*rows); start += columns {
		row := []any{Bold{fmt.Sprintf("%s[%d]", l.Name, start)}}
		if len(values) <= columns {
			row[0] = Bold{l.Name}
		}
		for _, value := range values[start:min(start+columns, len(values))] {
			row = append(row, l.label(value))
		}
		t.Rows = append(t.Rows, row)
	}
	if len(values) > columns*rows {
		return t.HTML() + small(fmt.Sprintf("the first %d of %d sites", columns*rows, len(values)))
	}
	return t.HTML()
}

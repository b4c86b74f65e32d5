package display

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/quench-mrf/quench/runtime/display/internal/scene"
)

// Table is rows of cells under an optional header. A cell is a number, a Bold, nil, or anything that fmt prints.
// Columns of numbers are aligned to the right, and short rows are filled with empty cells.
type Table struct {
	Header []string
	Rows   [][]any
}

// Bold marks a cell, such as the best figure of a column, in the forms that have bold type.
type Bold struct{ Value any }

// maxRows is the most rows that Display shows. The methods that write one form write every row.
const maxRows = 200

// Display implements Displayer.
func (t Table) Display() (Bundle, error) { return show(t) }

func (t Table) view() (view, error) {
	if len(t.Rows) <= maxRows {
		return view{strings.TrimSuffix(t.Text(), "\n"), t}, nil
	}
	more := fmt.Sprintf("… and %d more rows", len(t.Rows)-maxRows)
	t.Rows = t.Rows[:maxRows]
	return view{t.Text() + more, stack{t, note(phrase{text: more})}}, nil
}

type cell struct {
	text       string
	bold, word bool // word: neither a number nor empty
}

func newCell(value any, number func(float64) string) cell {
	switch v := value.(type) {
	case nil:
		return cell{}
	case Bold:
		c := newCell(v.Value, number)
		c.bold = true
		return c
	case float64:
		return cell{text: number(v)}
	}
	text := fmt.Sprint(value)
	if v := reflect.ValueOf(value); v.CanInt() || v.CanUint() || v.CanFloat() {
		return cell{text: text}
	}
	_, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
	return cell{text: text, word: err != nil && text != "" && text != "-"}
}

// grid is a table with every row as wide as the widest.
type grid struct {
	header []cell // nil where the table has none
	rows   [][]cell
	left   []bool // by column
}

func (t Table) grid(number func(float64) string) grid {
	width := len(t.Header)
	for _, row := range t.Rows {
		width = max(width, len(row))
	}
	g := grid{left: make([]bool, width)}
	if len(t.Header) > 0 {
		g.header = make([]cell, width)
		for i, title := range t.Header {
			g.header[i] = newCell(title, number)
		}
	}
	for _, row := range t.Rows {
		cells := make([]cell, width)
		for i, value := range row {
			cells[i] = newCell(value, number)
			g.left[i] = g.left[i] || cells[i].word
		}
		g.rows = append(g.rows, cells)
	}
	return g
}

func (g grid) all() [][]cell {
	if g.header == nil {
		return g.rows
	}
	return append([][]cell{g.header}, g.rows...)
}

// alignments gives each column one of two words.
func (g grid) alignments(left, right string) []string {
	words := make([]string, len(g.left))
	for i := range words {
		words[i] = right
		if g.left[i] {
			words[i] = left
		}
	}
	return words
}

// escaped writes a row's cells, with the bold ones put through a format.
func escaped(row []cell, escape func(string) string, bold string) []string {
	texts := make([]string, len(row))
	for i, c := range row {
		texts[i] = escape(c.text)
		if c.bold && c.text != "" {
			texts[i] = fmt.Sprintf(bold, texts[i])
		}
	}
	return texts
}

// Text writes the table in aligned columns.
func (t Table) Text() string {
	g := t.grid(Number)
	widths := make([]int, len(g.left))
	for _, row := range g.all() {
		for i, c := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(c.text))
		}
	}
	formats := g.alignments("%-*s  ", "%*s  ")
	var b strings.Builder
	for _, row := range g.all() {
		line := ""
		for i, c := range row {
			line += fmt.Sprintf(formats[i], widths[i], strings.ReplaceAll(c.text, "\n", " "))
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return b.String()
}

// HTML writes the table as an HTML element.
func (t Table) HTML() string {
	g := t.grid(Number)
	alignments := g.alignments("left", "right")
	var b strings.Builder
	writeRow := func(tag string, row []cell) {
		b.WriteString("<tr>")
		for i, text := range escaped(row, escapeHTML, "<b>%s</b>") {
			fmt.Fprintf(&b, `<%s style="text-align:%s">%s</%[1]s>`, tag, alignments[i], text)
		}
		b.WriteString("</tr>")
	}
	b.WriteString(`<table style="margin-left:0">`)
	if g.header != nil {
		b.WriteString("<thead>")
		writeRow("th", g.header)
		b.WriteString("</thead>")
	}
	b.WriteString("<tbody>")
	for _, row := range g.rows {
		writeRow("td", row)
	}
	return b.String() + "</tbody></table>"
}

func (t Table) html() string { return t.HTML() }

func (Table) content() content { return onlyText }

// draw rules the table as a journal would: above, below, and under the header.
func (t Table) draw(float64) *scene.Scene {
	const padding, rowHeight = 7.0, 20.0
	g := t.grid(Number)
	font := func(c cell) scene.Font { return scene.Font{Size: smallFontSize, Bold: c.bold} }
	for i := range g.header {
		g.header[i].bold = true
	}
	rows := g.all()
	drawn := &scene.Scene{Height: float64(len(rows))*rowHeight + 1}
	for column, left := range g.left {
		width := 0.0
		for _, row := range rows {
			width = max(width, font(row[column]).Width(row[column].text))
		}
		x, anchor := drawn.Width+padding+width, scene.End
		if left {
			x, anchor = drawn.Width+padding, scene.Start
		}
		for i, row := range rows {
			at := scene.Point{X: x, Y: float64(i)*rowHeight + ascent + 2}
			drawn.Add(scene.Text{At: at, Text: row[column].text, Font: font(row[column]), Anchor: anchor})
		}
		drawn.Width += width + 2*padding
	}
	rules := []float64{0.5, drawn.Height - 0.5}
	if g.header != nil {
		rules = append(rules, rowHeight+0.5)
	}
	for _, y := range rules {
		drawn.Add(scene.Stroke{Lines: [][]scene.Point{{{Y: y}, {X: drawn.Width, Y: y}}}, Width: 0.7})
	}
	return drawn
}

// Markdown writes the table as GitHub and Jupyter read it.
func (t Table) Markdown() string {
	g := t.grid(Number)
	if g.header == nil {
		g.header = make([]cell, len(g.left))
	}
	var b strings.Builder
	for i, row := range g.all() {
		b.WriteString("| " + strings.Join(escaped(row, markdownEscaper.Replace, "**%s**"), " | ") + " |\n")
		if i == 0 {
			b.WriteString("|" + strings.Join(g.alignments(":---", "---:"), "|") + "|\n")
		}
	}
	return b.String()
}

// LaTeX writes the table as a tabular that needs no package.
func (t Table) LaTeX() string {
	g := t.grid(Number)
	var b strings.Builder
	b.WriteString(`\begin{tabular}{` + cmp.Or(strings.Join(g.alignments("l", "r"), ""), "l") + "}\n\\hline\n")
	for i, row := range g.all() {
		for k, c := range row {
			if !c.word && len(c.text) > 1 && c.text[0] == '-' {
				row[k].text = "−" + c.text[1:]
			}
		}
		b.WriteString(strings.Join(escaped(row, escapeLaTeX, `\textbf{%s}`), " & ") + " \\\\\n")
		if i == 0 && g.header != nil {
			b.WriteString("\\hline\n")
		}
	}
	return b.String() + "\\hline\n\\end{tabular}\n"
}

// CSV writes the table with every digit of its numbers. Text that a spreadsheet would run as a formula gets a
// leading apostrophe.
func (t Table) CSV() string {
	g := t.grid(func(x float64) string {
		if !finite(x) {
			return strings.TrimSuffix(Number(x), "-")
		}
		return strconv.FormatFloat(x, 'g', -1, 64)
	})
	var b strings.Builder
	w := csv.NewWriter(&b)
	for _, row := range g.all() {
		record := make([]string, len(row))
		for i, c := range row {
			record[i] = c.text
			if c.word && strings.ContainsAny(c.text[:1], "=+-@\t\r") {
				record[i] = "'" + c.text
			}
		}
		_ = w.Write(record) // a Builder does not fail
	}
	w.Flush()
	return b.String()
}

package display

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Figure is a named number: a term's energy, or a report.
type Figure struct {
	Name  string
	Value float64
}

// Point is the state of a solve at one time. A bound that is not finite is no bound.
type Point struct {
	Seconds, Energy, Bound float64
}

// Summary shows a result.
type Summary struct {
	Name            string // what was solved, or the result's name in a Comparison
	Solver          string
	Status, Stopped string
	Energy, Bound   float64 // a bound that is not finite is no bound
	Seconds         float64
	Steps           int64
	Terms, Reports  []Figure
	Notes           []string
	Labelings       []Labeling
	Trace           []Point
}

// Display implements Displayer.
func (s Summary) Display() (Bundle, error) {
	figures := energyFigures(s.Energy, s.Bound)
	how := fmt.Sprintf("%s, %s, %s", s.Solver, Seconds(s.Seconds), plural(int(s.Steps), "step"))
	if s.Stopped != "" {
		how += ", stopped: " + s.Stopped
	}
	if s.Name != "" {
		how = s.Name + " with " + how
	}
	lines := []string{"status: " + s.Status + ", " + figures, how}
	page := fmt.Sprintf(`<div><b style="color:%s">%s</b>&emsp;%s</div>%s`,
		statusColour(s.Status), escapeHTML(s.Status), figures, small(escapeHTML(how)))
	tables := ""
	for _, part := range []struct {
		header  []string
		figures []Figure
	}{{[]string{"term", "energy"}, s.Terms}, {[]string{"report", "value"}, s.Reports}} {
		t := Table{Header: part.header}
		for _, f := range part.figures {
			t.Rows = append(t.Rows, []any{f.Name, f.Value})
			lines = append(lines, fmt.Sprintf("%s %s: %s", part.header[0], f.Name, Number(f.Value)))
		}
		if len(t.Rows) > 0 {
			tables += t.HTML()
		}
	}
	for _, note := range s.Notes {
		lines = append(lines, "note: "+note)
		page += small("note: " + escapeHTML(note))
	}
	return withPictures(lines, page, tables, s.Labelings, held(s.Trace, s.Seconds))
}

func statusColour(status string) string {
	switch status {
	case "optimal":
		return "#23924f"
	case "feasible":
		return "#3b82d6"
	}
	return "#dc4c4c"
}

func energyFigures(energy, bound float64) string {
	text := "energy " + Number(energy)
	if finite(bound) {
		text += ", bound " + Number(bound)
		if finite(energy) {
			text += ", gap " + gap(energy, bound)
		}
	}
	return text
}

// gap is relative to the energy, or absolute where that is zero.
func gap(energy, bound float64) string {
	if energy == 0 {
		return rounded(max(-bound, 0), 3)
	}
	return rounded(100*max(energy-bound, 0)/math.Abs(energy), 3) + "%"
}

const maxLabelings = 12

// withPictures completes a summary or a progress report with its labelings and its curve.
func withPictures(lines []string, page, tables string, labelings []Labeling, trace []Point) (Bundle, error) {
	out := Bundle{}
	var fragments []string
	var scalars Table
	for i, l := range labelings {
		b, err := l.Display()
		if err != nil {
			return nil, err
		}
		lines = append(lines, b.Text())
		if len(l.Values.Shape) == 0 {
			scalars.Rows = append(scalars.Rows, []any{Bold{l.Name}, l.label(l.Values.Data[0])})
		} else if i < maxLabelings {
			fragments = append(fragments, b.HTML())
		}
		if out[MIMEPNG] == "" && b[MIMEPNG] != "" {
			out[MIMEPNG] = b[MIMEPNG]
		}
	}
	if len(scalars.Rows) > 0 {
		fragments = append(fragments, scalars.HTML())
	}
	fragments = append(fragments, tables)
	if len(trace) > 2 {
		energy, bound := curves(trace)
		plot := Plot{XLabel: "seconds", YLabel: "energy", Series: []Series{energy}, Width: 380, Height: 250}
		if slices.ContainsFunc(bound.Y, finite) {
			plot.Series = append(plot.Series, bound)
		}
		b, err := plot.Display()
		if err != nil {
			return nil, err
		}
		fragments = append(fragments, b.HTML())
	}
	out[MIMEText], out[MIMEHTML] = strings.Join(lines, "\n"), page+sideBySide(fragments...)
	return out, nil
}

// held carries the last point of a trace on to the end of the run.
func held(trace []Point, seconds float64) []Point {
	if len(trace) == 0 {
		return nil
	}
	last := trace[len(trace)-1]
	last.Seconds = max(last.Seconds, seconds)
	return append(slices.Clip(trace), last)
}

func curves(trace []Point) (energy, bound Series) {
	energy, bound = Series{Name: "energy", Style: Step}, Series{Name: "bound", Style: Step, Dashed: true}
	for _, p := range trace {
		energy.X, energy.Y, bound.Y = append(energy.X, p.Seconds), append(energy.Y, p.Energy), append(bound.Y, p.Bound)
	}
	// A solve's first labeling is often so poor that it would flatten the rest of the curve.
	if distinct := slices.Compact(slices.Clone(energy.Y)); len(distinct) > 2 && distinct[0]-distinct[1] > distinct[1]-distinct[len(distinct)-1] {
		for i := 0; energy.Y[i] == distinct[0]; i++ {
			energy.Y[i] = math.NaN()
		}
	}
	bound.X = energy.X
	return energy, bound
}

// Progress shows a solve that is still running.
type Progress struct {
	Solver        string
	Energy, Bound float64
	Seconds       float64
	Labelings     []Labeling // the best so far
	Trace         []Point
}

// Display implements Displayer.
func (p Progress) Display() (Bundle, error) {
	line := fmt.Sprintf("%s, %s: %s", p.Solver, Seconds(p.Seconds), energyFigures(p.Energy, p.Bound))
	page := "<div><b>solving</b>&emsp;" + escapeHTML(line) + "</div>"
	return withPictures([]string{"solving with " + line}, page, "", p.Labelings, held(p.Trace, p.Seconds))
}

// Comparison shows several results in one table and one plot. Each is known by its Name, or else its Solver.
type Comparison []Summary

// Table has a row for each result, with the lowest energy in bold.
func (c Comparison) Table() Table {
	best := math.Inf(1)
	var reports []string
	for _, s := range c {
		best = min(best, s.Energy)
		for _, f := range s.Reports {
			if !slices.Contains(reports, f.Name) {
				reports = append(reports, f.Name)
			}
		}
	}
	t := Table{Header: append([]string{"result", "status", "energy", "bound", "gap", "seconds"}, reports...)}
	for _, s := range c {
		row := make([]any, len(t.Header))
		copy(row, []any{cmp.Or(s.Name, s.Solver), s.Status, s.Energy, nil, nil, rounded(s.Seconds, 3)})
		if finite(best) && Number(s.Energy) == Number(best) {
			row[2] = Bold{s.Energy}
		}
		if finite(s.Bound) && finite(s.Energy) {
			row[3], row[4] = s.Bound, gap(s.Energy, s.Bound)
		}
		for _, f := range s.Reports {
			row[len(row)-len(reports)+slices.Index(reports, f.Name)] = f.Value
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// Plot draws each result's energy against time.
func (c Comparison) Plot() Plot {
	plot := Plot{XLabel: "seconds", YLabel: "energy", LogX: true}
	for _, s := range c {
		trace := s.Trace
		if len(trace) == 0 {
			trace = []Point{{s.Seconds, s.Energy, s.Bound}}
		}
		energy, _ := curves(held(trace, s.Seconds))
		energy.Name = cmp.Or(s.Name, s.Solver)
		if len(trace) == 1 {
			energy.Style = Scatter
		}
		plot.Series = append(plot.Series, energy)
	}
	return plot
}

// Display implements Displayer.
func (c Comparison) Display() (Bundle, error) {
	plot, err := c.Plot().Display()
	if err != nil {
		return nil, err
	}
	table := c.Table()
	return Bundle{MIMEText: strings.TrimSuffix(table.Text(), "\n"), MIMEHTML: table.HTML() + plot.HTML()}, nil
}

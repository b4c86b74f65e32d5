package display

import (
	"cmp"
	"fmt"
	"image/color"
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
	Name                 string // what was solved, or the result's name in a Comparison
	Solver               string
	Status, Stopped      string
	Energy, Bound        float64 // a bound that is not finite is no bound
	EnergyError          float64 // the standard error of an energy that is an estimate, or 0
	Seconds              float64
	Steps                int64
	Terms, Reports       []Figure
	Violations, Conflict []Violation
	Notes                []string
	Labelings            []Labeling
	Trace                []Point
	Alternatives         Alternatives
}

// Display implements Displayer.
func (s Summary) Display() (Bundle, error) { return show(s) }

func (s Summary) view() (view, error) {
	figures := energyFigures(s.Energy, s.Bound)
	if s.EnergyError > 0 {
		figures += " ± " + rounded(s.EnergyError, 3) + " (estimated)"
	}
	how := fmt.Sprintf("%s, %s, %s", s.Solver, Seconds(s.Seconds), plural(int(s.Steps), "step"))
	if s.Stopped != "" {
		how += ", stopped: " + s.Stopped
	}
	if s.Name != "" {
		how = s.Name + " with " + how
	}
	lines := []string{"status: " + s.Status + ", " + figures, how}
	status := phrase{text: s.Status, bold: true, colour: statusColour(s.Status)}
	head := stack{line{phrases: []phrase{status, {text: figures}}}, note(phrase{text: how})}
	faults, tables := s.faults()
	lines = append(lines, faults...)
	for _, list := range []struct {
		header  []string
		figures []Figure
	}{{[]string{"term", "energy"}, s.Terms}, {[]string{"report", "value"}, s.Reports}} {
		t := Table{Header: list.header}
		for _, f := range list.figures {
			t.Rows = append(t.Rows, []any{f.Name, f.Value})
			lines = append(lines, fmt.Sprintf("%s %s: %s", list.header[0], f.Name, Number(f.Value)))
		}
		if len(t.Rows) > 0 {
			tables = append(tables, t)
		}
	}
	for _, text := range s.Notes {
		lines, head = append(lines, "note: "+text), append(head, note(phrase{text: "note: " + text}))
	}
	v, err := withPictures(lines, head, tables, s.Labelings, held(s.Trace, s.Seconds))
	if err != nil {
		return view{}, err
	}
	more, err := s.Alternatives.view()
	if err != nil || more.text == "" {
		return v, err
	}
	return view{v.text + "\n" + more.text, wrapping{stack{v.part, more.part}}}, nil
}

func statusColour(status string) color.NRGBA {
	switch status {
	case "optimal":
		return rgb(0x23924f)
	case "feasible":
		return rgb(0x3b82d6)
	}
	return rgb(0xdc4c4c)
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

// gap is relative to the energy, or absolute where that is zero or too small to divide by.
func gap(energy, bound float64) string {
	// Halves, and dividing first, keep huge energies from overflowing.
	percent := max(energy/2-bound/2, 0) / math.Abs(energy) * 200
	if !finite(percent) && finite(energy) {
		return rounded(max(energy-bound, 0), 3)
	}
	return rounded(percent, 3) + "%"
}

// withPictures completes a summary or a progress report with its labelings and its curve.
func withPictures(lines []string, head, tables stack, labelings []Labeling, trace []Point) (view, error) {
	var row flow
	var scalars Table
	for _, l := range labelings {
		v, err := l.view()
		if err != nil {
			return view{}, err
		}
		lines = append(lines, v.text)
		if l.Vectors != nil && len(l.Values.Shape) == 1 {
			l = l.byPosition()
		}
		if len(l.Values.Shape) == 0 {
			scalars.Rows = append(scalars.Rows, []any{Bold{l.Name}, l.siteText(0)})
		} else {
			row = append(row, v.body())
		}
	}
	if len(scalars.Rows) > 0 {
		row = append(row, scalars)
	}
	if len(tables) > 0 {
		row = append(row, tables)
	}
	if changes(trace) > 1 {
		energy, bound := curves(trace)
		plot := Plot{XLabel: "seconds", YLabel: "energy", Series: []Series{energy}, Width: 380, Height: 250}
		if slices.ContainsFunc(bound.Y, finite) {
			plot.Series = append(plot.Series, bound)
		}
		v, err := plot.view()
		if err != nil {
			return view{}, err
		}
		row = append(row, v.part)
	}
	return view{strings.Join(lines, "\n"), wrapping{append(head, row)}}, nil
}

// changes counts the points of a trace at which the energy or the bound moved.
func changes(trace []Point) (count int) {
	for i := 1; i < len(trace); i++ {
		if trace[i].Energy != trace[i-1].Energy || finite(trace[i].Bound) && trace[i].Bound != trace[i-1].Bound {
			count++
		}
	}
	return count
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
	levels := slices.Compact(slices.Clone(energy.Y))
	if len(levels) > 1 && levels[0]-levels[1] > levels[1]-levels[len(levels)-1] {
		for i := 0; energy.Y[i] == levels[0]; i++ {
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

// Display implements Displayer. A report is gone before its notebook is exported, so it is not also drawn as one picture.
func (p Progress) Display() (Bundle, error) {
	figures := fmt.Sprintf("%s, %s: %s", p.Solver, Seconds(p.Seconds), energyFigures(p.Energy, p.Bound))
	head := stack{line{phrases: []phrase{{text: "solving", bold: true}, {text: figures}}}}
	v, err := withPictures([]string{"solving with " + figures}, head, nil, p.Labelings, held(p.Trace, p.Seconds))
	if err != nil {
		return nil, err
	}
	return Bundle{MIMEText: v.text, MIMEHTML: v.part.html()}, nil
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
		if s.EnergyError > 0 {
			row[1] = s.Status + ", energy ± " + rounded(s.EnergyError, 3)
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
func (c Comparison) Display() (Bundle, error) { return show(c) }

func (c Comparison) view() (view, error) {
	plot, err := c.Plot().view()
	table := c.Table()
	return view{strings.TrimSuffix(table.Text(), "\n"), stack{table, plot.part}}, err
}

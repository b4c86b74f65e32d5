package quench

import (
	"errors"
	"fmt"
	"html"
	"math"
	"strconv"
	"strings"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/runtime/display"
)

// LearnProgress is how far a fit has come.
type LearnProgress struct {
	Stage     string  // such as "fitting"
	Pass      int     // 0 outside the fit itself
	Objective float64 // the least so far
	Seconds   float64
}

// String returns the progress in one line.
func (p LearnProgress) String() string {
	if p.Pass == 0 {
		return display.Seconds(p.Seconds) + "  " + p.Stage
	}
	return fmt.Sprintf("%s  pass %d  objective %.6g", display.Seconds(p.Seconds), p.Pass, p.Objective)
}

// Display shows that line.
func (p LearnProgress) Display() (display.Bundle, error) {
	return display.Bundle{
		display.MIMEText: "learning: " + p.String(),
		display.MIMEHTML: "<div><b>learning</b>&emsp;" + html.EscapeString(p.String()) + "</div>",
	}, nil
}

// String returns the fit in one line.
func (f *Fit) String() string {
	if f == nil {
		return "<nil>"
	}
	passes := fmt.Sprint(len(f.Trace), " passes")
	if len(f.Trace) == 1 {
		passes = "1 pass"
	}
	ending := "converged"
	if f.Stopped != ending {
		ending = "stopped (" + f.Stopped + ")"
	}
	return fmt.Sprintf("%s fitted by %s: %s after %s, in %s", f.Model, f.Method, ending, passes, display.Seconds(f.Seconds))
}

// Display shows the errors and the fitted params.
func (f *Fit) Display() (display.Bundle, error) {
	if f == nil {
		return nil, errors.New("the fit is nil")
	}
	card := display.Report{Title: f.String(), Tables: []Table{f.errorTable()}, Notes: f.Notes}
	list := Table{Header: []string{"param", "fitted"}}
	var grids []Table
	for _, param := range f.order {
		value, err := ToArray(f.Params[param.Name])
		if err != nil {
			return nil, fmt.Errorf("param %s: %w", param.Name, err)
		}
		if grid, isShown := param.grid(value); isShown {
			grids = append(grids, grid)
		} else {
			list.Rows = append(list.Rows, []any{param.Name, briefValue(value)})
		}
	}
	if len(list.Rows) > 0 {
		card.Tables = append(card.Tables, list)
	}
	card.Tables = append(card.Tables, grids...)
	return card.Display()
}

// Plot draws the least objective after each pass.
func (f *Fit) Plot() Plot {
	passes := make([]float64, len(f.Trace))
	for i := range passes {
		passes[i] = float64(i + 1)
	}
	return Plot{XLabel: "pass", YLabel: "objective", LogY: true, Series: []Series{{Name: f.Method, X: passes, Y: f.Trace}}}
}

func (f *Fit) errorTable() Table {
	percent := func(share float64) string {
		if math.IsNaN(share) {
			return "-"
		}
		return fmt.Sprintf("%.2f%%", 100*share)
	}
	table := Table{Header: []string{"", "examples", "labels", "error at the start", "error"}}
	if !math.IsNaN(f.Train.Loss) {
		table.Header = append(table.Header, "loss per label")
	}
	add := func(name string, e FitErrors) {
		row := []any{name, len(e.Instances), e.Labels, percent(e.StartError), percent(e.Error), shortNumber(e.Loss)}
		if len(e.Instances) > 0 {
			table.Rows = append(table.Rows, row[:len(table.Header)])
		}
	}
	add("training", f.Train)
	add("held out", f.HeldOut)
	return table
}

func shortNumber(x float64) string {
	if math.IsNaN(x) {
		return "-"
	}
	return strconv.FormatFloat(x+0, 'g', 4, 64)
}

// grid lays out a small param of one or two axes, under the names of its positions.
func (p fittedParam) grid(value Array) (grid Table, isShown bool) {
	const mostRows, mostColumns = 30, 12
	shape, axes := value.Shape, append(p.Axes[:len(p.Axes):len(p.Axes)], array.Axis{}, array.Axis{})
	if len(shape) == 0 || len(shape) > 2 || shape[len(shape)-1] > mostColumns || shape[0] > mostRows || len(value.Data) == 0 {
		return grid, false
	}
	columns := shape[len(shape)-1]
	grid.Header = []string{p.Name}
	for column := range columns {
		grid.Header = append(grid.Header, axes[len(shape)-1].Name(column))
	}
	for row := range len(value.Data) / columns {
		cells := []any{""}
		if len(shape) == 2 {
			cells[0] = axes[0].Name(row)
		}
		for _, x := range value.Data[row*columns:][:columns] {
			cells = append(cells, shortNumber(x))
		}
		grid.Rows = append(grid.Rows, cells)
	}
	return grid, true
}

func briefValue(value Array) string {
	const shown = 4
	var numbers []string
	for _, x := range value.Data[:min(len(value.Data), shown)] {
		numbers = append(numbers, shortNumber(x))
	}
	if len(value.Shape) == 0 {
		return numbers[0]
	}
	return fmt.Sprintf("%s, … of shape %s", strings.Join(numbers, ", "), array.FormatShape(value.Shape))
}

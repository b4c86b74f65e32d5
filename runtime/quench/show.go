package quench

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/runtime/display"
)

// What Show displays, beside results, models, arrays and images.
type (
	// Overlay tints and outlines the regions of a labeling on a photograph.
	Overlay = display.Overlay
	// Plot draws series on shared axes.
	Plot = display.Plot
	// Series is one curve or cloud of a Plot.
	Series = display.Series
	// Table is rows of cells under a header. It also writes itself as Markdown, LaTeX or CSV.
	Table = display.Table
	// Bold marks a cell of a Table.
	Bold = display.Bold
	// Markdown is text in Markdown, with maths between dollar signs.
	Markdown = display.Markdown
	// LaTeX is a formula.
	LaTeX = display.LaTeX
	// Row shows panels side by side.
	Row = display.Row
	// Column shows panels one above another.
	Column = display.Column
	// Picture is an array with a colour scale of your choice.
	Picture = display.Picture
	// Panel is anything that Show takes, with a caption.
	Panel = display.Panel
	// Comparison is several results in one table and one plot.
	Comparison = display.Comparison
)

// The styles of a Series.
const (
	Line    = display.Line
	Step    = display.Step
	Scatter = display.Scatter
)

// Compare puts results in one table and one plot. Each is known by its solver, and by what else tells it from the others.
func Compare(results ...*Result) Comparison {
	results = slices.DeleteFunc(slices.Clone(results), func(r *Result) bool { return r == nil })
	var comparison Comparison
	for _, r := range results {
		summary := r.summary()
		summary.Name = strings.Join(append([]string{r.Solver}, r.differences(results)...), ", ")
		comparison = append(comparison, summary)
	}
	return comparison
}

// differences returns the result's model, seed and params, where another result has others.
func (r *Result) differences(others []*Result) []string {
	var words []string
	mention := func(prefix string, of func(*Result) any) {
		if slices.ContainsFunc(others, func(other *Result) bool { return of(other) != nil && of(other) != of(r) }) {
			words = append(words, fmt.Sprint(prefix, of(r)))
		}
	}
	mention("", func(r *Result) any { return r.Model })
	for _, name := range mapScope(r.Params).Names() {
		mention(name+" = ", func(r *Result) any { return r.Params[name] })
	}
	mention("seed ", func(r *Result) any { return r.Seed })
	return words
}

// Display shows the result's status, terms, labeling and trace.
func (r *Result) Display() (display.Bundle, error) {
	if r == nil {
		return nil, errors.New("the result is nil")
	}
	return r.Summary().Display()
}

// Summary returns what Display shows, as plain data.
func (r *Result) Summary() display.Summary {
	summary := r.summary()
	summary.Labelings = labelings(r.variables, r.values(), r.layouts)
	if n := len(r.namedByFile); 0 < n && n <= mostShownByName {
		summary.Labelings = r.namedByFile.labelings()
	}
	summary.Alternatives = r.alternatives()
	return summary
}

// Picture returns one variable as the result shows it, with its legend and its mask, for a Row or for Save.
// A name that the model lacks panics.
func (r *Result) Picture(name string) display.Labeling {
	return labelings(r.variables, r.values(), r.layouts)[r.mustFind(name)]
}

func (r *Result) summary() display.Summary {
	figures := func(values map[string]float64) (list []display.Figure) {
		for _, name := range r.order {
			if value, ok := values[name]; ok && !slices.ContainsFunc(list, func(f display.Figure) bool { return f.Name == name }) {
				list = append(list, display.Figure{Name: name, Value: value})
			}
		}
		return list
	}
	var violations, conflict []display.Violation
	for _, v := range r.Violations {
		violations = append(violations, display.Violation(v))
	}
	for _, part := range r.Conflict {
		conflict = append(conflict, display.Violation{Term: part.Term, At: part.At})
	}
	return display.Summary{
		Violations: violations, Conflict: conflict,
		Name: r.Model, Solver: r.Solver, Status: r.Status, Stopped: r.Stopped, Energy: r.Energy, Bound: r.Bound, EnergyError: r.EnergyError,
		Seconds: r.Seconds.Solve, Steps: int64(r.Steps), Terms: figures(r.Terms), Reports: figures(r.Reports),
		Notes: r.Notes, Trace: displayTrace(r.Trace),
	}
}

// Groups returns, for each coarse level of a V-cycle, the group that each site belongs to, or -1 once its label is fixed.
// It needs a model of one variable with no mask, and is empty otherwise.
func (r *Result) Groups() []Array {
	if len(r.variables) != 1 || len(r.Levels) == 0 || r.Levels[0].Variables != array.Size(r.variables[0].Sites()) {
		return nil
	}
	current := array.New(r.variables[0].Sites()...)
	for site := range current.Data {
		current.Data[site] = float64(site)
	}
	var groups []Array
	for _, level := range r.Levels {
		if level.Groups == nil {
			break
		}
		next := array.New(current.Shape...)
		for site, group := range current.Data {
			if next.Data[site] = -1; group >= 0 {
				next.Data[site] = float64(level.Groups[int(group)])
			}
		}
		groups, current = append(groups, next), next
	}
	return groups
}

// Hierarchy draws the groups of each level of a V-cycle on the grid.
func (r *Result) Hierarchy() display.Levels { return display.Levels{Groups: r.Groups()} }

func labelings(variables []dsl.Variable, values []Array, layouts map[string]layout) []display.Labeling {
	list := make([]display.Labeling, len(variables))
	for i, v := range variables {
		list[i] = display.Labeling{
			Name: v.Name, Values: values[i], Labels: v.Labels, Names: v.Names, Mask: v.Mask, Axes: v.Axes, Vectors: v.Vectors,
			Chain: layouts[v.Name].chain, Edges: layouts[v.Name].edges,
		}
	}
	display.ShareColours(list)
	return list
}

func displayTrace(trace []Point) []display.Point {
	points := make([]display.Point, len(trace))
	for i, point := range trace {
		points[i] = display.Point(point)
	}
	return points
}

package quench

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/runtime/quench/internal/sweep"
	"github.com/quench-mrf/quench/solvers/format"
)

// sampleParam is the usual name for the seed of a model's random data, over which physicists average.
const sampleParam = "sample"

// The facts of any model that a summary can be split by, unless the model has its own of these names.
const (
	fileFact      = "file"
	variablesFact = "variables"
)

// modelSource is a file, or a model that is loaded already.
type modelSource struct {
	name     string
	model    *Model
	namesake int // how many earlier models have its name
}

func (e Experiment) sources() (sources []modelSource, err error) {
	for _, file := range e.Files {
		sources = append(sources, modelSource{name: file})
	}
	namesakes := map[string]int{}
	for i, model := range e.Models {
		if model == nil {
			return nil, fmt.Errorf("model %d of the sweep is nil", i+1)
		}
		name := cmp.Or(model.origin.Path, model.Name())
		sources = append(sources, modelSource{name: name, model: model, namesake: namesakes[name]})
		namesakes[name]++
	}
	if len(sources) == 0 {
		return nil, errors.New("the sweep has no files and no models")
	}
	return sources, nil
}

func (l *lab) newGrid() (*sweep.Grid, error) {
	g := &sweep.Grid{Fixed: sweep.Args{}, Seeds: max(l.Seeds, 1), Labels: l.Labels}
	maps.Copy(g.Fixed, l.Args)
	for _, source := range l.sources {
		g.Sources = append(g.Sources, source.name)
	}
	for _, instance := range l.Instances {
		g.Instances = append(g.Instances, instance)
	}
	if len(g.Instances) == 0 {
		g.Instances = []sweep.Args{nil}
	}
	for _, text := range l.Solvers {
		if tree, _ := parseSolver(text); tree != nil { // checked already
			g.Solvers = append(g.Solvers, tree.String())
		} else {
			g.Solvers = append(g.Solvers, DefaultSolver)
		}
	}
	if err := errors.Join(atLeast("seeds", l.Seeds, 0), l.addAxes(g), l.addTemperatures(g)); err != nil {
		return nil, err
	}
	for _, name := range l.By {
		if !slices.Contains(g.By, name) && !slices.ContainsFunc(g.Axes, func(a sweep.Axis) bool { return a.Name == name }) {
			g.By = append(g.By, name)
		}
	}
	return g, cmp.Or(g.Check(), l.checkNames())
}

func (e Experiment) addAxes(g *sweep.Grid) error {
	for _, name := range slices.Sorted(maps.Keys(e.Vary)) {
		list := reflect.ValueOf(e.Vary[name])
		if kind := list.Kind(); kind != reflect.Slice && kind != reflect.Array {
			return fmt.Errorf("the values of %s must be a slice, but they have the type %T", name, e.Vary[name])
		} else if list.Len() == 0 {
			return fmt.Errorf("there are no values of %s to try", name)
		}
		a, onlyPaths := sweep.Axis{Name: name}, true
		for i := range list.Len() {
			value := list.Index(i).Interface()
			_, isPath := value.(string)
			a.Values, a.Texts, onlyPaths = append(a.Values, value), append(a.Texts, valueText(value, i)), onlyPaths && isPath
		}
		variesData := onlyPaths || name == sampleParam || slices.Contains(e.Average, name)
		a.Averaged = variesData && !slices.Contains(e.By, name)
		if len(a.Values) == 1 {
			g.Fixed[name] = a.Values[0]
		} else {
			g.Axes = append(g.Axes, a)
		}
	}
	return nil
}

// mostShown is the most numbers of an array that a table spells out.
const mostShown = 9

// valueText names a value in a table: as it is written where that is short, and otherwise by its place in its list.
func valueText(value any, index int) string {
	if path, ok := value.(string); ok {
		return path
	}
	if a, err := ToArray(value); err == nil && len(a.Data) <= mostShown {
		return literalText(a.Data, a.Shape)
	}
	return fmt.Sprint("#", index+1)
}

func literalText(numbers []float64, shape []int) string {
	if len(shape) == 0 {
		return strconv.FormatFloat(numbers[0], 'g', -1, 64)
	}
	rows := make([]string, shape[0])
	for i := range rows {
		stride := len(numbers) / shape[0]
		rows[i] = literalText(numbers[i*stride:][:stride], shape[1:])
	}
	return "[" + strings.Join(rows, ", ") + "]"
}

// givenNames returns the params that an experiment binds. None may be bound in two ways.
func givenNames(e Experiment) ([]string, error) {
	ofInstances := Args{}
	for _, instance := range e.Instances {
		maps.Copy(ofInstances, instance)
	}
	names := slices.Concat(mapScope(e.Args).Names(), mapScope(e.Vary).Names(), mapScope(ofInstances).Names())
	slices.Sort(names)
	for i := 1; i < len(names); i++ {
		if names[i] == names[i-1] {
			return nil, fmt.Errorf("the param %s is given in two ways: keep one", names[i])
		}
	}
	return names, nil
}

// checkNames refuses at once a name that no model has. What is wrong with only some models fails only their runs.
func (l *lab) checkNames() error {
	names, err := givenNames(l.Experiment)
	if err != nil || len(names)+len(l.By)+len(l.Average) == 0 {
		return err
	}
	for _, name := range l.Average {
		if _, varied := l.Vary[name]; !varied {
			return fmt.Errorf("cannot average over %s: the sweep does not vary it", name)
		}
	}
	l.outlines, _ = l.host.withParams(l.sources)
	models := slices.DeleteFunc(slices.Clone(l.outlines), func(m *Model) bool { return m == nil })
	if len(models) == 0 {
		return nil
	}
	for _, name := range names {
		if !slices.ContainsFunc(models, func(m *Model) bool { return slices.Contains(m.Params(), name) }) {
			_, err := models[0].param(name, nil)
			return err
		}
	}
	for _, name := range l.By {
		if !slices.ContainsFunc(models, func(m *Model) bool { return slices.Contains(m.factNames(), name) }) {
			return grammar.Errorf(nil, "cannot split the summary by %s: no model has a param, a size or a report of that name", name).
				WithContext("it can be split by %s", strings.Join(models[0].factNames(), ", ")).Suggest(name, models[0].factNames())
		}
	}
	return nil
}

// withParams returns for each source a model that knows only its names, or nil if it does not load, and the first such error.
func (h *Host) withParams(sources []modelSource) (models []*Model, failure error) {
	models = make([]*Model, len(sources))
	for i, source := range sources {
		model, err := source.model, error(nil)
		if model == nil && format.Known(source.name) {
			model = &Model{origin: modelOrigin{Name: filepath.Base(source.name)}}
		} else if model == nil {
			model, err = h.Load(source.name)
		}
		if err == nil {
			models[i] = &Model{origin: model.origin, tree: model.tree, checked: model.checked}
		}
		failure = cmp.Or(failure, err)
	}
	return models, failure
}

// factNames lists what a summary can be split by: params, the sizes of their axes, reports, and what any model has.
func (m *Model) factNames() []string {
	names := m.Params()
	for _, param := range m.params() {
		for _, size := range param.Axes {
			if token.IsIdentifier(size) && !slices.Contains(names, size) {
				names = append(names, size)
			}
		}
	}
	if m.tree != nil {
		for _, decl := range m.tree.Decls {
			if report, ok := decl.(*grammar.Report); ok {
				names = append(names, report.Name.Name)
			}
		}
	}
	return append(names, fileFact, variablesFact)
}

// fact returns the value that one of factNames has in a run of the model, or "".
func (m *Model) fact(name string, run *storedRun) string {
	if value, found := run.Params[name]; found {
		return valueText(value, 0)
	}
	if value, found := run.Reports[name]; found {
		return valueText(float64(value), 0)
	}
	if given, found := run.Origin.Data[name]; found { // an array from no file
		if len(given.Data) > 0 && len(given.Data) <= mostShown {
			return literalText(given.Data, given.Shape)
		}
		return "#" + shortened(given.Hash)
	}
	for _, param := range m.params() {
		shape := run.Origin.Data[param.Name].Shape
		if axis := slices.Index(param.Axes, name); axis >= 0 && axis < len(shape) {
			return strconv.Itoa(shape[axis])
		}
	}
	switch name {
	case fileFact:
		return run.File
	case variablesFact:
		count := 0
		for _, variable := range run.Variables {
			width := 1
			if len(variable.Vectors) > 0 {
				width = max(len(variable.Vectors[0]), 1)
			}
			count += array.Size(variable.Shape) / width
		}
		return strconv.Itoa(count)
	}
	return ""
}

package quench

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/quench-mrf/quench/solvers/format"
)

// maxRuns refuses a mistyped count before it fills the memory.
const maxRuns = 5_000_000

// grid is an Experiment checked, with its runs numbered.
type grid struct {
	sources   []modelSource
	fixed     Args
	instances []Args
	axes      []axis
	settings  int // the combinations of the axes' values
	solvers   []string
	seeds     int
	labels    bool
}

// modelSource is a file, or a model that is loaded already.
type modelSource struct {
	name     string
	model    *Model
	namesake int // how many earlier models have its name
}

// axis is a param that varies. One that takes only paths varies the data, so the summary averages over it.
type axis struct {
	name   string
	values []any
	texts  []string
	isData bool
}

// place is where a run lies in the grid. A problem is a source with an instance and a setting.
type place struct{ problem, source, instance, setting, solver, trial int }

func (g *grid) size() int {
	return len(g.sources) * len(g.instances) * g.settings * len(g.solvers) * g.seeds
}

func (g *grid) at(number int) (at place) {
	number, at.trial = number/g.seeds, number%g.seeds
	at.problem, at.solver = number/len(g.solvers), number%len(g.solvers)
	number, at.setting = at.problem/g.settings, at.problem%g.settings
	at.source, at.instance = number/len(g.instances), number%len(g.instances)
	return at
}

// eachAxis visits the axes in order, each with the index of its value in a setting.
func (g *grid) eachAxis(setting int, visit func(a axis, index int)) {
	stride := g.settings
	for _, a := range g.axes {
		stride /= len(a.values)
		visit(a, setting/stride%len(a.values))
	}
}

func (g *grid) args(at place) Args {
	args := Args{}
	maps.Copy(args, g.fixed)
	maps.Copy(args, g.instances[at.instance])
	g.eachAxis(at.setting, func(a axis, index int) { args[a.name] = a.values[index] })
	return args
}

// describe names a problem in a message.
func (g *grid) describe(at place) string {
	words := []string{g.sources[at.source].name}
	if len(g.instances) > 1 {
		words = append(words, fmt.Sprint("instance ", at.instance+1))
	}
	g.eachAxis(at.setting, func(a axis, index int) { words = append(words, a.name+" = "+a.texts[index]) })
	return strings.Join(words, ", ")
}

func (h *Host) newGrid(e Experiment) (*grid, error) {
	g := &grid{fixed: Args{}, instances: e.Instances, settings: 1, solvers: e.Solvers, seeds: max(e.Seeds, 1), labels: e.Labels}
	maps.Copy(g.fixed, e.Args)
	if len(g.instances) == 0 {
		g.instances = []Args{nil}
	}
	if len(g.solvers) == 0 {
		g.solvers = []string{""}
	}
	if err := errors.Join(atLeast("seeds", e.Seeds, 0), g.addSources(e), g.addAxes(e.Vary)); err != nil {
		return nil, err
	}
	size := float64(len(g.sources)) * float64(len(g.instances)) * float64(len(g.solvers)) * float64(g.seeds)
	for _, a := range g.axes {
		size, g.settings = size*float64(len(a.values)), g.settings*len(a.values)
	}
	if size > maxRuns {
		return nil, fmt.Errorf("the sweep has %.0f runs, and the most is %d: split it", size, maxRuns)
	}
	names, err := givenNames(e)
	if err != nil {
		return nil, err
	}
	return g, h.checkNames(g.sources, names)
}

func (g *grid) addSources(e Experiment) error {
	for _, file := range e.Files {
		g.sources = append(g.sources, modelSource{name: file})
	}
	namesakes := map[string]int{}
	for i, model := range e.Models {
		if model == nil {
			return fmt.Errorf("model %d of the sweep is nil", i+1)
		}
		name := cmp.Or(model.origin.Path, model.Name())
		g.sources = append(g.sources, modelSource{name: name, model: model, namesake: namesakes[name]})
		namesakes[name]++
	}
	if len(g.sources) == 0 {
		return errors.New("the sweep has no files and no models")
	}
	return nil
}

func (g *grid) addAxes(vary map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(vary)) {
		list := reflect.ValueOf(vary[name])
		if kind := list.Kind(); kind != reflect.Slice && kind != reflect.Array {
			return fmt.Errorf("the values of %s must be a slice, but they have the type %T", name, vary[name])
		} else if list.Len() == 0 {
			return fmt.Errorf("there are no values of %s to try", name)
		}
		a := axis{name: name, isData: true}
		for i := range list.Len() {
			value := list.Index(i).Interface()
			_, isPath := value.(string)
			a.values, a.texts, a.isData = append(a.values, value), append(a.texts, valueText(value, i)), a.isData && isPath
		}
		if len(a.values) == 1 {
			g.fixed[name] = a.values[0]
		} else {
			g.axes = append(g.axes, a)
		}
	}
	return nil
}

// valueText names a value in a table: as it is written where that is short, and otherwise by its place in its list.
func valueText(value any, index int) string {
	const mostNumbers = 9
	if path, ok := value.(string); ok {
		return path
	}
	if a, err := ToArray(value); err == nil && len(a.Data) <= mostNumbers {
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

// checkNames refuses at once a param that no model has. What is wrong with only some models fails only their runs.
func (h *Host) checkNames(sources []modelSource, names []string) error {
	if len(names) == 0 {
		return nil
	}
	models, _ := h.withParams(sources)
	for _, name := range names {
		if len(models) > 0 && !slices.ContainsFunc(models, func(m *Model) bool { return slices.Contains(m.Params(), name) }) {
			_, err := models[0].param(name, nil)
			return err
		}
	}
	return nil
}

// withParams returns a model that knows its params for each source that loads, and the first error of the others.
func (h *Host) withParams(sources []modelSource) (models []*Model, failure error) {
	for _, source := range sources {
		model, err := source.model, error(nil)
		if model == nil && format.Known(source.name) {
			model = &Model{origin: modelOrigin{Name: filepath.Base(source.name)}}
		} else if model == nil {
			model, err = h.Load(source.name)
		}
		if failure = cmp.Or(failure, err); err == nil {
			models = append(models, &Model{origin: model.origin, checked: model.checked})
		}
	}
	return models, failure
}

package sweep

import (
	"fmt"
	"maps"
	"strings"
)

// MaxRuns refuses a mistyped count before it fills the memory.
const MaxRuns = 5_000_000

// Args gives params their values.
type Args = map[string]any

// Grid is sources × instances × the values of each axis × solvers × seeds. Only the axes may be none.
type Grid struct {
	Sources   []string // the names of the models
	Fixed     Args
	Instances []Args
	Axes      []Axis
	Solvers   []string // their names, for a run that fails before it has one
	Seeds     int
	Labels    bool
	By        []string // the facts whose values get rows of their own in the summary
}

// Axis is a param that varies. Each value gets rows of its own in the summary, unless the axis is averaged.
type Axis struct {
	Name     string
	Values   []any
	Texts    []string
	Averaged bool
}

// place is where a run lies in the grid. A setting is a value of each axis, and a problem a source with an instance and a setting.
type place struct{ problem, source, instance, setting, solver, trial int }

// Check refuses a grid with too many runs.
func (g *Grid) Check() error {
	size := float64(len(g.Sources)) * float64(len(g.Instances)) * float64(len(g.Solvers)) * float64(g.Seeds)
	for _, a := range g.Axes {
		size *= float64(len(a.Values))
	}
	if size > MaxRuns {
		return fmt.Errorf("the sweep has %.0f runs, and the most is %d: split it", size, MaxRuns)
	}
	return nil
}

func (g *Grid) settings() int {
	count := 1
	for _, a := range g.Axes {
		count *= len(a.Values)
	}
	return count
}

func (g *Grid) size() int {
	return len(g.Sources) * len(g.Instances) * g.settings() * len(g.Solvers) * g.Seeds
}

func (g *Grid) at(number int) (at place) {
	number, at.trial = number/g.Seeds, number%g.Seeds
	at.problem, at.solver = number/len(g.Solvers), number%len(g.Solvers)
	number, at.setting = at.problem/g.settings(), at.problem%g.settings()
	at.source, at.instance = number/len(g.Instances), number%len(g.Instances)
	return at
}

// eachAxis visits the axes in order, each with the index of its value in a setting.
func (g *Grid) eachAxis(setting int, visit func(a Axis, index int)) {
	stride := g.settings()
	for _, a := range g.Axes {
		stride /= len(a.Values)
		visit(a, setting/stride%len(a.Values))
	}
}

func (g *Grid) args(at place) Args {
	args := Args{}
	maps.Copy(args, g.Fixed)
	maps.Copy(args, g.Instances[at.instance])
	g.eachAxis(at.setting, func(a Axis, index int) { args[a.Name] = a.Values[index] })
	return args
}

// describe names a problem in a message.
func (g *Grid) describe(at place) string {
	words := []string{g.Sources[at.source]}
	if len(g.Instances) > 1 {
		words = append(words, fmt.Sprint("instance ", at.instance+1))
	}
	g.eachAxis(at.setting, func(a Axis, index int) { words = append(words, a.Name+" = "+a.Texts[index]) })
	return strings.Join(words, ", ")
}

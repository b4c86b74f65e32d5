package format

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// Names is what a file calls its variables and labels.
type Names struct {
	Variables []string
	Labels    [][]string // of each variable; nil where they are only counted
}

// defaultName is what toulbar2 calls a variable that has no name.
func defaultName(v int) string { return "x" + strconv.Itoa(v) }

// keep gives the names to the file and to its model, unless they say nothing.
func (n *Names) keep(file *File, b *mrf.Builder) {
	saysSomething := slices.ContainsFunc(n.Labels, func(labels []string) bool { return labels != nil })
	for v, name := range n.Variables {
		saysSomething = saysSomething || name != defaultName(v)
	}
	if !saysSomething {
		return
	}
	file.Names = n
	b.SetNames(mrf.Names{
		Variable: func(v int32) string { return n.Variables[v] },
		Label: func(v, label int32) string {
			if n.Labels[v] == nil {
				return strconv.Itoa(int(label))
			}
			return n.Labels[v][label]
		},
	})
}

// Finder looks up a model's variables and labels by the names that it gives them, such as x[ann] and weld, or x[3] and 1.
type Finder struct {
	model     *mrf.Model
	variables map[string][]int32 // by their spelling, which two may share
}

// NewFinder prepares to find these variables.
func NewFinder(m *mrf.Model, names []string) Finder {
	f := Finder{m, make(map[string][]int32, len(names))}
	for _, name := range names {
		f.variables[spelling(name)] = nil
	}
	for v := range int32(m.NumVariables()) {
		name := spelling(m.VariableName(v))
		if alike, isWanted := f.variables[name]; isWanted {
			f.variables[name] = append(alike, v)
		}
	}
	return f
}

// spelling makes x[1,2] of x[1, 2].
func spelling(name string) string { return strings.ReplaceAll(name, ", ", ",") }

func (f Finder) findVariable(name string) (int32, error) {
	m, alike := f.model, f.variables[spelling(name)]
	if len(alike) == 0 {
		return 0, fmt.Errorf("there is no variable %s: the model has %s", name, someNames(m.NumVariables(), m.VariableName))
	}
	if len(alike) > 1 {
		alike = slices.DeleteFunc(slices.Clone(alike), func(v int32) bool { return m.VariableName(v) != name })
	}
	if len(alike) != 1 {
		return 0, fmt.Errorf("%s may mean several variables, since their names hold commas", name)
	}
	return alike[0], nil
}

// Find returns the numbers of a variable and of its label.
func (f Finder) Find(variable, label string) (v, position int32, err error) {
	m := f.model
	if v, err = f.findVariable(variable); err != nil {
		return 0, 0, err
	}
	labelName := func(position int32) string { return m.LabelName(v, position) }
	count := m.LabelCounts()[v]
	if n, err := strconv.Atoi(label); err == nil && 0 <= n && n < int(count) && labelName(int32(n)) == label {
		return v, int32(n), nil
	}
	for position := range count {
		if labelName(position) == label {
			return v, position, nil
		}
	}
	if strings.HasPrefix(label, "[") { // a vector, with or without spaces
		for position := range count {
			if spelling(labelName(position)) == spelling(label) {
				return v, position, nil
			}
		}
	}
	return 0, 0, fmt.Errorf("%s has no label %s: it has %s", variable, label, someNames(int(count), labelName))
}

func someNames(count int, name func(int32) string) string {
	const most = 8
	var names []string
	for i := range int32(min(count, most)) {
		names = append(names, name(i))
	}
	if count > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), count-most)
	}
	return strings.Join(names, ", ")
}

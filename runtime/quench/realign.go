package quench

import (
	"errors"
	"fmt"
	"slices"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/solvers/format"
)

// A result as a labeling of another instance. The words of a table are numbered as they first appear, so sorting its rows
// changes every position, and only names say what goes with what. Names of which none is shared were renamed, and go by position.

// labelingOfResult converts a result to a solver's labeling.
func (in *Instance) labelingOfResult(r *Result) ([]int32, error) {
	if r.Labels == nil {
		return nil, errors.New("this result was stored without its labeling, which a sweep keeps only if it is asked for labels")
	}
	if file := in.model.flat; file != nil && file.Names != nil && r.namedByFile != nil {
		return in.alignWithFile(r, file.Names)
	}
	arrays := r.Vars()
	for _, to := range in.compiled.Variables() {
		i := slices.Index(r.Names(), to.Name)
		if i < 0 || len(r.variables[i].Shape) != len(to.Shape) {
			continue
		}
		values, err := alignSites(arrays[to.Name], r.variables[i], to)
		if err == nil {
			err = alignLabels(values, r.variables[i], to)
		}
		if err != nil {
			return nil, err
		}
		arrays[to.Name] = values
	}
	return in.compiled.Labeling(arrays)
}

// alignWithFile converts the result of one file that has names to a labeling of another. Converting a file may drop some names.
func (in *Instance) alignWithFile(r *Result, to *format.Names) ([]int32, error) {
	variables := make([]string, len(r.namedByFile))
	for v, site := range r.namedByFile {
		variables[v] = site.Variable
	}
	places := placesOf(variables)
	if len(variables) != len(to.Variables) || !sharesAll(to.Variables, places) {
		return in.compiled.Labeling(r.Vars())
	}
	values := array.New(len(to.Variables))
	for v, name := range to.Variables {
		place := places[name]
		values.Data[v] = float64(r.Labels[place])
		if site := r.namedByFile[place]; !site.isNumber && slices.Contains(to.Labels[v], site.Label) {
			values.Data[v] = float64(slices.Index(to.Labels[v], site.Label))
		}
	}
	return in.compiled.Labeling(map[string]Array{flatName: values})
}

func sharesAll(names []string, places map[string]int) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		_, found := places[name]
		return !found
	})
}

func placesOf(names []string) map[string]int {
	places := make(map[string]int, len(names))
	for place, name := range names {
		places[name] = place
	}
	return places
}

func sharesAny(names []string, places map[string]int) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, found := places[name]
		return found
	})
}

func positionNames(v dsl.Variable, axis int) []string {
	names := make([]string, v.Shape[axis])
	for position := range names {
		names[position] = axisOf(v, axis).Name(position)
	}
	return names
}

// alignSites puts the values of one variable in the order that another has along each named axis.
func alignSites(values Array, from, to dsl.Variable) (Array, error) {
	for axis := range to.Shape {
		if axisOf(from, axis).Names == nil && axisOf(to, axis).Names == nil {
			continue
		}
		wanted, places := positionNames(to, axis), placesOf(positionNames(from, axis))
		if !sharesAny(wanted, places) {
			continue
		}
		order := make([]int, len(wanted))
		for i, name := range wanted {
			place, found := places[name]
			if !found {
				return values, fmt.Errorf("the result's %s has no %s along its axis %d", to.Name, name, axis+1)
			}
			order[i] = place
		}
		values = pick(values, axis, order)
	}
	return values, nil
}

// pick returns the slices of an array at these places of an axis.
func pick(a Array, axis int, places []int) Array {
	picked := Array{Shape: slices.Clone(a.Shape)}
	picked.Shape[axis] = len(places)
	stride := array.Size(a.Shape[axis+1:])
	for block := range array.Size(a.Shape[:axis]) {
		for _, place := range places {
			picked.Data = append(picked.Data, a.Data[(block*a.Shape[axis]+place)*stride:][:stride]...)
		}
	}
	return picked
}

// alignLabels gives each label of one variable the value that its name has in another.
func alignLabels(values Array, from, to dsl.Variable) error {
	names, places := namesByValue(from), placesOf(to.Names)
	if !sharesAny(from.Names, places) {
		return nil
	}
	for site, value := range values.Data {
		name, isNamed := names[int(value)]
		position, found := places[name]
		switch {
		case !isNamed || site < len(to.Mask) && !to.Mask[site]:
		case found:
			values.Data[site] = float64(labelValue(to, position))
		default:
			return fmt.Errorf("the result gives %s the label %s, which it no longer has", to.Name, name)
		}
	}
	return nil
}

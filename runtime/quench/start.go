package quench

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/runtime/data"
	"github.com/quench-mrf/quench/solvers/format"
)

// positions is a labeling as solvers see it.
type positions []int32

// resolvedPath is a path that no longer depends on who named it.
type resolvedPath string

// labeling converts whatever Start takes to a solver's labeling.
func (in *Instance) labeling(given any) ([]int32, error) {
	switch v := given.(type) {
	case positions:
		return v, in.MRF().CheckLabels(v)
	case string:
		return in.readLabeling(resolve(in.model.host.Dir, v))
	case resolvedPath:
		return in.readLabeling(string(v))
	case *Result:
		if v != nil {
			return in.labelingOfResult(v)
		}
	case []data.NamedLabel:
		return in.labelingByName(v)
	case map[string]Array:
		return in.namedLabeling(v)
	case Args:
		return in.labeling(map[string]any(v))
	case map[string]string:
		return in.labeling(mapValues(v, func(label string) any { return label }))
	case map[string]any:
		return in.labelingOfMap(v)
	}
	values, err := ToArray(given)
	if err != nil {
		return nil, err
	}
	return in.unnamedLabeling(values)
}

// labelingOfMap takes an array for each variable, or a label for each site, as Result.Named gives them.
func (in *Instance) labelingOfMap(given map[string]any) ([]int32, error) {
	arrays := map[string]Array{}
	var sites []data.NamedLabel
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if label, isWord := given[name].(string); isWord {
			sites = append(sites, data.NamedLabel{Variable: name, Label: label})
			continue
		}
		values, err := ToArray(given[name])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		arrays[name] = values
		if len(values.Shape) == 0 && len(values.Data) == 1 {
			sites = append(sites, data.NamedLabel{Variable: name, Label: strconv.FormatFloat(values.Data[0], 'f', -1, 64)})
		}
	}
	lacksArray := func(v Variable) bool {
		_, found := arrays[v.Name]
		return !found
	}
	if len(sites) == len(given) && slices.ContainsFunc(in.compiled.Variables(), lacksArray) {
		return in.labelingByName(sites)
	}
	return in.namedLabeling(arrays)
}

func (in *Instance) namedLabeling(arrays map[string]Array) ([]int32, error) {
	for name, values := range arrays {
		if err := values.Check(); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return in.compiled.Labeling(arrays)
}

// unnamedLabeling takes the model's only variable in its shape, or every variable end to end as in Result.Labels.
func (in *Instance) unnamedLabeling(values Array) ([]int32, error) {
	variables, total := in.compiled.Variables(), 0
	for _, variable := range variables {
		total += array.Size(variable.Shape)
	}
	arrays := map[string]Array{}
	switch {
	case len(values.Shape) == 1 && len(values.Data) == total:
		rest := values.Data
		for _, variable := range variables {
			size := array.Size(variable.Shape)
			arrays[variable.Name], rest = Array{Shape: variable.Shape, Data: rest[:size]}, rest[size:]
		}
	case len(variables) == 1:
		arrays[variables[0].Name] = values
	default:
		return nil, fmt.Errorf("the model has %d variables, so it takes a result, a map by name, or all %d labels in one row, not the shape %s",
			len(variables), total, array.FormatShape(values.Shape))
	}
	return in.compiled.Labeling(arrays)
}

func (in *Instance) readLabeling(path string) ([]int32, error) {
	if format.IsSolution(path) {
		return format.ReadSolution(in.MRF(), path)
	}
	given, err := in.readLabelingFile(path)
	if err != nil {
		return nil, err
	}
	labels, err := in.labeling(given)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return labels, nil
}

// readLabelingFile returns something that labeling takes.
func (in *Instance) readLabelingFile(path string) (any, error) {
	if holdsJSONObject(path) {
		return loadResult(path)
	}
	if named, err := data.ReadNamed(path); named != nil || err != nil {
		return named, err
	}
	if data.OutputFormat(path) != ".npz" {
		return in.readLabels(path)
	}
	members, err := data.ReadMembers(path)
	if len(members) == 1 {
		return members[0].Array, err
	}
	arrays := map[string]Array{}
	for _, member := range members {
		arrays[member.Name] = member.Array
	}
	return arrays, err
}

// readLabels reads an array of label values. An image gives labels that may be negative by position, as Save writes a PNG file,
// unless it is a TIFF file of the labels themselves, as Save writes that.
func (in *Instance) readLabels(path string) (Array, error) {
	variables := in.compiled.Variables()
	var shape []int
	if len(variables) == 1 && len(variables[0].Shape) > 0 {
		shape = variables[0].Shape
	}
	values, isImage, err := data.ReadShape(path, shape)
	labels := labelsByPixel(variables)
	if err != nil || !isImage || labels == nil {
		return values, err
	}
	isNoLabel := func(pixel float64) bool { return !slices.Contains(labels, pixel) }
	if data.OutputFormat(path) == ".tif" && !slices.ContainsFunc(values.Data, isNoLabel) {
		return values, nil
	}
	for i, pixel := range values.Data {
		if !(pixel >= 0 && pixel < float64(len(labels))) || pixel != math.Floor(pixel) {
			return values, fmt.Errorf("%s: a pixel is %v, but an image gives these labels by position, 0..%d", path, pixel, len(labels)-1)
		}
		values.Data[i] = labels[int(pixel)]
	}
	return values, nil
}

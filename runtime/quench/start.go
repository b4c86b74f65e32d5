package quench

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/runtime/data"
	"github.com/quench-mrf/quench/solvers/format"
)

// positions is a labeling as solvers see it.
type positions []int32

// resolvedPath is a path that no longer depends on who named it.
type resolvedPath string

// isSolutionFile reports whether a path names a labeling in the UAI solution format.
func isSolutionFile(path string) bool {
	return slices.Contains([]string{".sol", ".mpe", ".map", ".best"}, strings.ToLower(filepath.Ext(path)))
}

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
			return in.compiled.Labeling(v.Vars())
		}
	case map[string]Array:
		return in.namedLabeling(v)
	case Args:
		return in.labeling(map[string]any(v))
	case map[string]any:
		arrays := map[string]Array{}
		for name, value := range v {
			var err error
			if arrays[name], err = ToArray(value); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
		return in.namedLabeling(arrays)
	}
	values, err := ToArray(given)
	if err != nil {
		return nil, err
	}
	return in.unnamedLabeling(values)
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

func (in *Instance) readLabeling(path string) (labels []int32, err error) {
	if isSolutionFile(path) {
		return format.ReadSolution(in.MRF(), path)
	}
	var given any
	if holdsJSONObject(path) {
		given, err = loadResult(path)
	} else {
		given, err = in.readLabels(path)
	}
	if err != nil {
		return nil, err
	}
	if labels, err = in.labeling(given); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return labels, nil
}

// readLabels reads an array of label values. An image gives labels that may be negative by position, as Save writes them.
func (in *Instance) readLabels(path string) (Array, error) {
	values, isImage, err := data.Read(path)
	labels := labelsByPixel(in.compiled.Variables())
	if err != nil || !isImage || labels == nil {
		return values, err
	}
	for i, pixel := range values.Data {
		if !(pixel >= 0 && pixel < float64(len(labels))) || pixel != math.Floor(pixel) {
			return values, fmt.Errorf("%s: a pixel is %v, but an image gives these labels by position, 0..%d", path, pixel, len(labels)-1)
		}
		values.Data[i] = labels[int(pixel)]
	}
	return values, nil
}

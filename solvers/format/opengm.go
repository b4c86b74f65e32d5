package format

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// OpenGM's models: an HDF5 group with a header, the label counts, the factors, and for each type of function one run
// of indexes and one of values. The file does not say how its factors combine: they are taken as costs to add.

// OpenGM's numbers for its types of function.
const (
	explicitFunction            = 16000
	sparseFunction              = 16001
	absoluteDifference          = 16002
	truncatedAbsoluteDifference = 16003
	squaredDifference           = 16004
	truncatedSquaredDifference  = 16005
	pottsFunction               = 16006
	pottsNFunction              = 16007
	constantFunction            = 16008
	pottsGFunction              = 16011
)

func readOpenGM(path string, content []byte) (*File, error) {
	group := ""
	datasets, err := readDatasets(content, func(paths []string) (chosen []string, err error) {
		group, err = modelGroup(paths)
		return slices.DeleteFunc(paths, func(p string) bool { return !strings.HasPrefix(p, group) || !isModelPart(p[len(group):]) }), err
	})
	var model *mrf.Model
	if err == nil {
		model, err = decodeOpenGM(func(name string) []float64 { return datasets[group+name] })
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &File{Model: model, Limit: math.Inf(1)}, nil
}

func isModelPart(name string) bool {
	return name == "header" || name == "numbers-of-states" || name == "factors" || strings.HasPrefix(name, "function-id-")
}

// modelGroup returns the only group that holds a model, or else the customary one.
func modelGroup(paths []string) (string, error) {
	var groups []string
	for _, path := range paths {
		if group, ok := strings.CutSuffix(path, "numbers-of-states"); ok {
			groups = append(groups, group)
		}
	}
	switch {
	case len(groups) == 0:
		return "", errors.New("this HDF5 file holds no OpenGM model")
	case len(groups) == 1:
		return groups[0], nil
	case slices.Contains(groups, "/gm/"):
		return "/gm/", nil
	}
	return "", fmt.Errorf("the file holds the models %s: save one alone", strings.Join(groups, ", "))
}

// function is one of OpenGM's, as stored.
type function struct {
	kind   int
	dims   []float64
	keys   []float64 // of a sparse function: where its values after the first go
	values []float64
	made   int32 // its table among the factors, plus 1
}

// openGMReader keeps its first error.
type openGMReader struct {
	factors
	err error

	edges     []sharedEdge
	unanimous []unanimity
	constant  mrf.Sum
}

func (r *openGMReader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

// run is what is left of a dataset.
type run struct {
	name    string
	numbers []float64
}

func (r *openGMReader) take(from *run, n float64) []float64 {
	if r.err != nil || !(n >= 0 && n <= float64(len(from.numbers))) {
		r.fail("the dataset %s is too short for what the file announces", from.name)
		return nil
	}
	taken := from.numbers[:int(n):int(n)]
	from.numbers = from.numbers[int(n):]
	return taken
}

// index takes a whole number below n, or returns 0 after an error.
func (r *openGMReader) index(from *run, what string, n int) int {
	taken := r.take(from, 1)
	if r.err != nil {
		return 0
	}
	if x := taken[0]; !(x >= 0 && x < float64(n)) || x != math.Floor(x) {
		r.fail("the dataset %s has %v for %s, which must be below %d", from.name, x, what, n)
		return 0
	}
	return int(taken[0])
}

func decodeOpenGM(dataset func(name string) []float64) (*mrf.Model, error) {
	r := &openGMReader{}
	open := func(name string) *run { return &run{name, dataset(name)} }
	header, states, list := open("header"), open("numbers-of-states"), open("factors")
	if version := r.take(header, 2); r.err == nil && !slices.Equal(version, []float64{2, 0}) {
		r.fail("version %v.%v of OpenGM's format is not supported, only 2.0", version[0], version[1])
	}
	r.counts = make([]int32, r.index(header, "the number of variables", len(states.numbers)+1))
	for v := range r.counts {
		if r.counts[v] = int32(r.index(states, "a number of labels", maxLabels+1)); r.counts[v] == 0 {
			r.fail("variable %d has no labels", v)
		}
	}
	numFactors := r.index(header, "the number of factors", len(list.numbers)+1)
	functions := make([][]function, r.index(header, "the number of types of function", len(header.numbers)))
	for t := range functions {
		kind := r.index(header, "a type of function", math.MaxInt32)
		indices, values := open(fmt.Sprintf("function-id-%d/indices", kind)), open(fmt.Sprintf("function-id-%d/values", kind))
		for n := r.index(header, "a number of functions", math.MaxInt32); n > 0 && r.err == nil; n-- {
			functions[t] = append(functions[t], r.readFunction(kind, indices, values))
		}
	}
	for i := 0; i < numFactors && r.err == nil; i++ {
		r.readFactor(i, list, functions)
	}
	if r.err != nil {
		return nil, r.err
	}
	b := r.builder(0)
	if r.addSymbolic(b); r.err != nil {
		return nil, r.err
	}
	return b.Build()
}

func (r *openGMReader) readFunction(kind int, indices, values *run) function {
	f, arity, count := function{kind: kind}, 2, 2.0
	switch kind {
	case explicitFunction, sparseFunction, pottsNFunction, constantFunction, pottsGFunction:
		arity = r.index(indices, "a number of variables", math.MaxInt32)
	case absoluteDifference, truncatedAbsoluteDifference, squaredDifference, truncatedSquaredDifference, pottsFunction:
	default:
		r.fail("OpenGM's function type %d is not supported", kind)
	}
	f.dims = r.take(indices, float64(arity))
	switch kind {
	case explicitFunction:
		count = 1
		for _, n := range f.dims {
			count *= n
		}
	case sparseFunction:
		f.keys = r.take(indices, float64(r.index(indices, "a number of entries", math.MaxInt32)))
		count = float64(1 + len(f.keys))
	case absoluteDifference, squaredDifference, constantFunction:
		count = 1
	case pottsGFunction:
		if arity >= len(bellNumbers) {
			r.fail("a generalised Potts function of %d variables is not supported, only of %d at most", arity, len(bellNumbers)-1)
			return f
		}
		count = bellNumbers[arity]
	}
	f.values = r.take(values, count)
	return f
}

func (r *openGMReader) readFactor(i int, list *run, functions [][]function) {
	position := r.index(list, "a function", math.MaxInt32)
	kind := r.index(list, "a type of function", len(functions))
	for n := r.index(list, "a number of variables", math.MaxInt32); n > 0 && r.err == nil; n-- {
		r.scopes = append(r.scopes, int32(r.index(list, "a variable", len(r.counts))))
	}
	switch {
	case r.err != nil:
	case position >= len(functions[kind]):
		r.fail("factor %d has function %d of a type that has only %d", i, position, len(functions[kind]))
	case !slices.EqualFunc(r.openScope(), functions[kind][position].dims, func(v int32, n float64) bool { return float64(r.counts[v]) == n }):
		r.fail("the variables of factor %d do not have the labels that its function needs", i)
	default:
		r.addFactor(&functions[kind][position])
	}
}

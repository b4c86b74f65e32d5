package quench

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/internal/paths"
)

// keyMaker describes everything that a run's result depends on. A journal's run is reused only under an equal key,
// so what goes into one is part of the format of journals.
type keyMaker struct {
	base    string // paths count from the journal's folder, so that all may move together
	folder  string // base without links
	unknown string // stands for what has no hash, such as a Go function; no other sweep has the same
}

func newKeyMaker(journal string) *keyMaker {
	base, _ := filepath.Abs(filepath.Dir(journal)) // failing that, paths count as they are written
	return &keyMaker{base: base, folder: paths.Physical(base), unknown: rand.Text()}
}

func runKey(problem, solver string, seed uint64) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %d", problem, solver, seed))
	return hex.EncodeToString(sum[:16])
}

func (k *keyMaker) path(path string) string {
	if absolute, err := filepath.Abs(path); path != "" && err == nil {
		if relative, err := filepath.Rel(k.base, absolute); err == nil {
			path = relative
		}
	}
	return filepath.ToSlash(path)
}

func (k *keyMaker) file(path string) string { return cmp.Or(hashFile(path), k.unknown) }

// model takes a number that tells apart the models of one sweep that have the same name.
func (k *keyMaker) model(m *Model, namesake int) string {
	content := m.origin.Hash
	if content == "" && m.flat != nil {
		content = hashMRF(m.flat.Model)
	}
	return fmt.Sprintf("%q %q %d %s;", k.path(m.origin.Path), m.Name(), namesake, cmp.Or(content, k.unknown))
}

func (k *keyMaker) data(values map[string]dsl.Value) (key string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value := values[name]
		if value.Func != nil {
			key += fmt.Sprintf("%s %s;", name, rand.Text()) // not even two functions of one sweep can be compared
		} else {
			key += fmt.Sprintf("%s %q %t %s;", name, mapPaths(value.Path, k.path), value.Image, hashValue(value))
		}
	}
	return key
}

// solver returns the key as a function of how the solver's options are spelled out, which a release may change.
func (k *keyMaker) solver(p *plan, dir string) func(spelling string) string {
	rest := fmt.Sprintf("%d %d;", p.settings.Time, p.settings.Steps)
	if p.settings.Workers > 0 { // the default is the machine's, like the speed of its clock
		rest += fmt.Sprintf(" workers %d", p.settings.Workers)
	}
	if p.evidence != "" {
		rest += " evidence " + k.file(resolve(dir, p.evidence))
	}
	if p.fixed != nil {
		rest += fmt.Sprintf(" fixed %q", p.fixed)
	}
	if p.start != nil {
		rest += " start " + k.start(p.start, dir)
	}
	for name := range p.names {
		// The full text has the values of numbers, so a name that is left is a solver in Go.
		if slices.Contains(strings.FieldsFunc(p.full, func(r rune) bool { return strings.ContainsRune("(), ", r) }), name) && isSolver(p.names[name]) {
			rest += k.unknown
			break
		}
	}
	return func(spelling string) string { return fmt.Sprintf("%q %q %s", p.text, spelling, rest) }
}

func isSolver(value any) bool {
	_, ok := value.(Solver)
	return ok || reflect.ValueOf(value).Kind() == reflect.Func
}

func (k *keyMaker) start(labeling any, dir string) string {
	switch v := labeling.(type) {
	case string:
		return k.file(resolve(dir, v))
	case resolvedPath:
		return k.file(string(v))
	}
	if values, err := ToArray(labeling); err == nil {
		return hashValue(dsl.Value{Array: values})
	}
	return k.unknown
}

// hashMRF identifies a model that Go code built. It returns "" for one that calls a Go function.
func hashMRF(m *MRF) string {
	h := sha256.New()
	known := hashDeep(h, reflect.ValueOf([]any{m.Shape(), m.LabelCounts(), m.Constant(), m.Edges(), m.Tables(), m.Potentials(), m.LabelMaps()}))
	for v := range int32(m.NumVariables()) {
		writeWords(h, m.Unary(v))
	}
	for c := range int32(m.NumCliques()) {
		known = hashDeep(h, reflect.ValueOf(m.Clique(c))) && known
	}
	if !known {
		return ""
	}
	return hex.EncodeToString(h.Sum(nil))
}

// hashDeep hashes plain data, and reports whether that is all there was.
func hashDeep(h hash.Hash, v reflect.Value) bool {
	if number, ok := numberOf(v); ok {
		writeWords(h, []float64{number})
		return true
	}
	known := true
	switch v.Kind() {
	case reflect.String:
		fmt.Fprintf(h, "%q", v.String())
	case reflect.Slice, reflect.Array:
		writeWords(h, []int{v.Len()})
		for i := range v.Len() {
			known = known && hashDeep(h, v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			known = known && hashDeep(h, v.Field(i))
		}
	case reflect.Interface, reflect.Pointer:
		known = v.IsNil() || hashDeep(h, v.Elem())
	default:
		known = v.IsZero()
	}
	return known
}

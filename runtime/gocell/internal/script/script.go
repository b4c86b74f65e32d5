// Package script writes lowered functions in the small part of Go that yaegi runs right, and has yaegi compile that.
//
// Each is a top-level function whose variables are declared once, with one operation a statement and goto for all
// control flow. Every run-time check is spelt out, so that a panic has its place in the cell.
package script

import (
	"io"
	"reflect"
	"strconv"
	"strings"

	"github.com/traefik/yaegi/interp"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

// A Script is the source for one interpreter, with the host's values that it names.
type Script struct {
	runtime *host.Runtime
	source  strings.Builder
	exports map[string]reflect.Value
	shared  map[any]string // names of exports that many places use
	slots   map[string]*rtabi.Closure
	names   int
}

// New returns an empty script.
func New(runtime *host.Runtime) *Script {
	s := &Script{runtime: runtime, exports: map[string]reflect.Value{}, shared: map[any]string{}, slots: map[string]*rtabi.Closure{}}
	// With a selector, each use of an export would cost a slot in the function's frame.
	s.source.WriteString("package cell\nimport . \"host\"\n")
	return s
}

func (s *Script) newName(prefix string) string {
	s.names++
	return prefix + strconv.Itoa(s.names)
}

// export names a value, which yaegi takes to be constant. It must not be a nil pointer, which would mean a type.
func (s *Script) export(v reflect.Value) string {
	name := s.newName("H")
	s.exports[name] = v
	return name
}

// share exports a value once for each key.
func (s *Script) share(key any, value func() reflect.Value) string {
	if s.shared[key] == "" {
		s.shared[key] = s.export(value())
	}
	return s.shared[key]
}

// typeName names an erased type.
func (s *Script) typeName(t reflect.Type) string {
	if t.Name() != "" && t.PkgPath() == "" {
		return t.Name()
	}
	return s.share(t, func() reflect.Value { return reflect.Zero(reflect.PointerTo(t)) })
}

// Compile compiles the functions, and returns what makes their slots run them. It panics if yaegi fails.
func (s *Script) Compile() (install func()) {
	if len(s.slots) == 0 {
		return func() {}
	}
	yaegi := interp.New(interp.Options{Stdout: io.Discard, Stderr: io.Discard})
	if err := yaegi.Use(interp.Exports{"host/host": s.exports}); err != nil {
		panic(err)
	}
	program, err := yaegi.Compile(s.source.String())
	if err == nil {
		_, err = yaegi.Execute(program)
	}
	if err != nil {
		panic(err)
	}
	functions, slots := yaegi.Symbols("cell")["cell"], s.slots
	return func() {
		for name, slot := range slots {
			slot.Define(nil, functions[name])
		}
	}
}

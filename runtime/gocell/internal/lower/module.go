package lower

import (
	"io"
	"reflect"
	"strconv"
	"strings"

	"github.com/traefik/yaegi/interp"
)

// A module is the source for one interpreter, with the host's values that it names.
type module struct {
	source  strings.Builder
	exports map[string]reflect.Value
	shared  map[any]string // names of exports that many places use
	slots   map[string]reflect.Value
	ready   []assignment // of functions that need no compiling
	names   int
}

// An assignment puts a compiled function in the variable through which it is called.
type assignment struct{ slot, function reflect.Value }

func newModule() *module {
	m := &module{exports: map[string]reflect.Value{}, shared: map[any]string{}, slots: map[string]reflect.Value{}}
	// With a selector, each use of an export would cost a slot in the function's frame.
	m.source.WriteString("package cell\nimport . \"host\"\n")
	return m
}

func (m *module) newName(prefix string) string {
	m.names++
	return prefix + strconv.Itoa(m.names)
}

// export names a value, which yaegi takes to be constant. It must not be a nil pointer, which would mean a type.
func (m *module) export(v reflect.Value) string {
	name := m.newName("H")
	m.exports[name] = v
	return name
}

// share exports a value once for each key.
func (m *module) share(key any, value func() reflect.Value) string {
	if m.shared[key] == "" {
		m.shared[key] = m.export(value())
	}
	return m.shared[key]
}

// typeName names an erased type.
func (m *module) typeName(t reflect.Type) string {
	if t.Name() != "" && t.PkgPath() == "" {
		return t.Name()
	}
	return m.share(t, func() reflect.Value { return reflect.Zero(reflect.PointerTo(t)) })
}

func (m *module) compile() []assignment {
	if len(m.slots) == 0 {
		return m.ready
	}
	yaegi := interp.New(interp.Options{Stdout: io.Discard, Stderr: io.Discard})
	if err := yaegi.Use(interp.Exports{"host/host": m.exports}); err != nil {
		panic(err)
	}
	program, err := yaegi.Compile(m.source.String())
	if err == nil {
		_, err = yaegi.Execute(program)
	}
	if err != nil {
		panic(err)
	}
	functions := yaegi.Symbols("cell")["cell"]
	list := m.ready
	for name, slot := range m.slots {
		list = append(list, assignment{slot, functions[name]})
	}
	return list
}

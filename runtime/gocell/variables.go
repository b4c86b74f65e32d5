package gocell

import (
	"fmt"
	"go/token"
	"reflect"
	"slices"

	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtypes"
)

// Variable is a variable that cells have declared.
type Variable struct {
	Name, Type string
	Value      any
}

// Get returns a variable, constant or function as an ordinary Go value. A function may be called from any goroutine;
// if it fails or is interrupted, it panics with an error that points into its cell.
func (s *Session) Get(name string) (any, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	value, ok := s.compiler.Value(s.book.Lookup(name))
	if !ok {
		return nil, false
	}
	return value.Interface(), true
}

// Set declares or rebinds a variable with the value's type. If it fails, nothing changes.
func (s *Session) Set(name string, value any) error {
	if !token.IsIdentifier(name) || name == "_" {
		return fmt.Errorf("%q cannot be the name of a Go variable", name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	v := reflect.ValueOf(value)
	if value == nil {
		v = reflect.ValueOf(&value).Elem()
	}
	t, err := s.table.Checked(v.Type())
	if err != nil {
		return fmt.Errorf("cannot set %s: %w", name, err)
	}
	plan, variable := s.book.Declare(name, t)
	if err := s.adopt(plan); err != nil {
		return fmt.Errorf("cannot set %s: %w", name, err)
	}
	storage, _ := s.compiler.Value(variable.Object, variable)
	storage.Set(rtabi.Cast(v, storage.Type()))
	variable.Bind()
	return nil
}

// Variables lists the variables by name.
func (s *Session) Variables() []Variable {
	s.mu.Lock()
	defer s.mu.Unlock()
	var list []Variable
	for _, name := range slices.Sorted(s.book.Names()) {
		if object, variable := s.book.Lookup(name); variable != nil {
			value, _ := s.compiler.Value(object, variable)
			list = append(list, Variable{name, rtypes.Format(object.Type()), value.Interface()})
		}
	}
	return list
}

// Names lists all that cells have declared, functions and types among them.
func (s *Session) Names() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(s.book.Names())
}

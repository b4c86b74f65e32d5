package quench

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/runtime/data"
)

// Scope is the Go variables that statements of the language read and bind.
type Scope interface {
	Get(name string) (any, bool)
	Set(name string, value any) error
	Names() []string
}

type mapScope map[string]any

func (s mapScope) Names() []string { return slices.Sorted(maps.Keys(s)) }

func (s mapScope) Get(name string) (any, bool) {
	value, ok := s[name]
	return value, ok
}

func (s mapScope) Set(name string, value any) error {
	s[name] = value
	return nil
}

// layeredScope looks in its own names first.
type layeredScope struct {
	own mapScope
	Scope
}

func (s layeredScope) Names() []string { return append(s.own.Names(), s.Scope.Names()...) }

func (s layeredScope) Get(name string) (any, bool) {
	if value, ok := s.own[name]; ok {
		return value, true
	}
	return s.Scope.Get(name)
}

// environment is what the expressions of a solve statement see.
type environment struct {
	dir   string // where their paths start
	scope Scope
}

func (e environment) has(name string) bool {
	_, ok := e.scope.Get(name)
	return ok
}

// literal returns the value of a lone name or literal as Go has it, where arithmetic would lose what it is.
func (e environment) literal(expr grammar.Expr) (any, bool) {
	switch v := expr.(type) {
	case *grammar.String:
		return v.Value, true
	case *grammar.Duration:
		return v.Value, true
	case *grammar.Ident:
		if v.Name == "true" || v.Name == "false" {
			return v.Name == "true", true
		}
		return e.scope.Get(v.Name)
	}
	return nil, false
}

// evaluate computes an expression. One that reads files and no variable is the source of its value.
func (e environment) evaluate(ctx context.Context, expr grammar.Expr) (dsl.Value, error) {
	readsVariables := false
	value, err := dsl.Evaluate(ctx, expr, dsl.Scope{
		Names:    e.scope.Names,
		Load:     func(path string) (dsl.Value, error) { return loadFile(resolve(e.dir, path), anyParam()) },
		LoadPart: func(path, part string) (Array, error) { return data.ReadPart(resolve(e.dir, path), data.Part(part)) },
		Lookup: func(name string) (dsl.Value, bool, error) {
			variable, found := e.scope.Get(name)
			if !found {
				return dsl.Value{}, false, nil
			}
			readsVariables = true
			value, err := toValue(ctx, variable, anyParam(), e.dir)
			return value, true, err
		},
	})
	if text := expr.Pos().Text(); value.Path == "" && !readsVariables && nodesOf[*grammar.String](expr) != nil {
		value.Path = resolveSource(e.dir, text)
	}
	return value, err
}

// labeling evaluates the option start.
func (e environment) labeling(ctx context.Context, expr grammar.Expr) (any, error) {
	value, ok := e.literal(expr)
	if path, isPath := value.(string); isPath {
		return resolvedPath(resolve(e.dir, path)), nil
	} else if ok {
		return value, nil
	}
	computed, err := e.evaluate(ctx, expr)
	return computed.Array, err
}

// scalar evaluates an option to a float64, a bool, a string or a time.Duration.
func (e environment) scalar(ctx context.Context, expr grammar.Expr) (any, error) {
	value, _ := e.literal(expr)
	switch value.(type) {
	case bool, string, time.Duration:
		return value, nil
	}
	computed, err := e.evaluate(ctx, expr)
	if err != nil {
		return nil, err
	}
	if len(computed.Array.Shape) > 0 || len(computed.Array.Data) != 1 {
		return nil, grammar.Errorf(expr, "an option takes one value, not an array of shape %s", array.FormatShape(computed.Array.Shape))
	}
	return computed.Array.Data[0], nil
}

// evaluateArgs adds the arguments of a solve statement to values, apart from those that are there already.
func (m *Model) evaluateArgs(ctx context.Context, args []*grammar.Arg, env environment, values map[string]dsl.Value) error {
	var errs grammar.ErrorList
	for _, arg := range args {
		name := arg.Name.Name
		param, err := m.param(name, arg.Name)
		if mistake, ok := errors.AsType[*grammar.Error](err); ok && (name == "temperature" || name == "samples") {
			mistake.Hint = fmt.Sprintf("an inference takes it as an option: infer %s with auto(%s)", m.Name(), arg.Text())
		}
		if _, given := values[name]; given || err != nil {
			errs.Add(err)
			continue
		}
		if literal, ok := env.literal(arg.Value); !ok {
			values[name], err = env.evaluate(ctx, arg.Value)
		} else if values[name], err = toValue(ctx, literal, param, env.dir); err != nil {
			err = fmt.Errorf("param %s: %w", name, err)
		}
		value := values[name]
		value.At = arg.Span
		values[name] = value
		errs.Add(placed(arg.Value, err))
	}
	return errs.Err()
}

// implicitArgs gives each param that has no default and no value the Go variable of its name, if there is one.
func (m *Model) implicitArgs(env environment, values map[string]dsl.Value) error {
	var errs grammar.ErrorList
	for _, param := range m.params() {
		if _, given := values[param.Name]; given || param.HasDefault {
			continue
		}
		if variable, found := env.scope.Get(param.Name); found {
			var err error
			if values[param.Name], err = toValue(m.host.context(), variable, param, env.dir); err != nil {
				errs.Add(grammar.Errorf(param.Span, "the variable %s does not suit this param: %v", param.Name, err))
			}
		}
	}
	return errs.Err()
}

// hiddenVariables returns a note for each param that kept its default beside a Go variable of its name and another value.
func (m *Model) hiddenVariables(args Args, scope Scope, params map[string]any, keyword string) (notes []string) {
	for _, param := range m.params() {
		variable, found := scope.Get(param.Name)
		if _, given := args[param.Name]; given || !found || !param.HasDefault {
			continue
		}
		switch variable.(type) {
		case *Model, *Result, *Distribution:
			continue
		}
		if fmt.Sprint(params[param.Name]) == printedNumber(variable) {
			continue
		}
		notes = append(notes, fmt.Sprintf("param %s has its default, and not the value of the variable %[1]s; for that, write %s %s(%[1]s = %[1]s)",
			param.Name, keyword, m.Name()))
	}
	return notes
}

// printedNumber writes any kind of number as a float64 prints, and anything else as "".
func printedNumber(value any) string {
	if v, target := reflect.ValueOf(value), reflect.TypeFor[float64](); v.IsValid() && v.CanConvert(target) {
		return fmt.Sprint(v.Convert(target))
	}
	return ""
}

// Eval is the function Eval.
func (h *Host) Eval(expression string, args Args) (Array, error) {
	expr, err := grammar.ParseExpr("expression", expression)
	if err != nil {
		return Array{}, err
	}
	value, err := environment{dir: h.Dir, scope: mapScope(args)}.evaluate(h.context(), expr)
	if err == nil && (value.Func != nil || value.Sets != nil) {
		err = grammar.Errorf(expr, "this is not an array")
	}
	return value.Array, err
}

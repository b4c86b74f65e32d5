package solvers

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// OptionKind is the type of an option's value.
type OptionKind uint8

// The kinds of option, with the Go type of their values.
const (
	Whole  OptionKind = iota // int
	Number                   // float64
	Switch                   // bool
	Word                     // string, one of Words
	Inner                    // mrf.Solver
)

// Option describes one of a solver's own options. The settings that every solver takes are mrf.Settings.
type Option struct {
	Name string
	Help string
	Kind OptionKind
	// Default is nil where the solver chooses from the model. Values then gives the zero of the option's type.
	Default  any
	Min, Max float64 // the range of a Whole or a Number; a Max of 0 means no limit
	Words    []string
	// Needs names another option without which this one means nothing.
	Needs string
	// Outermost says that the option adds to the result, so that an inner solver cannot take it.
	Outermost bool
}

// Values holds options by name.
type Values map[string]any

// value returns an option of checked Values.
func value[T any](values Values, name string) T {
	v, _ := values[name].(T)
	return v
}

// Option returns the solver's option of this name.
func (e Entry) Option(name string) (Option, bool) {
	if i := slices.IndexFunc(e.Options, func(o Option) bool { return o.Name == name }); i >= 0 {
		return e.Options[i], true
	}
	return Option{}, false
}

// Complete checks the given options and adds the defaults of the others.
func (e Entry) Complete(given Values) (Values, error) {
	values := Values{}
	for _, option := range e.Options {
		if option.Default != nil {
			values[option.Name] = option.Default
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		option, ok := e.Option(name)
		if !ok {
			return nil, fmt.Errorf("%s has no option %s", e.Name, name)
		}
		checked, err := option.Check(given[name])
		if err != nil {
			return nil, err
		}
		if _, has := given[option.Needs]; option.Needs != "" && !has {
			return nil, fmt.Errorf("%s needs the option %s beside it", name, option.Needs)
		}
		values[name] = checked
	}
	return values, nil
}

// Check returns the value in the option's own type, or says what the option takes.
func (o Option) Check(given any) (any, error) {
	if whole, ok := given.(int); ok {
		given = float64(whole)
	}
	switch v := given.(type) {
	case float64:
		inRange := v >= o.Min && (v <= o.Max || o.Max == 0 && v < math.Inf(1))
		if o.Kind == Number && inRange {
			return v, nil
		}
		if o.Kind == Whole && inRange && v == math.Floor(v) && v <= 1<<53 {
			return int(v), nil
		}
	case bool:
		if o.Kind == Switch {
			return v, nil
		}
	case string:
		if o.Kind == Word && slices.Contains(o.Words, v) {
			return v, nil
		}
	case mrf.Solver:
		if o.Kind == Inner {
			return v, nil
		}
		given = "the solver " + v.Name()
	}
	return nil, fmt.Errorf("%s takes %s, not %v", o.Name, o.Takes(), given)
}

// Takes says in words which values the option takes.
func (o Option) Takes() string {
	switch o.Kind {
	case Switch:
		return "true or false"
	case Word:
		return "one of " + strings.Join(o.Words, ", ")
	case Inner:
		return "a solver"
	}
	noun := "a number"
	if o.Kind == Whole {
		noun = "a whole number"
	}
	if o.Max == 0 {
		return fmt.Sprintf("%s from %v up", noun, o.Min)
	}
	return fmt.Sprintf("%s from %v to %v", noun, o.Min, o.Max)
}

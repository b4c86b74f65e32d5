package quench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/internal/memory"
	"github.com/quench-mrf/quench/runtime/display"
	"github.com/quench-mrf/quench/solvers"
)

// Display shows the model's energy and params, and its terms and solvers once it has had data.
func (m *Model) Display() (display.Bundle, error) {
	if m == nil {
		return nil, errors.New("the model is nil")
	}
	if m.flat != nil {
		return (&Instance{model: m, compiled: newFlatModel(m.flat)}).Display()
	}
	if latest := m.latest.Load(); latest != nil {
		return latest.Display()
	}
	return m.description().Display()
}

// String returns the model's name and params.
func (m *Model) String() string {
	if m == nil {
		return "<nil>"
	}
	return "model " + m.Name() + "(" + strings.Join(m.Params(), ", ") + ")"
}

func (m *Model) description() display.Model {
	description := display.Model{Name: m.Name()}
	if m.checked == nil {
		return description
	}
	description.Energy = m.checked.LaTeX()
	var params []string
	for _, param := range m.params() {
		if len(param.Axes) > 0 {
			param.Name += "[" + strings.Join(param.Axes, ", ") + "]"
		}
		params = append(params, param.Name)
	}
	if len(params) > 0 {
		description.Facts = []string{"params: " + strings.Join(params, ", ")}
	}
	return description
}

// previewTime is how long a declaration may wait for a compilation that nobody has asked for.
const previewTime = 2 * time.Second

// preview describes a model that was just declared, compiled with the notebook's variables if they complete it.
func (m *Model) preview(env environment) display.Displayer {
	description := m.description()
	values, args := map[string]dsl.Value{}, Args{}
	err := m.implicitArgs(env, values)
	for _, param := range m.params() {
		if value, ok := values[param.Name]; ok {
			args[param.Name] = value
		} else if !param.HasDefault {
			return description
		}
	}
	var instance *Instance
	if err == nil {
		ctx, cancel := context.WithTimeout(m.host.context(), previewTime)
		defer cancel()
		instance, err = m.bind(args, request{ctx: ctx})
	}
	if isInterrupt(err) {
		return description
	} else if err != nil {
		// The statement stands, since a solve may give other data.
		description.Fault = err.Error()
		return description
	}
	return instance
}

// Display shows the energy, each term's size and structure, and which solvers accept the model.
func (in *Instance) Display() (display.Bundle, error) {
	if in == nil || in.model == nil {
		return nil, errors.New("the instance is empty: Bind makes one")
	}
	m, description := in.MRF(), in.model.description()
	var variables []string
	for _, variable := range in.compiled.Variables() {
		if len(variable.Sites()) > 0 {
			variable.Name += array.FormatShape(variable.Sites())
		}
		variables = append(variables, variable.Name)
	}
	description.Facts = append(description.Facts, fmt.Sprintf("variables: %s; %d in all, with up to %d labels",
		cmp.Or(strings.Join(variables, ", "), "none"), m.NumVariables(), m.MaxLabels()), memoryFact(m))
	description.Terms.Header = []string{"term", "kind", "count", "arity", "structure", "memory"}
	for _, term := range in.compiled.Terms() {
		description.Terms.Rows = append(description.Terms.Rows, []any{term.Name, term.Kind, term.Count, term.Arity, term.Structure, memory.Format(term.Bytes)})
	}
	description.Solvers = verdicts(m)
	return description.Display()
}

// verdicts says which solvers accept a model. Those that refuse for one reason share a line.
func verdicts(m *MRF) []display.Verdict {
	const quickTableBytes = 64 << 20
	var list []display.Verdict
	notTried := sync.OnceValue(func() error {
		return fmt.Errorf("not tried: it first needs the pair costs as tables, of up to %s", memory.Format(m.NarrowTableBytes()))
	})
	for _, entry := range solvers.All() {
		solver, err := entry.New(nil)
		switch {
		case err != nil:
		case solvers.NeedsTables(solver, m) && m.TableBytes() > quickTableBytes:
			err = notTried()
		default:
			err = solvers.OnAllowedLabels(solver).Accepts(m)
		}
		if err == nil {
			list = append(list, display.Verdict{Solver: entry.Name})
		} else if i := slices.IndexFunc(list, func(v display.Verdict) bool { return v.Refusal == err.Error() }); i >= 0 {
			list[i].Solver += ", " + entry.Name
		} else {
			list = append(list, display.Verdict{Solver: entry.Name, Refusal: err.Error()})
		}
	}
	return list
}

// memoryFact gives the model's memory, and the estimated peak of a solve by the default solver.
func memoryFact(m *MRF) string {
	return fmt.Sprintf("memory: %s, and up to about %s at the peak of a solve", memory.Format(m.Bytes()), memory.Format(solvers.PeakBytes(m)))
}

package quench

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/solvers/format"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Instance is a model compiled with its data. It is safe for concurrent use.
type Instance struct {
	model    *Model
	compiled compiled
	inputs   map[string]input
	seconds  Seconds
	renewal  *renewal // nil unless the instance depends on functions of a notebook
}

// compiled is a dsl.Compiled, or a flatModel.
type compiled interface {
	MRF() *MRF
	Variables() []dsl.Variable
	Values(labels []int32) []Array
	Labeling(values map[string]Array) ([]int32, error)
	Score(ctx context.Context, labels []int32) (dsl.Score, error)
	ScoreResult(ctx context.Context, result *mrf.Result) (dsl.Score, error)
	Confirm(result *mrf.Result, score dsl.Score)
	Numbers() map[string]float64
	Terms() []dsl.Term
}

// Bind compiles the model with its data, for several solves or to evaluate labelings. In a notebook, an instance that
// was given a function is compiled again when a later cell uses it, since the function may have been edited.
func (m *Model) Bind(args Args, options ...Option) (*Instance, error) {
	r := request{ctx: m.host.context(), outlivesCall: true}
	if err := r.apply(options); err != nil {
		return nil, err
	}
	if m.host.CellsRun != nil && hasFunction(args) {
		return m.bindRenewable(args, r)
	}
	return m.bind(args, r)
}

func (m *Model) bind(args Args, r request) (instance *Instance, err error) {
	defer recoverInto(&err)
	began := time.Now()
	values, err := m.values(args, r)
	if err != nil {
		return nil, err
	}
	instance = &Instance{model: m, seconds: Seconds{Load: time.Since(began).Seconds()}}
	previous := m.latest.Load()
	if previous == nil {
		instance.seconds.Load += m.loaded.Seconds()
	}
	began = time.Now()
	if m.flat != nil {
		instance.compiled = newFlatModel(m.flat)
	} else {
		options := dsl.Options{Threads: r.settings.Threads, Borrow: !r.outlivesCall}
		if previous != nil {
			options.Previous = previous.compiled.(*dsl.Compiled)
		}
		numbers := 0
		for _, value := range values {
			numbers += len(value.Array.Data) + len(value.Sets)
		}
		inputs := alongside(numbers, func() map[string]input { return describeInputs(values) })
		instance.compiled, err = m.checked.Compile(r.ctx, values, options)
		if instance.inputs = inputs(); err != nil {
			return nil, err
		}
	}
	instance.seconds.Compile = time.Since(began).Seconds()
	m.latest.Store(instance)
	return instance, nil
}

// values converts the arguments, and takes those that are missing from the solve statement in the model's file.
func (m *Model) values(args Args, r request) (map[string]dsl.Value, error) {
	values := map[string]dsl.Value{}
	var errs grammar.ErrorList
	for _, name := range slices.Sorted(maps.Keys(args)) {
		param, err := m.param(name, nil)
		if err != nil {
			errs.Add(err)
		} else if values[name], err = toValue(r.ctx, args[name], param, m.host.Dir); err != nil {
			errs.Add(grammar.Errorf(param.Span, "param %s: %v", name, err))
		}
	}
	if m.preset != nil {
		errs.Add(m.evaluateArgs(r.ctx, m.preset.Args, environment{dir: m.dir(), scope: mapScope{}}, values))
	}
	return values, errs.Err()
}

// param returns the param of this name, or an error at the place that names it.
func (m *Model) param(name string, at grammar.Node) (dsl.Param, error) {
	params := m.params()
	if i := slices.IndexFunc(params, func(p dsl.Param) bool { return p.Name == name }); i >= 0 {
		return params[i], nil
	}
	err := grammar.Errorf(at, "model %s has no param %s", m.Name(), name)
	if len(params) > 0 {
		err.Hint = "its params are " + strings.Join(m.Params(), ", ")
	}
	return dsl.Param{}, err.Suggest(name, m.Params())
}

// MRF returns the model as solvers see it.
func (in *Instance) MRF() *MRF {
	in, err := in.current()
	if err != nil {
		panic(err)
	}
	return in.compiled.MRF()
}

// Solve minimises the energy, as Model.Solve does.
func (in *Instance) Solve(solver string, options ...Option) (*Result, error) {
	plan, err := in.model.planText(solver, options)
	if err != nil {
		return nil, err
	}
	if in, err = in.current(); err != nil {
		return nil, err
	}
	return in.solve(plan)
}

// Evaluate scores any labeling that Start takes. The result holds its energy, term by term, and the model's reports.
func (in *Instance) Evaluate(labeling any) (result *Result, err error) {
	defer recoverInto(&err)
	if in, err = in.current(); err != nil {
		return nil, err
	}
	labels, err := in.labeling(labeling)
	if err != nil {
		return nil, err
	}
	score, err := in.score(in.model.host.context(), labels)
	if err != nil {
		return nil, err
	}
	result = &Result{Energy: score.Energy, Bound: math.Inf(-1), Status: "feasible", Stopped: "converged", origin: in.provenance()}
	result.origin.read(fileOfLabeling(labeling, in.model.host.Dir)...)
	if math.IsInf(result.Energy, 1) {
		result.Status = "unknown"
	}
	in.describe(result, score, in.listLabels(labels)())
	return result, in.listViolations(in.model.host.context(), result, in.compiled.MRF(), score)
}

// Export writes the model in the format that the path's extension names. It refuses the model's own file, and its data's.
func (in *Instance) Export(path string) error {
	in, err := in.current()
	if err != nil {
		return err
	}
	path = resolve(in.model.host.Dir, path)
	if err := in.provenance().spare(path); err != nil {
		return err
	}
	if compiled, hasTerms := in.compiled.(*dsl.Compiled); hasTerms {
		return format.WriteChecked(path, in.MRF(), compiled.Err) // some costs are first computed as they are written
	}
	return format.Write(path, in.MRF())
}

func isInterrupt(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
}

// cellPanic is what a function from a notebook's cell panics with. Its text says so, and where.
type cellPanic interface {
	error
	Interrupted() bool
}

// recoverInto turns a panic in a user's function into the error of the call that ran it.
func recoverInto(err *error) {
	switch cause := recover().(type) {
	case nil:
	case cellPanic:
		if *err = cause; cause.Interrupted() {
			*err = context.Canceled
		}
	case error:
		*err = fmt.Errorf("panic: %w", cause)
	default:
		*err = fmt.Errorf("panic: %v", cause)
	}
}

// inBackground starts work now, and returns a function that waits for its value.
func inBackground[T any](work func() T) func() T {
	done := make(chan T, 1)
	go func() { done <- work() }()
	return func() T { return <-done }
}

// alongside is inBackground for a pass over so many numbers. A short one is left to the caller, since it takes less time
// than waking a thread.
func alongside[T any](numbers int, work func() T) func() T {
	const fewestNumbers = 1 << 12
	if numbers < fewestNumbers {
		return work
	}
	return inBackground(work)
}

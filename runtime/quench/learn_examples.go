package quench

// The examples of a fit: their data, their features, and which are held out.

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/internal/paths"
	"github.com/quench-mrf/quench/solvers/learn"
)

// example is an instance, and once it is bound its energy and truth.
type example struct {
	learn.Example
	index  int // among the instances, or among the test examples
	args   Args
	linear *dsl.Linear
}

func plainExamples(examples []example) []learn.Example {
	plain := make([]learn.Example, len(examples))
	for i, e := range examples {
		plain[i] = e.Example
	}
	return plain
}

func (l *lesson) readExamples() error {
	instances, err := l.listExamples("instance", l.Instances, l.InstancesFile)
	if err != nil {
		return err
	}
	test, err := l.listExamples("test instance", l.Test, l.TestFile)
	if err != nil {
		return err
	}
	if len(instances) == 0 {
		instances = []example{{Example: learn.Example{Name: "the example"}}}
	}
	all := slices.Concat(instances, test)
	if err := cmp.Or(l.checkNames(all), l.listInputs(all)); err != nil {
		return err
	}
	if err := l.bindAll(all); err != nil {
		return err
	}
	l.train, l.heldOut = all[:len(instances)], all[len(instances):]
	if !l.hasTest() && !l.TrainOnAll {
		l.train, l.heldOut = holdOut(l.train, cmp.Or(l.HoldOut, defaultHoldOut))
	}
	if learn.Labelled(plainExamples(l.train)) == 0 {
		return errors.New("the truths of the training examples label nothing")
	}
	return l.checkFitted(all)
}

// holdOut takes examples at even distances, so that a table that is sorted by kind gives some of each.
func holdOut(examples []example, share float64) (train, heldOut []example) {
	const rounding = 1e-9
	count := min(int(share*float64(len(examples))+rounding), len(examples)-1)
	for i, e := range examples {
		if (i+1)*count/len(examples) > i*count/len(examples) {
			heldOut = append(heldOut, e)
		} else {
			train = append(train, e)
		}
	}
	return train, heldOut
}

func (l *lesson) listExamples(noun string, given []Args, path string) (examples []example, err error) {
	add := func(name string, args Args) {
		examples = append(examples, example{Example: learn.Example{Name: name}, index: len(examples), args: args})
	}
	for i, args := range given {
		add(fmt.Sprint(noun, " ", i+1), args)
	}
	if path == "" {
		return examples, nil
	}
	records, err := l.model.host.readRecords(path, slices.AppendSeq(l.model.Params(), maps.Values(l.Truth)))
	for _, record := range records {
		add(fmt.Sprintf("%s:%d", path, record.Line), record.Cells)
	}
	return examples, err
}

func (l *lesson) checkNames(examples []example) error {
	for _, e := range examples {
		for _, name := range mapScope(e.args).Names() {
			if _, isShared := l.Args[name]; isShared {
				return fmt.Errorf("the param %s is given in two ways: keep one", name)
			}
			if slices.Contains(l.Fit, name) {
				return fmt.Errorf("%s: %s is fitted, so it is the same in every example, and no instance may give it", e.Name, name)
			}
		}
	}
	return nil
}

// listInputs notes the files that the fit reads, and refuses to save over one.
func (l *lesson) listInputs(examples []example) error {
	dir := l.model.host.Dir
	files := modelSource{model: l.model}.files(dir)
	sources := []any{l.InstancesFile, l.TestFile}
	for name, value := range l.Args {
		if !slices.Contains(l.Fit, name) { // a fit may go on from the file that it replaces
			sources = append(sources, value)
		}
	}
	for _, e := range examples {
		sources = slices.AppendSeq(sources, maps.Values(e.args))
	}
	for _, value := range sources {
		if source, ok := plain(value).(string); ok && source != "" {
			files = append(files, filesOf(resolveSource(dir, source))...)
		}
	}
	here := paths.Physical(".")
	for _, file := range files {
		if file != "" {
			l.inputs = append(l.inputs, resolve(here, file))
		}
	}
	if l.whole.savedAs == "" {
		return nil
	}
	return checkFitOutput(resolve(dir, l.whole.savedAs), l.inputs)
}

// bindAll gives each example its energy and truth. Those with no params of their own share one energy.
func (l *lesson) bindAll(examples []example) error {
	shared := Args{}
	for name, given := range l.params(l.Args) {
		param, err := l.model.param(name, nil)
		if err != nil {
			return err
		}
		if shared[name], err = toValue(l.whole.ctx, given, param, l.model.host.Dir); err != nil {
			return grammar.Errorf(param.Span, "param %s: %v", name, err)
		}
	}
	first := &examples[0]
	bind := func(e *example, threads int) error {
		args := l.params(e.args)
		if e != first && len(args)+len(l.params(first.args)) == 0 {
			e.linear = first.linear
			return nil
		}
		maps.Copy(args, shared)
		values, err := l.model.values(args, l.whole)
		if options := (dsl.Options{Threads: threads}); err == nil && e == first {
			e.linear, err = l.model.checked.Linear(l.whole.ctx, values, l.Fit, options)
		} else if err == nil {
			e.linear, err = first.linear.WithData(l.whole.ctx, values, options)
		}
		return err
	}
	if err := bind(first, l.settings.Threads); err != nil {
		return fmt.Errorf("%s: %w", first.Name, err)
	}
	errs := make([]error, len(examples))
	parallel.For(l.settings.Threads, len(examples), func(_, i int) {
		e, err := &examples[i], l.whole.ctx.Err()
		if err == nil && e != first {
			err = bind(e, 1)
		}
		if err == nil {
			e.Energy = e.linear
			e.Truth, err = l.truthOf(e)
		}
		errs[i] = err
	})
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return fmt.Errorf("%s: %w", examples[i].Name, errs[i])
	}
	return nil
}

// params returns a copy of some arguments without the truths that are no params.
func (l *lesson) params(args Args) Args {
	params := Args{}
	maps.Copy(params, args)
	for _, name := range l.Truth {
		if !slices.Contains(l.model.Params(), name) {
			delete(params, name)
		}
	}
	return params
}

// checkFitted requires that every example means the same by the fitted params, and that the training can move each.
func (l *lesson) checkFitted(examples []example) error {
	first := examples[0]
	l.fitted = first.linear.Fitted()
	for i, param := range l.fitted {
		for _, e := range examples {
			if !reflect.DeepEqual(e.linear.Fitted()[i].Axes, param.Axes) {
				return fmt.Errorf("cannot fit %s: the labels along its axes differ between %s and %s; take them from data that all examples share",
					param.Name, first.Name, e.Name)
			}
		}
		if !slices.ContainsFunc(l.train, func(e example) bool { return e.linear.Fitted()[i].Used }) {
			return fmt.Errorf("cannot fit %s: no term depends on it", param.Name)
		}
		if slices.ContainsFunc(param.Start.Data, func(x float64) bool { return math.IsInf(x, 0) || math.IsNaN(x) }) {
			return fmt.Errorf("cannot fit %s: it starts from a number that is not finite; write a hard constraint as a term of its own", param.Name)
		}
	}
	return nil
}

package dsl

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/dsl/internal/check"
	"github.com/quench-mrf/quench/dsl/internal/features"
	"github.com/quench-mrf/quench/dsl/internal/lower"
	"github.com/quench-mrf/quench/dsl/internal/vm"
	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Linear is a model with its data, whose energy is a fixed part plus each weight times a feature of the labeling.
// The weights are the entries of the fitted params, end to end. It is safe for concurrent use.
type Linear struct {
	source *Model
	args   map[string]Value
	fitted []Fitted
	set    *features.Set
	fixed  *Compiled
	zeros  []float64 // the weights of fixed

	lock    sync.Mutex
	watches []func() error // on the terms that Model has compiled, where solvers may meet an invalid cost
}

// Fitted is a param whose entries are weights.
type Fitted struct {
	Name  string
	Start array.Array  // its argument, or else its default, or else zeros
	Axes  []array.Axis // what each axis calls its positions, or nil where all count from 0
	Used  bool         // some term reads it
}

// Linear binds the params, and shows from the terms as they are written that the energy is linear in the fitted ones.
// Those must be numbers or arrays, and come in the order declared. The arguments' arrays must not change afterwards.
func (m *Model) Linear(ctx context.Context, args map[string]Value, fit []string, options Options) (*Linear, error) {
	l, err := m.linear(ctx, args, fit, nil, options)
	if err != nil {
		return nil, err
	}
	return l, l.checkTerms(ctx, options.Threads)
}

// checkTerms compiles the model under weights that neither vanish nor cancel, since weights of 0 hide the errors of their terms.
func (l *Linear) checkTerms(ctx context.Context, threads int) error {
	weights := make([]float64, len(l.zeros))
	for j := range weights {
		weights[j] = 1 + float64(j)/float64(len(weights))
	}
	_, err := l.compile(ctx, weights, threads)
	return err
}

// WithData returns the same model with other data, and with the fitted params that l has. The two share the memory of those.
func (l *Linear) WithData(ctx context.Context, args map[string]Value, options Options) (*Linear, error) {
	all, fit := map[string]Value{}, []string{}
	maps.Copy(all, args)
	for _, param := range l.fitted {
		all[param.Name], fit = Value{Array: param.Start}, append(fit, param.Name)
	}
	return l.source.linear(ctx, all, fit, l.zeros, options)
}

func (m *Model) linear(ctx context.Context, args map[string]Value, fit []string, zeros []float64, options Options) (*Linear, error) {
	c := compiler{Compiled: &Compiled{source: m}, env: newEnv(ctx, options), failed: map[*check.Unit]bool{}}
	c.program = lower.NewProgram(c.env, m.info, c.arguments(args), nil)
	var open []*lower.OpenParam
	c.each(false, func(unit *check.Unit) {
		if _, isParam := unit.Decl.(*grammar.Param); isParam && slices.Contains(fit, unit.Name) {
			open = append(open, c.program.DeclareOpen(unit))
		} else {
			c.program.Declare(unit)
		}
	})
	c.each(false, c.program.Complete)
	l := &Linear{source: m, args: args, zeros: zeros, set: features.NewSet(c.program, open)}
	c.each(true, func(unit *check.Unit) {
		if _, isTerm := unit.Decl.(*grammar.Term); isTerm {
			term, unknown := c.program.OpenTerm(unit)
			l.set.Add(c.env, term, unknown)
		}
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := c.errors.Err(); err != nil {
		return nil, err
	}
	weights := 0
	for i, param := range open {
		start := array.Array{Shape: param.Shape, Data: param.Table.Floats}
		l.fitted, weights = append(l.fitted, Fitted{param.Name, start, param.Axes(), l.set.Uses(i)}), weights+len(start.Data)
	}
	if l.zeros == nil {
		l.zeros = make([]float64, weights)
	}
	var err error
	if l.fixed, err = l.compile(ctx, l.zeros, options.Threads); err != nil {
		return nil, err
	}
	return l, nil
}

// Fitted returns the fitted params. The caller must not change them.
func (l *Linear) Fitted() []Fitted { return l.fitted }

// Name spells a weight, as in V[fg, bg].
func (l *Linear) Name(weight int) string { return l.set.Name(weight) }

// Compiled returns the model with every weight at 0.
func (l *Linear) Compiled() *Compiled { return l.fixed }

// Fixed returns the part of the energy that has no weight.
func (l *Linear) Fixed() *mrf.Model { return l.fixed.MRF() }

// Model returns the energy under some weights, which must not change while it is in use.
// Only the terms that read them are compiled again.
func (l *Linear) Model(ctx context.Context, weights []float64, threads int) (*mrf.Model, error) {
	compiled, err := l.compile(ctx, weights, threads)
	if err != nil {
		return nil, err
	}
	if m := compiled.MRF(); m.Formulas() != nil || m.NumCliques() > 0 {
		l.lock.Lock()
		defer l.lock.Unlock()
		for _, t := range compiled.terms {
			if !t.reused {
				l.watches = append(l.watches, t.piece.Watch())
			}
		}
	}
	return compiled.MRF(), nil
}

// Err is Compiled.Err for Fixed and for all that Model has returned. A fit is void if it is not nil afterwards.
func (l *Linear) Err() error {
	l.lock.Lock()
	defer l.lock.Unlock()
	for _, watch := range l.watches {
		if err := watch(); err != nil {
			return err
		}
	}
	return l.fixed.Err()
}

func (l *Linear) compile(ctx context.Context, weights []float64, threads int) (*Compiled, error) {
	args := map[string]Value{}
	maps.Copy(args, l.args)
	for _, param := range l.fitted {
		size := len(param.Start.Data)
		args[param.Name], weights = Value{Array: array.Array{Shape: param.Start.Shape, Data: weights[:size:size]}}, weights[size:]
	}
	return l.source.Compile(ctx, args, Options{Threads: threads, Previous: l.fixed, Borrow: true})
}

// Features calls add with each amount that a labeling adds to a weight's feature, and with about how many variables
// a large clique shares it among, or 1.
func (l *Linear) Features(ctx context.Context, labels []int32, add func(weight int32, amount, members float64)) error {
	env := &vm.Env{Context: ctx, Threads: 1, Labels: labels}
	return env.Catch(func() { l.set.Evaluate(env, add) })
}

// Conditionals calls add with each amount that a factor of v adds to a weight's feature, when v has some label and the other
// variables keep theirs.
func (l *Linear) Conditionals(ctx context.Context, labels []int32, add func(v, label, weight int32, amount float64)) error {
	env := &vm.Env{Context: ctx, Threads: 1, Labels: labels}
	return env.Catch(func() { l.set.Conditionals(env, add) })
}

// Factors calls visit for each factor that has a weight, with its variables in rising order. For each of their labelings, the
// last variable running fastest, it gives a weight and its amount. Where there are more labelings than mostEntries, there are no
// amounts, and there is one weight, or none if the labels choose it. The slices are valid during the call.
func (l *Linear) Factors(ctx context.Context, mostEntries int, visit func(scope, weights []int32, amounts []float64)) error {
	env := &vm.Env{Context: ctx, Threads: 1}
	return env.Catch(func() { l.set.Factors(env, mostEntries, visit) })
}

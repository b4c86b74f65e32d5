// Package learn fits the weights of an energy to labelled examples.
//
// The energy is a fixed part plus each weight times a feature of the labeling. Every method minimises the sum of a loss over
// the examples, plus
//
//	Regularisation/2 · Σ_j (scale_j · (w_j − start_j))²,
//
// where scale_j is the usual size of what weight j multiplies (scales.go). So the units of the data do not shape a fit.
//
// Invariant: the examples are shared among the threads, but their results are added in a fixed order, so threads change no bit.
package learn

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Energy is a model that is linear in its weights. dsl.Linear is one, and describes the methods.
// It is safe for concurrent use, and comparable.
type Energy interface {
	Name(weight int) string
	Fixed() *mrf.Model
	Model(ctx context.Context, weights []float64, threads int) (*mrf.Model, error)
	Features(ctx context.Context, labels []int32, add func(weight int32, amount, members float64)) error
	Conditionals(ctx context.Context, labels []int32, add func(v, label, weight int32, amount float64)) error
	Factors(ctx context.Context, mostEntries int, visit func(scope, weights []int32, amounts []float64)) error
}

// Unlabelled stands in a truth for a label that is not known.
const Unlabelled = -1

// Example is an energy with the labeling that it should prefer. Examples that have the same data should share one Energy.
type Example struct {
	Name   string // for messages
	Energy Energy
	Truth  []int32
}

func (e *Example) blame(err error) error { return fmt.Errorf("%s: %w", e.Name, err) }

// Method is a loss, with the algorithm that minimises it.
type Method string

// The methods.
const (
	SVM              Method = "svm"
	PseudoLikelihood Method = "pseudolikelihood"
	Likelihood       Method = "likelihood"
)

// Sign limits a weight. The zero value leaves it free.
type Sign uint8

// The signs. Both together hold a weight at 0.
const (
	NonNegative Sign = 1 << iota
	NonPositive
)

// Settings say how to fit.
type Settings struct {
	Method         Method
	Start          []float64
	Signs          []Sign // for each weight
	Regularisation float64
	Passes         int // the most times that the loss is evaluated on all the examples
	Threads        int

	// Solver finds labelings, with the settings in Solve, but for their start and threads.
	Solver mrf.Solver
	Solve  mrf.Settings
	// QuickSteps, unless it is 0, limits a solve of a model that no cut solves exactly, provided that it finds a feasible labeling.
	// It also spares the solver the models with no cycles, which dynamic programming solves.
	QuickSteps int

	// Progress, if it is not nil, is called after each pass with the least objective so far.
	Progress func(pass int, objective float64)
}

// Result is the weights with the least objective that were found.
type Result struct {
	Weights []float64
	Trace   []float64 // the least objective after each pass
	Stopped mrf.Stopped
	Notes   []string
}

// learner is one fit in progress.
type learner struct {
	Settings
	Result
	ctx      context.Context
	examples []Example
	scales   []float64
	// curvatures guess the second derivative of the loss in each weight.
	curvatures   []float64
	accumulators sync.Pool
}

// accumulator returns one with room for the weights and one more number, which the caller puts back at 0.
func (l *learner) accumulator() *accumulator {
	if sum, ok := l.accumulators.Get().(*accumulator); ok {
		return sum
	}
	return newAccumulator(len(l.Start) + 1)
}

// Fit learns the weights. When the context ends, it returns the best so far, which may be the start.
func Fit(ctx context.Context, examples []Example, settings Settings) (*Result, error) {
	l := &learner{Settings: settings, ctx: ctx, examples: examples}
	l.Weights, l.Stopped = slices.Clone(l.Start), mrf.Converged
	for j := range l.Weights {
		l.Weights[j] = l.Signs[j].limit(l.Weights[j])
	}
	err := l.fit()
	if ctx.Err() != nil && (err == nil || errors.Is(err, ctx.Err())) {
		l.Stopped, err = mrf.StoppedBy(ctx), nil
	}
	if err != nil {
		return nil, err
	}
	return &l.Result, nil
}

func (l *learner) fit() error {
	if err := l.measureScales(); err != nil {
		return err
	}
	// A solver that the user names gets the model as it compiles.
	if l.Method == Likelihood || l.Method == SVM && l.QuickSteps > 0 {
		if err := l.tabulateForests(); err != nil {
			return err
		}
	}
	if l.Method == SVM {
		return l.fitSVM()
	}
	return l.fitSmooth()
}

func (s Sign) bounds() (low, high float64) {
	low, high = math.Inf(-1), math.Inf(1)
	if s&NonNegative != 0 {
		low = 0
	}
	if s&NonPositive != 0 {
		high = 0
	}
	return low, high
}

func (s Sign) limit(weight float64) float64 {
	low, high := s.bounds()
	return min(max(weight, low), high)
}

// endPass records the least objective so far, and reports whether another pass may follow.
func (l *learner) endPass(objective float64) bool {
	l.Trace = append(l.Trace, objective)
	if l.Progress != nil {
		l.Progress(len(l.Trace), objective)
	}
	if len(l.Trace) >= l.Passes {
		l.Stopped = mrf.StepsDone
	}
	return len(l.Trace) < l.Passes
}

// each runs a job for every example, and gives each the threads that the others leave. It returns the first example's error.
func (l *learner) each(do func(i, threads int) error) error { return l.eachOf(0, len(l.examples), do) }

// eachOf is each for the examples from..to-1.
func (l *learner) eachOf(from, to int, do func(i, threads int) error) error {
	errs := make([]error, to-from)
	threads := max(1, parallel.Workers(l.Threads, math.MaxInt)/max(len(errs), 1))
	parallel.For(l.Threads, len(errs), func(_, i int) {
		if errs[i] = l.ctx.Err(); errs[i] == nil {
			errs[i] = do(from+i, threads)
		}
	})
	for i, err := range errs {
		if err != nil {
			return l.examples[from+i].blame(err)
		}
	}
	return nil
}

// firstAlike returns, for each example, the first that has its Energy.
func (l *learner) firstAlike() []int {
	firsts, seen := make([]int, len(l.examples)), map[Energy]int{}
	for i, example := range l.examples {
		if _, isSeen := seen[example.Energy]; !isSeen {
			seen[example.Energy] = i
		}
		firsts[i] = seen[example.Energy]
	}
	return firsts
}

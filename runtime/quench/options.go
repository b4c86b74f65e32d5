package quench

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// Option adjusts a solve. It overrides the same setting in the solver's text.
type Option func(*request) error

// request is everything about a solve but the model, its data and the solver's own options.
type request struct {
	settings mrf.Settings
	ctx      context.Context
	watch    watchFunc
	start    any
	evidence string
	fixed    map[string]string // the label of each variable, by name
	savedAs  string
	outputs  []string       // every path that SavableAs has named
	reads    []string       // input files beside those of the model, its data and the options
	names    map[string]any // what the solver's text may refer to
	quiet    bool           // no live progress, and no word to the host: one of many runs
	// Of an inference.
	temperature float64
	samples     int
	// outlivesCall says that the caller keeps the instance, and may change the arrays that it was bound to.
	outlivesCall bool
	watchLearn   func() (update func(LearnProgress), end func())
}

func (r *request) apply(options []Option) error {
	for _, option := range options {
		if option == nil {
			continue
		}
		if err := option(r); err != nil {
			return err
		}
	}
	return nil
}

// Start begins from a labeling: a *Result, an Array or nested slices of label values, a map from variable names to
// those, or a path. It is matched by name and shape and scored afresh. A nil *Result means no start.
func Start(labeling any) Option {
	return func(r *request) error {
		if result, ok := labeling.(*Result); !ok || result != nil {
			r.start = labeling
		}
		return nil
	}
}

// Seed fixes the solver's randomness. The default is 0.
func Seed(seed int) Option {
	return func(r *request) error {
		r.settings.Seed = uint64(seed)
		return atLeast("seed", seed, 0)
	}
}

// Time limits the solve. A solver that can go on improving uses all of it.
func Time(limit time.Duration) Option {
	return func(r *request) error {
		if r.settings.Time = limit; limit <= 0 {
			return fmt.Errorf("time must be positive, not %v", limit)
		}
		return nil
	}
}

// Steps limits the solve to a number of steps. With a result's Steps, Seed and Workers, it repeats that result exactly.
func Steps(steps int) Option {
	return func(r *request) error {
		r.settings.Steps = steps
		return atLeast("steps", steps, 1)
	}
}

// Threads limits the cores used, 0 meaning all. It changes only the speed.
func Threads(threads int) Option {
	return func(r *request) error {
		r.settings.Threads = threads
		return atLeast("threads", threads, 0)
	}
}

// Workers sets how many searches run side by side, in the solvers that have several. Unlike Threads, it shapes the result.
// The default is the number of threads under a time limit, and otherwise 2.
func Workers(workers int) Option {
	return func(r *request) error {
		r.settings.Workers = workers
		if workers > mrf.MaxWorkers {
			return fmt.Errorf("workers must be %d or fewer, not %d", mrf.MaxWorkers, workers)
		}
		return atLeast("workers", workers, 1)
	}
}

// WatchLearn calls update a few times a second, from another goroutine, once a fit has run for half a second.
func WatchLearn(update func(LearnProgress)) Option {
	return func(r *request) error {
		r.watchLearn = func() (func(LearnProgress), func()) { return update, func() {} }
		return nil
	}
}

// Context interrupts the solve when it ends. The result is then the best labeling so far.
func Context(ctx context.Context) Option {
	return func(r *request) error {
		r.ctx = ctx
		return nil
	}
}

// Evidence fixes the variables that a UAI evidence file observes.
func Evidence(path string) Option {
	return func(r *request) error {
		r.evidence = path
		return nil
	}
}

// SavableAs refuses before solving, and not after, what Save would refuse: a path that is an input of the run, or
// a format that cannot hold the labeling.
func SavableAs(path string) Option {
	return func(r *request) error {
		r.savedAs, r.outputs = path, append(slices.Clip(r.outputs), path)
		return nil
	}
}

// reading adds to the files that the result may not be saved over.
func reading(files ...string) Option {
	return func(r *request) error {
		r.reads = append(r.reads, files...)
		return nil
	}
}

// Let gives a value to a name in the solver's text: Solve(args, "vcycle(inner = mine)", Let("mine", f)).
func Let(name string, value any) Option {
	return func(r *request) error {
		names := map[string]any{}
		maps.Copy(names, r.names)
		names[name], r.names = value, names
		return nil
	}
}

func atLeast(name string, value, least int) error {
	if value < least {
		return fmt.Errorf("%s must be %d or more, not %d", name, least, value)
	}
	return nil
}

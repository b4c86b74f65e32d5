// Package host is the compiled half of a running cell. Lowered code calls it for all that yaegi is not trusted with:
// interfaces, maps, channels, goroutines, defer and recover, interrupts, and calls of compiled functions.
package host

import (
	"context"
	"io"
	"reflect"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/source"
)

// An Op is an operation on values that lowered code calls as a function.
type Op = func(in []reflect.Value) []reflect.Value

// A Primitive is a quicker form of operation, for those that loops depend on. It takes the addresses of its arguments
// and then of its results, at most four in all. They may lie in a stack, so it must not store them in the heap.
type Primitive = func(_, _, _, _ unsafe.Pointer)

const (
	// grace is how long a stopped cell may stay in compiled code before it is left behind.
	grace = 120 * time.Millisecond
	// patience replaces grace in quench's own functions, which see the interrupt and return their best result.
	patience = 10 * time.Second
	// leniency is how long those functions may go on calling a cell's, as they need to in order to finish.
	leniency = 100 * time.Millisecond
)

// A Runtime is what the running code of one session shares.
type Runtime struct {
	// Stopping is set while any code has to stop. Loops read it without a lock, and then call Poll.
	Stopping bool
	// Offered counts the panics that a deferred call has yet to claim. Unless it or Stopping is set, Enter does nothing.
	Offered atomic.Int32
	// Abandonments counts the runs that have been left behind in compiled code; see Compiled.
	Abandonments atomic.Int32

	latest      func(reflect.Type) reflect.Type
	stdio       stdio
	maps        mapLocks
	recent      [61]atomic.Pointer[thread] // most of threads, to be found without the lock
	memoryLimit func() uint64

	mu      sync.Mutex
	threads map[uintptr]*thread
	runs    map[*run]bool // those that are current or have goroutines
	current *run
}

// A run is one execution of a cell, with the goroutines that it starts.
type run struct {
	stopped chan struct{}
	// The rest is guarded by Runtime.mu.
	cause      *Panic
	stoppedAt  time.Time
	goroutines int
	patient    int // calls under way that deserve patience
	abandoned  bool
	forgotten  bool // what is left of it is stuck in compiled code, so loops need not poll for its sake
	reported   bool // a failure after the cell's end has been printed
}

// A thread is the state of one goroutine. Goroutines that compiled code started have one only when they need it.
type thread struct {
	id         uintptr // of the goroutine, if spawn started it
	run        *run
	panicking  atomic.Bool
	offer      *Defers
	cleanUntil time.Time // until then, deferred calls may run although the run has stopped
}

// New returns a runtime. The function latest gives the present form of a type that cells have added methods to.
func New(stdin io.Reader, stdout, stderr io.Writer, latest func(reflect.Type) reflect.Type) *Runtime {
	r := &Runtime{latest: latest, threads: map[uintptr]*thread{}, runs: map[*run]bool{}, memoryLimit: sync.OnceValue(memoryLimit)}
	r.stdio.connect(stdin, stdout, stderr)
	return r
}

// Execute runs a cell until it ends or is stopped, and returns why it failed, if it did.
func (r *Runtime) Execute(ctx context.Context, cell func()) *Panic {
	run, end := r.begin()
	defer end()
	result := make(chan *Panic, 1)
	owningMaps := func() {
		r.maps.own()
		defer r.maps.disown()
		cell()
	}
	r.spawn(&thread{run: run}, owningMaps, func(p *Panic) { result <- p })
	tick := time.NewTicker(50 * time.Millisecond)
	defer tick.Stop()
	guard := memoryGuard{limit: r.memoryLimit}
	for {
		select {
		case p := <-result:
			result <- p
			if p != nil {
				r.stop(run, p) // as in Go, the goroutines die with the program
			}
			if r.awaitPanics(run); r.causeOf(run) == nil {
				return nil
			}
			return r.wind(run, result)
		case <-run.stopped:
			return r.wind(run, result)
		case <-ctx.Done():
			r.stop(run, interruption())
		case <-tick.C:
			if err := guard.check(); err != nil {
				r.stop(run, &Panic{Value: err, fatal: true})
			}
		}
	}
}

// awaitPanics lets goroutines finish failing: one that defers wg.Done releases the cell before its panic is known.
func (r *Runtime) awaitPanics(run *run) {
	for start := time.Now(); time.Since(start) < grace; time.Sleep(200 * time.Microsecond) {
		panicking := false
		r.mu.Lock()
		for _, t := range r.threads {
			panicking = panicking || t.run == run && t.panicking.Load()
		}
		r.mu.Unlock()
		if !panicking {
			return
		}
	}
}

// wind waits briefly for the goroutines of a stopped run.
func (r *Runtime) wind(run *run, result chan *Panic) *Panic {
	start := time.Now()
	for since, done := start, false; !done; time.Sleep(200 * time.Microsecond) {
		r.mu.Lock()
		if run.patient > 0 && time.Since(start) < patience {
			since = time.Now()
		}
		run.abandoned = time.Since(since) > grace
		if run.abandoned {
			r.Abandonments.Add(1)
		}
		done = run.goroutines == 0 || run.abandoned
		r.mu.Unlock()
	}
	time.AfterFunc(10*grace, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		run.forgotten = true
		r.review()
	})
	cause := r.causeOf(run)
	select {
	case p := <-result:
		if cause.Interrupted() {
			return p // it has the place; or it is nil, as the cell finished anyway
		}
		if p != nil {
			return Locate(cause, p.Place)
		}
	default:
	}
	return cause
}

// Watch lets ctx interrupt cells' functions that compiled code calls, until stop is called.
func (r *Runtime) Watch(ctx context.Context) (stop func()) {
	run, end := r.begin()
	r.addPatience(run, 1)
	release := context.AfterFunc(ctx, func() { r.stop(run, interruption()) })
	return func() { release(); end() }
}

// Close stops all goroutines that cells have started.
func (r *Runtime) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for run := range r.runs {
		r.stopLocked(run, interruption())
	}
}

func (r *Runtime) begin() (started *run, end func()) {
	started = &run{stopped: make(chan struct{})}
	r.mu.Lock()
	defer r.mu.Unlock()
	outer := r.current
	r.current, r.runs[started] = started, true
	return started, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.current = outer
		r.review()
	}
}

func (r *Runtime) stop(run *run, cause *Panic) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopLocked(run, cause)
}

func (r *Runtime) stopLocked(run *run, cause *Panic) {
	if run != nil && run.cause == nil {
		run.cause, run.stoppedAt = cause, time.Now()
		close(run.stopped)
		r.review()
	}
}

func (r *Runtime) causeOf(run *run) *Panic {
	r.mu.Lock()
	defer r.mu.Unlock()
	return run.cause
}

// review forgets finished runs and updates Stopping.
func (r *Runtime) review() {
	stopping := false
	for run := range r.runs {
		if run.goroutines == 0 && run != r.current {
			delete(r.runs, run)
		} else if run.cause != nil && !run.forgotten {
			stopping = true
		}
	}
	setFlag(&r.Stopping, stopping)
}

// setFlag writes a flag that is only a hint: whoever sees it set takes the lock and looks again.
//
//go:norace
//go:noinline
func setFlag(flag *bool, value bool) { *flag = value }

// Poll panics if the calling goroutine has to stop.
func (r *Runtime) Poll() {
	if r.Stopping {
		r.poll(r.self(), leniency)
	}
}

func (r *Runtime) poll(t *thread, leniency time.Duration) {
	r.mu.Lock()
	cause, finishing := t.run.cause, t.run.patient > 0 && time.Since(t.run.stoppedAt) < leniency
	r.mu.Unlock()
	if cause != nil && !finishing && time.Now().After(t.cleanUntil) {
		panic(stopFor(cause))
	}
}

func stopFor(cause *Panic) *Panic {
	if cause.fatal {
		return cause
	}
	return interruption()
}

// abort stops the calling goroutine's run for good, even if compiled code recovers from the panic.
func (r *Runtime) abort(err error) { r.abortAt(source.Place{}, err) }

func (r *Runtime) abortAt(place source.Place, err error) {
	p := &Panic{Value: err, Place: place, fatal: true}
	r.stop(r.self().run, p)
	panic(p)
}

// Compiled makes the call of a compiled function. A stopped cell starts no such call, and one that was left behind in
// it does not go on. A patient call is one of quench's own, which see the interrupt themselves.
func (r *Runtime) Compiled(patient bool, call func()) {
	before := r.Abandonments.Load()
	if patient {
		r.patiently(call)
	} else {
		r.Poll()
		call()
	}
	if r.Abandonments.Load() != before {
		r.StopIfAbandoned()
	}
}

// StopIfAbandoned panics if the calling goroutine's run has been left behind.
func (r *Runtime) StopIfAbandoned() {
	t := r.self()
	r.mu.Lock()
	abandoned := t.run.abandoned
	r.mu.Unlock()
	if abandoned {
		r.poll(t, 0)
	}
}

func (r *Runtime) patiently(call func()) {
	t := r.self()
	r.poll(t, 0)
	r.addPatience(t.run, 1)
	defer r.addPatience(t.run, -1)
	call()
}

func (r *Runtime) addPatience(run *run, calls int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	run.patient += calls
}

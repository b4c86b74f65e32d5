// Package host is the compiled half of a running cell. Lowered code calls it for all that yaegi is not trusted with:
// interfaces, maps, channels, goroutines, defer and recover, interrupts, and calls of compiled functions.
package host

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quench-mrf/quench/runtime/gocell/internal/forge"
)

// An Op is an operation on values that lowered code calls as a function.
type Op = func(in []reflect.Value) []reflect.Value

const (
	// grace is how long a stopped cell may stay in compiled code before it is left behind.
	grace = 120 * time.Millisecond
	// patience replaces grace in quench's own functions, which see the interrupt and return their best result.
	patience = 10 * time.Second
)

// A Runtime is what the running code of one session shares.
type Runtime struct {
	// Stopping is set while any code has to stop. Loops read it without a lock, and then call Poll.
	Stopping bool

	latest      func(reflect.Type) reflect.Type
	stdio       stdio
	offered     atomic.Int32 // panics that a deferred call has yet to claim
	mapLocks    [64]sync.Mutex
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
	goroutines int
	patient    int // calls under way that deserve patience
	abandoned  bool
	reported   bool // a failure after the cell's end has been printed
}

// A thread is the state of one goroutine. Goroutines that compiled code started have one only when they need it.
type thread struct {
	run        *run
	hops       int // see Hop
	dying      *Panic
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
	r.spawn(&thread{run: run}, cell, func(p *Panic) { result <- p })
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
		done = run.goroutines == 0 || run.abandoned
		r.mu.Unlock()
	}
	cause := r.causeOf(run)
	select {
	case p := <-result:
		if cause.Interrupted() {
			return p // it has the place; or it is nil, as the cell finished anyway
		}
		if p != nil {
			return locate(cause, p.Place)
		}
	default:
	}
	return cause
}

// Watch lets ctx interrupt cells' functions that compiled code calls, until stop is called.
func (r *Runtime) Watch(ctx context.Context) (stop func()) {
	run, end := r.begin()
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
		run.cause = cause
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
		} else if run.cause != nil {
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

// spawn runs body on a new goroutine, and then done with its panic, if any.
func (r *Runtime) spawn(t *thread, body func(), done func(*Panic)) {
	r.mu.Lock()
	t.run.goroutines++
	r.runs[t.run] = true
	r.review()
	r.mu.Unlock()
	go func() {
		id := forge.Goroutine()
		r.mu.Lock()
		r.threads[id] = t
		r.mu.Unlock()
		defer func() {
			done(t.dying)
			r.mu.Lock()
			defer r.mu.Unlock()
			delete(r.threads, id)
			t.run.goroutines--
			r.review()
		}()
		t.dying = catch(body)
	}()
}

// self returns the calling goroutine's thread. One that compiled code started belongs to the current run.
func (r *Runtime) self() *thread {
	r.mu.Lock()
	defer r.mu.Unlock()
	if t := r.threads[forge.Goroutine()]; t != nil {
		return t
	}
	if r.current == nil {
		return &thread{run: &run{stopped: make(chan struct{})}}
	}
	return &thread{run: r.current}
}

// Go is the go statement. A panic stops the run; if the cell has ended, it is also reported.
func (r *Runtime) Go(body func()) { r.goIn(r.self().run, body) }

func (r *Runtime) goIn(run *run, body func()) {
	r.spawn(&thread{run: run}, body, func(p *Panic) {
		if p != nil {
			r.fail(run, p)
		}
	})
}

func (r *Runtime) fail(run *run, p *Panic) {
	r.mu.Lock()
	unheard := run != r.current && !run.reported && !p.Interrupted()
	run.reported = run.reported || unheard
	r.stopLocked(run, p)
	r.mu.Unlock()
	if unheard {
		fmt.Fprintf(r.stdio.stderr, "a goroutine of an earlier cell failed: %v\n", p)
	}
}

// Poll panics if the calling goroutine has to stop.
func (r *Runtime) Poll() {
	if !r.Stopping {
		return
	}
	if t := r.self(); time.Now().After(t.cleanUntil) {
		if cause := r.causeOf(t.run); cause != nil {
			panic(stopFor(cause))
		}
	}
}

func stopFor(cause *Panic) *Panic {
	if cause.fatal {
		return cause
	}
	return interruption()
}

// abort stops the calling goroutine's run for good, even if compiled code recovers from the panic.
func (r *Runtime) abort(err error) {
	p := &Panic{Value: err, fatal: true}
	r.stop(r.self().run, p)
	panic(p)
}

// Compiled wraps the call of a compiled function. A stopped cell starts no such call, and one that was left behind
// in it does not go on.
func (r *Runtime) Compiled(call Op, patient bool) Op {
	return func(in []reflect.Value) []reflect.Value {
		r.Poll()
		run := r.self().run
		if patient {
			r.addPatience(run, 1)
			defer r.addPatience(run, -1)
		}
		out := call(in)
		r.mu.Lock()
		abandoned := run.abandoned
		r.mu.Unlock()
		if abandoned {
			r.Poll()
		}
		return out
	}
}

func (r *Runtime) addPatience(run *run, calls int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	run.patient += calls
}

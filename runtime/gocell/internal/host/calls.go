package host

import (
	"errors"
	"reflect"
	"runtime"
	"time"

	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

// Go ends the process when a stack overflows, and a panic through n of yaegi's frames takes time n². So deep
// recursion hops to a new goroutine whenever a stack has reached stackPerHop, and the hops are counted.
const (
	stackPerHop = 112 << 10
	maxHops     = 4096
)

// Enter begins a function that calls others and does not recover. If it returns true, the function has to Hop.
func (r *Runtime) Enter() bool {
	r.Poll()
	if r.offered.Load() > 0 {
		r.Claim() // only the deferred function itself may recover
	}
	return rtabi.StackUsed() > stackPerHop
}

// Hop calls a function on a fresh stack, and waits for it.
func (r *Runtime) Hop(fn reflect.Value, in []reflect.Value) (out []reflect.Value) {
	parent := r.self()
	if parent.hops == maxHops {
		r.abort(errors.New("stack overflow: the recursion is endless, or too deep for a cell"))
	}
	result, returned := make(chan *Panic), false
	child := &thread{run: parent.run, hops: parent.hops + 1, cleanUntil: parent.cleanUntil}
	r.spawn(child, func() { out, returned = fn.Call(in), true }, func(p *Panic) { result <- p })
	p := <-result
	if returned {
		return out
	}
	if p == nil || p.fatal && parent.hops > 0 { // nothing here could recover, so take the quick way out
		parent.dying = p
		runtime.Goexit()
	}
	panic(p)
}

// Defers holds the deferred calls of one call of a function, and its panic.
type Defers struct {
	calls []func()
	panic *Panic
}

// Add is the defer statement.
func (d *Defers) Add(call func()) { d.calls = append(d.calls, call) }

// AddRecover is defer recover(), which never stops the function's own panic.
func (d *Defers) AddRecover(claimed *Defers) {
	d.Add(func() {
		if d.panic == nil {
			claimed.Recover()
		}
	})
}

// Recover is the built-in recover, for a function that claimed d, which may be nil.
func (d *Defers) Recover() any {
	if d == nil || d.panic == nil || d.panic.fatal {
		return nil
	}
	value := d.panic.Value
	d.panic = nil
	return value
}

// Claim begins a function that recovers. It returns the list from which the function was called, if that is panicking.
func (r *Runtime) Claim() *Defers {
	if r.offered.Load() == 0 {
		return nil
	}
	t := r.self()
	d := t.offer
	if d != nil {
		t.offer = nil
		r.offered.Add(-1)
	}
	return d
}

// Protect runs the body of a function, and then the calls that it deferred.
func (r *Runtime) Protect(body func(*Defers)) {
	d := new(Defers)
	defer r.unwind(d) // deferred, as the body may call runtime.Goexit
	d.panic = catch(func() { body(d) })
}

func (r *Runtime) unwind(d *Defers) {
	if d.panic == nil && !r.Stopping && len(d.calls) == 0 {
		return
	}
	t, release := r.attach()
	defer release()
	if t.cleanUntil.IsZero() && r.causeOf(t.run) != nil {
		t.cleanUntil = time.Now().Add(grace / 2)
	}
	for len(d.calls) > 0 && (d.panic == nil || !isExit(d.panic)) {
		call := d.calls[len(d.calls)-1]
		d.calls = d.calls[:len(d.calls)-1]
		if d.panic != nil {
			t.offer = d
			t.panicking.Store(true)
			r.offered.Add(1)
		}
		p := catch(call)
		r.Claim()
		if p != nil && (d.panic == nil || !d.panic.fatal) {
			d.panic = p
		}
	}
	t.panicking.Store(d.panic != nil)
	if d.panic != nil && t.dying == nil {
		panic(d.panic)
	}
}

// attach is like self, but makes later calls of self find the same thread.
func (r *Runtime) attach() (t *thread, release func()) {
	t, id := r.self(), rtabi.Goroutine()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.threads[id] == t {
		return t, func() {}
	}
	r.threads[id] = t
	return t, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.threads, id)
	}
}

// Bind returns the operation that makes a closure: a function of the given type that calls the one in slot with the
// operation's arguments before its own.
func Bind(slot reflect.Value, signature reflect.Type) Op {
	return func(bound []reflect.Value) []reflect.Value {
		return one(reflect.MakeFunc(signature, func(in []reflect.Value) []reflect.Value {
			return slot.Call(append(bound[:len(bound):len(bound)], in...))
		}))
	}
}

func one(v reflect.Value) []reflect.Value { return []reflect.Value{v} }

package host

import (
	"errors"
	"reflect"
	"time"

	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
	"github.com/quench-mrf/quench/runtime/gocell/internal/source"
)

// stackLimit is a little under the largest stack that Go allows, 512 MB, beyond which it ends the process.
const stackLimit = 480 << 20

// StackRoom returns the bytes of stack that the calling goroutine may still use.
func StackRoom() int { return stackLimit - int(rtabi.StackUsed()) }

// Overflow stops the run of a goroutine that has no room left.
func (r *Runtime) Overflow(place source.Place) {
	r.abortAt(place, errors.New("stack overflow: the recursion is endless, or too deep for a cell"))
}

// Enter begins a function that calls others and does not recover.
func (r *Runtime) Enter() {
	r.Poll()
	r.Claim() // only the deferred function itself may recover
}

// Defers holds the deferred calls of one call of a function, and its panic.
type Defers struct {
	calls []func()
	panic *Panic
}

// Add is the defer statement.
func (d *Defers) Add(call func()) { d.calls = append(d.calls, call) }

func (d *Defers) pop() func() {
	call := d.calls[len(d.calls)-1]
	d.calls = d.calls[:len(d.calls)-1]
	return call
}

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
	if r.Offered.Load() == 0 {
		return nil
	}
	t := r.self()
	d := t.offer
	if d != nil {
		t.offer = nil
		r.Offered.Add(-1)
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
	for d.panic == nil && !r.Stopping {
		if len(d.calls) == 0 {
			return
		}
		d.panic = catch(d.pop())
	}
	t, release := r.attach()
	defer release()
	if t.cleanUntil.IsZero() && r.causeOf(t.run) != nil {
		t.cleanUntil = time.Now().Add(grace / 2)
	}
	for len(d.calls) > 0 && (d.panic == nil || !isExit(d.panic)) {
		call := d.pop()
		if d.panic != nil {
			t.offer = d
			t.panicking.Store(true)
			r.Offered.Add(1)
		}
		p := catch(call)
		r.Claim()
		if p != nil && (d.panic == nil || !d.panic.fatal) {
			d.panic = p
		}
	}
	t.panicking.Store(d.panic != nil)
	if d.panic != nil {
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

// Bind returns the operation that makes a closure for yaegi: a function of the given type that calls another with the
// operation's arguments before its own.
func Bind(fn reflect.Value, signature reflect.Type) Op {
	return func(bound []reflect.Value) []reflect.Value {
		return one(reflect.MakeFunc(signature, func(in []reflect.Value) []reflect.Value {
			return fn.Call(append(bound[:len(bound):len(bound)], in...))
		}))
	}
}

func one(v reflect.Value) []reflect.Value { return []reflect.Value{v} }

package host

import (
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

// spawn runs body on a new goroutine, and then done with its panic, if any.
func (r *Runtime) spawn(t *thread, body func(), done func(*Panic)) {
	r.maps.disown()
	r.mu.Lock()
	t.run.goroutines++
	if t.run.goroutines == 1 {
		r.runs[t.run] = true
		r.review()
	}
	r.mu.Unlock()
	go func() {
		growStack()
		id := rtabi.Goroutine()
		t.id = id
		r.mu.Lock()
		r.threads[id] = t
		r.mu.Unlock()
		r.recentAt(id).Store(t)
		var failure *Panic
		defer func() { // deferred, as the body may call runtime.Goexit
			done(failure)
			r.recentAt(id).CompareAndSwap(t, nil)
			r.mu.Lock()
			defer r.mu.Unlock()
			delete(r.threads, id)
			t.run.goroutines--
			if t.run.goroutines == 0 {
				r.review()
			}
		}()
		failure = catch(body)
	}()
}

// growStack makes the stack as large as a few calls of a cell's functions need, while there is little on it to copy.
//
//go:noinline
func growStack() {
	var room [6 << 10]byte
	rtabi.Hide(unsafe.Pointer(&room))
}

func (r *Runtime) recentAt(id uintptr) *atomic.Pointer[thread] {
	return &r.recent[id%uintptr(len(r.recent))]
}

// self returns the calling goroutine's thread. One that compiled code started belongs to the current run.
func (r *Runtime) self() *thread {
	id := rtabi.Goroutine()
	if t := r.recentAt(id).Load(); t != nil && t.id == id {
		return t
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if t := r.threads[id]; t != nil {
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

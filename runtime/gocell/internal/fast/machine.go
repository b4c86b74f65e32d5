package fast

import (
	"reflect"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
	"github.com/quench-mrf/quench/runtime/gocell/internal/source"
)

// A machine runs one call from outside, and all the calls within this package that it leads to. Those do not recurse in
// Go: their frames follow each other in chunks of the stack, and the machine goes from step to step.
type machine struct {
	toFrame      int // from the machine to the present frame; see rtabi.Run
	step         *step
	abandonments int32 // what host.Runtime.Abandonments was before machine code last called the library
	runtime      *host.Runtime
	// The arguments, and later the results, are in one of these.
	registers *rtabi.Registers
	values    []reflect.Value
}

func (m *machine) frame() frame { return unsafe.Add(unsafe.Pointer(m), m.toFrame) }

func distance(from, to unsafe.Pointer) int { return int(uintptr(to) - uintptr(from)) }

// attempt runs the machine, and returns its panic with a place.
func (m *machine) attempt() (failure *host.Panic) {
	returned := false
	defer func() {
		if returned {
			return
		}
		if cause := recover(); cause != nil {
			failure = host.Locate(cause, m.place())
		}
	}()
	m.run()
	returned = true
	return nil
}

// place returns where the present step is in a cell or, if it is in none, where the nearest call that led to it is.
func (m *machine) place() source.Place {
	s, h := m.step, (*block)(m.frame())
	for s.place.Cell == nil && h.back != nil {
		s, h = h.back, (*block)(unsafe.Add(unsafe.Pointer(h), h.toCaller))
	}
	return s.place
}

// run takes steps until the first function returns. Machine code takes as many as it can, and leaves the others to this loop.
func (m *machine) run() {
	f, s := m.frame(), m.step
	for {
		if s.native != 0 {
			m.runNative(s.native)
			f, s = m.frame(), m.step
		}
		m.step = s
		switch h := (*block)(f); s.kind {
		case acting:
			s.action(f)
			s = s.next
		case testing:
			if s.polls && m.runtime.Stopping {
				m.runtime.Poll()
			}
			if s.test(f) {
				s = s.next
			} else {
				s = s.otherwise
			}
		case calling:
			if f, s = m.call(f, s); s == nil {
				m.extend(h)
				return
			}
		case resuming:
			m.resume(f, s)
			s = s.next
		case returning:
			if h.back == nil {
				return
			}
			f, s = unsafe.Add(f, h.toCaller), h.back
			m.toFrame += h.toCaller
		}
	}
}

// call takes the first step of a call, and returns what comes next. That is no step if there is no room for the callee.
func (m *machine) call(f frame, s *step) (frame, *step) {
	h, site := (*block)(f), s.call
	closure, size := site.callee.get(f), site.size
	if closure == nil {
		panic(host.NilDereference)
	}
	var code *code
	closure, target := rtabi.Resolve(closure)
	if target != nil {
		code = (*Function)(unsafe.Pointer(target)).compiled()
		size = code.size
	}
	for h.toNext+size > h.toLimit {
		end := (*chunkEnd)(unsafe.Add(f, h.toLimit))
		if end.followingSize == 0 {
			return f, nil
		}
		h.toNext = h.toLimit + end.toFollowing
		h.toLimit = h.toNext + end.followingSize
	}
	next := unsafe.Add(f, h.toNext)
	for _, pass := range site.arguments {
		pass(next, f)
	}
	if code == nil {
		site.foreign(closure, next)
		return f, s.next
	}
	callee := (*block)(next)
	callee.toCaller, callee.toNext, callee.toLimit = -h.toNext, size, h.toLimit-h.toNext
	callee.closure, callee.code, callee.back = closure, code, s.next
	m.toFrame += h.toNext
	return next, code.first
}

func (m *machine) resume(f frame, s *step) {
	if seen := m.runtime.Abandonments.Load(); s.polls && seen != m.abandonments {
		m.abandonments = seen
		m.runtime.StopIfAbandoned()
	}
	callee := unsafe.Add(f, (*block)(f).toNext)
	for _, receive := range s.call.results {
		receive(f, callee)
	}
}

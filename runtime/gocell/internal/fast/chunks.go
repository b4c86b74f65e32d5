package fast

import (
	"runtime"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

// A chunk is room for frames.
type chunk[Blocks any] struct {
	blocks Blocks
	end    chunkEnd
}

// A chunkEnd leads to the following chunk, which stays until the machine is done, so calls that go back and forth
// between two chunks cost little more than others.
type chunkEnd struct{ toFollowing, followingSize int }

// start runs a function in a first chunk, which is small because it has to be cleared for each call from outside.
func (m *machine) start(fn *Function, closure *rtabi.Closure) {
	code := fn.compiled()
	blocks := code.size / blockSize
	if code.calls {
		blocks += 2 // room for a callee and its own, which spares most short calls a second chunk
	}
	switch {
	case blocks <= 1:
		startIn[[1]block](m, fn, closure, code)
	case blocks <= 4:
		startIn[[4]block](m, fn, closure, code)
	case blocks <= 8:
		startIn[[8]block](m, fn, closure, code)
	default:
		startIn[[mostBlocks]block](m, fn, closure, code)
	}
}

//go:noinline
func startIn[Blocks any](m *machine, fn *Function, closure *rtabi.Closure, code *code) {
	var c chunk[Blocks]
	f := rtabi.Hide(unsafe.Pointer(&c))
	h := (*block)(f)
	h.toNext, h.toLimit, h.closure, h.code = code.size, int(unsafe.Sizeof(c.blocks)), unsafe.Pointer(closure), code
	m.toFrame, m.step = distance(unsafe.Pointer(m), f), code.first
	m.checkStack()
	if m.registers != nil {
		fn.signature.convention.TakeArguments(f, m.registers)
	} else {
		storeValues(f, fn.signature.params, m.values)
	}
	if failure := m.attempt(); failure != nil {
		panic(failure)
	}
	if m.registers != nil {
		fn.signature.convention.GiveResults(m.registers, f)
	} else {
		m.values = loadValues(f, fn.signature.results)
	}
	runtime.KeepAlive(&c)
}

func (m *machine) checkStack() {
	if host.StackRoom() < 0 {
		m.runtime.Overflow(m.place())
	}
}

// extend adds a chunk after the one in which a frame has found no room, and runs the machine to its end.
func (m *machine) extend(h *block) {
	m.checkStack()
	end := (*chunkEnd)(unsafe.Add(unsafe.Pointer(h), h.toLimit))
	// A recursion that has already filled a chunk gets larger ones, so that it returns to Go less often.
	if used := distance(unsafe.Pointer(end), unsafe.Pointer(m)); used > mostBlocks*blockSize {
		extendBy[[8 * mostBlocks]block](m, end)
	} else {
		extendBy[[mostBlocks]block](m, end)
	}
}

//go:noinline
func extendBy[Blocks any](m *machine, previous *chunkEnd) {
	var c chunk[Blocks]
	*previous = chunkEnd{distance(unsafe.Pointer(previous), rtabi.Hide(unsafe.Pointer(&c))), int(unsafe.Sizeof(c.blocks))}
	m.run()
	runtime.KeepAlive(&c)
}

package fast

import (
	"runtime"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

// A transfer moves an argument or a result between two frames.
type transfer = func(to, from frame)

// A call is a place where a function is called.
type call struct{ arguments, results []transfer }

func (c *compiler) call(s *ir.Call) action {
	signature, site := signatureOf(s.Func.Type), &call{}
	for i, arg := range s.Args {
		site.arguments = append(site.arguments, c.pass(signature.params[i], arg))
	}
	for i, result := range s.Results {
		site.results = append(site.results, c.receive(result, signature.results[i]))
	}
	callee, foreign, place := value[unsafe.Pointer](c, s.Func), c.foreign(s, signature), s.Place
	run := func(f frame) {
		closure, code := callee.get(f), foreign
		if closure == nil {
			host.Throw(place, host.NilDereference)
		}
		if target := rtabi.TargetOf(closure); target != nil {
			code = (*Function)(unsafe.Pointer(target)).compiled()
		}
		if code.blocks > 1 {
			site.enter(f, closure, code)
			return
		}
		var small block
		site.run(f, rtabi.Hide(unsafe.Pointer(&small)), closure, code)
		runtime.KeepAlive(&small)
	}
	if s.Callee == ir.Unplaced && place.Cell != nil {
		return func(f frame) { host.Guard(place, func() { run(f) }) }
	}
	return run
}

func (c *compiler) pass(to slot, from *ir.Expr) transfer {
	if !to.indirect {
		return classOf(to.Type).pass(c, to.Offset, from)
	}
	address, offset := c.address(from), to.Offset
	return func(to, from frame) { *(*unsafe.Pointer)(unsafe.Add(to, offset)) = address.get(from) }
}

func (c *compiler) receive(to *ir.Expr, from slot) transfer {
	if !from.indirect {
		return classOf(from.Type).receive(c, to, from.Offset)
	}
	t, address, offset := rtabi.TypeOf(from.Type), c.address(to), from.Offset
	return func(to, from frame) { t.Move(address.get(to), *(*unsafe.Pointer)(unsafe.Add(from, offset))) }
}

// foreign returns the code that stands in for a callee that is not of this package: its one step makes the real call.
func (c *compiler) foreign(s *ir.Call, signature *signature) *code {
	invoke := func(f frame) {
		fn := (*rtabi.Closure)((*block)(f).closure).As(signature.typ)
		storeValues(f, signature.results, fn.Call(loadValues(f, signature.params)))
	}
	if convention := signature.convention; convention != nil {
		invoke = func(f frame) { convention.Call((*block)(f).closure, f) }
	}
	place, session, patient := s.Place, c.runtime, s.Callee == ir.Patient
	guarded := func(f frame) { host.Guard(place, func() { invoke(f) }) }
	if s.Callee == ir.Compiled || patient {
		guarded = func(f frame) { session.Compiled(place, patient, func() { invoke(f) }) }
	}
	return &code{first: &step{action: guarded}, blocks: signature.layout.blocks(), runtime: session, place: place}
}

// enter runs code in a frame of its size.
func (site *call) enter(caller frame, closure unsafe.Pointer, code *code) {
	switch {
	case code.blocks <= 1:
		enterWith[block](site, caller, closure, code)
	case code.blocks <= 2:
		enterWith[doubleBlock](site, caller, closure, code)
	case code.blocks <= 4:
		enterWith[[2]doubleBlock](site, caller, closure, code)
	case code.blocks <= 8:
		enterWith[[4]doubleBlock](site, caller, closure, code)
	case code.blocks <= 16:
		enterWith[[8]doubleBlock](site, caller, closure, code)
	default:
		enterWith[[mostBlocks / 2]doubleBlock](site, caller, closure, code)
	}
}

//go:noinline
func enterWith[Frame any](site *call, caller frame, closure unsafe.Pointer, code *code) {
	var f Frame
	site.run(caller, rtabi.Hide(unsafe.Pointer(&f)), closure, code)
	runtime.KeepAlive(&f)
}

// run fills a new frame, takes the function's steps, and hands over its results.
func (site *call) run(caller, f frame, closure unsafe.Pointer, code *code) {
	for _, pass := range site.arguments {
		pass(f, caller)
	}
	room := *(*int)(caller) - int(uintptr(caller)-uintptr(f))
	(*block)(f).room, (*block)(f).closure = room, closure
	if room < 0 {
		code.runtime.Overflow(code.place)
	}
	if code.enters && code.runtime.Alert() {
		code.runtime.Enter(code.place)
	}
	for _, guard := range code.guards {
		if *guard.Value {
			guard.Fail()
		}
	}
	for s := code.first; s != nil; {
		if s.action != nil {
			s.action(f)
			s = s.next
			continue
		}
		if s.poll != nil && code.runtime.Stopping {
			code.runtime.PollAt(*s.poll)
		}
		if s.test(f) {
			s = s.next
		} else {
			s = s.otherwise
		}
	}
	for _, receive := range site.results {
		receive(caller, f)
	}
}

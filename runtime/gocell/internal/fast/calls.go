package fast

import (
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

// A transfer moves an argument or a result between two frames.
type transfer = func(to, from frame)

// A call is a place where a function is called. It takes two steps: one to the callee, and one to come back.
type call struct {
	callee             *operand[unsafe.Pointer]
	signature          *signature
	size               int // of a frame for just the arguments and the results
	arguments, results []transfer
	// foreign calls a function that is not of this package, with the arguments in a frame.
	foreign func(fn unsafe.Pointer, f frame)
}

func (c *compiler) call(s *ir.Call) *call {
	signature := signatureOf(s.Func.Type)
	site := &call{callee: value[unsafe.Pointer](c, s.Func), signature: signature, size: signature.layout.size(),
		foreign: c.foreign(s, signature)}
	for i, arg := range s.Args {
		site.arguments = append(site.arguments, c.pass(signature.params[i], arg))
	}
	for i, result := range s.Results {
		site.results = append(site.results, c.receive(result, signature.results[i]))
	}
	return site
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

func (c *compiler) foreign(s *ir.Call, signature *signature) func(unsafe.Pointer, frame) {
	invoke := func(fn unsafe.Pointer, f frame) {
		results := (*rtabi.Closure)(fn).As(signature.typ).Call(loadValues(f, signature.params))
		storeValues(f, signature.results, results)
	}
	if signature.convention != nil {
		invoke = signature.convention.Call
	}
	if s.Callee != ir.Compiled && s.Callee != ir.Patient {
		return invoke
	}
	runtime, patient := c.runtime, s.Callee == ir.Patient
	return func(fn unsafe.Pointer, f frame) { runtime.Compiled(patient, func() { invoke(fn, f) }) }
}

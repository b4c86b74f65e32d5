package fast

import (
	"fmt"
	"slices"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
	"github.com/quench-mrf/quench/runtime/gocell/internal/source"
)

// code is a compiled function.
type code struct {
	first *step
	size  int // of its frame
	calls bool
	keep  []any // what its machine code has the addresses of
}

// A step is a node of a function's flow graph.
type step struct {
	kind            stepKind
	polls           bool // a test first lets an interrupt in; after a call of the library, the cell may have been left behind
	action          action
	test            func(frame) bool
	call            *call
	next, otherwise *step
	native          uintptr // the address of its machine code, if it has any
	place           source.Place
	statement       ir.Statement // nil for a function's first and last step
}

type stepKind uint8

const (
	acting stepKind = iota
	testing
	calling
	resuming
	returning
)

type action = func(frame)

// A compiler compiles one function.
type compiler struct {
	runtime *host.Runtime
	source  *ir.Function
	layout  layout
	offsets map[*ir.Storage]uintptr
	inHeap  map[*ir.Storage]*ir.Expr
}

func compile(source *ir.Function, fn *Function, native bool) *code {
	c := &compiler{runtime: fn.runtime, source: source}
	steps := c.link(c.layOut(source, fn, growTrees(source.Body)))
	compiled := &code{first: steps[0], size: c.layout.size(), calls: slices.ContainsFunc(steps, func(s *step) bool { return s.kind == calling })}
	if native {
		c.translate(compiled, steps)
	}
	return compiled
}

// link makes the flow graph, in which labels and plain jumps are only edges. It returns the steps in the body's order.
func (c *compiler) link(body []ir.Statement) []*step {
	own, labels, last := make([]step, len(body)), map[*ir.Label]int{}, &step{kind: returning}
	for i, s := range body {
		if label, ok := s.(*ir.Label); ok {
			labels[label] = i
		}
	}
	reach := func(i int) *step { // a cycle of jumps has a poll in it, so this ends
		for ; i < len(body); i++ {
			if jump, ok := body[i].(*ir.Jump); ok && jump.If == nil {
				i = labels[jump.To]
			} else if _, isLabel := body[i].(*ir.Label); !isLabel {
				return &own[i]
			}
		}
		return last
	}
	steps := []*step{{action: c.entrance(), next: reach(0), place: c.source.Place}}
	for i, statement := range body {
		s := &own[i]
		if reach(i) != s {
			continue
		}
		s.statement, s.next, steps = statement, reach(i+1), append(steps, s)
		switch statement := statement.(type) {
		case *ir.Poll:
			s.kind, s.test, s.polls, s.place = testing, func(frame) bool { return true }, true, statement.Place
		case *ir.Jump:
			s.kind, s.test, s.next, s.otherwise = testing, function[bool](c, statement.If), reach(labels[statement.To]), s.next
			if !statement.Wanted {
				s.next, s.otherwise = s.otherwise, s.next
			}
		case *ir.Call:
			s.kind, s.call, s.place = calling, c.call(statement), statement.Place
			back := *s
			back.kind, back.polls = resuming, statement.Callee == ir.Compiled
			s.next, steps = &back, append(steps, &back)
		case *ir.Primitive:
			s.action, s.place = c.primitive(statement), statement.Place
		default:
			s.action = c.action(statement)
		}
	}
	for _, s := range steps { // a poll mostly leads to a loop's test, and can do that test itself
		if _, isPoll := s.statement.(*ir.Poll); isPoll && s.next.otherwise != nil {
			s.test, s.statement, s.next, s.otherwise = s.next.test, s.next.statement, s.next.next, s.next.otherwise
		}
	}
	return append(steps, last)
}

// entrance returns the action with which a call of the function begins.
func (c *compiler) entrance() action {
	runtime, enters, guards := c.runtime, c.source.Enters, c.source.Guards
	return func(frame) {
		if enters && (runtime.Stopping || runtime.Offered.Load() > 0) {
			runtime.Enter()
		}
		for _, guard := range guards {
			if *guard.Value {
				guard.Fail()
			}
		}
	}
}

func (c *compiler) action(s ir.Statement) action {
	switch s := s.(type) {
	case *ir.Assign:
		return classOf(s.To.Type).assign(c, s.To, s.From)
	case *ir.Update:
		return classOf(s.To.Type).(updater).update(c, s)
	case *ir.Require:
		return func(frame) {
			if !*s.Value {
				s.Fail()
			}
		}
	}
	panic(fmt.Sprintf("unexpected %T", s))
}

// primitiveOperands is how many addresses every host.Primitive takes, whether it uses them or not.
const primitiveOperands = 4

func (c *compiler) primitive(s *ir.Primitive) action {
	at, run := new([primitiveOperands]address), s.Run
	for i, e := range slices.Concat(s.Args, s.Results) {
		at[i] = c.address(e)
	}
	return func(f frame) { run(at[0].get(f), at[1].get(f), at[2].get(f), at[3].get(f)) }
}

package fast

import (
	"fmt"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
	"github.com/quench-mrf/quench/runtime/gocell/internal/source"
)

// code is a compiled function.
type code struct {
	first   *step
	blocks  int // of its frame
	guards  []ir.Flag
	enters  bool
	runtime *host.Runtime
	place   source.Place
}

// A step is an action or a test. The function returns when there is no next step.
type step struct {
	action          action
	next, otherwise *step
	test            func(frame) bool
	poll            *source.Place // where the test lets an interrupt in, unless nil
}

type action = func(frame)

// A compiler compiles one function.
type compiler struct {
	runtime *host.Runtime
	layout  layout
	offsets map[*ir.Storage]uintptr
	inHeap  map[*ir.Storage]*ir.Expr
}

func compile(source *ir.Function, fn *Function, runtime *host.Runtime) *code {
	c := &compiler{runtime: runtime}
	body := c.layOut(source, fn, growTrees(source.Body))
	return &code{first: c.link(body), blocks: c.layout.blocks(), guards: source.Guards, enters: source.Enters, runtime: runtime, place: source.Place}
}

// link makes the flow graph, in which labels and plain jumps are only edges, and returns its first step.
func (c *compiler) link(body []ir.Statement) *step {
	steps, labels := make([]step, len(body)), map[*ir.Label]int{}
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
				return &steps[i]
			}
		}
		return nil
	}
	for i, s := range body {
		switch s := s.(type) {
		case *ir.Label:
		case *ir.Poll:
			steps[i] = step{test: func(frame) bool { return true }, next: reach(i + 1), poll: &s.Place}
		case *ir.Jump:
			if s.If == nil {
				continue
			}
			condition, wanted := s.If, s.Wanted
			if condition.Op == ir.Unary {
				condition, wanted = condition.Args[0], !wanted
			}
			steps[i] = step{test: function[bool](c, condition), next: reach(labels[s.To]), otherwise: reach(i + 1)}
			if !wanted {
				steps[i].next, steps[i].otherwise = steps[i].otherwise, steps[i].next
			}
		default:
			steps[i] = step{action: c.action(s), next: reach(i + 1)}
		}
	}
	for i, s := range body { // a poll mostly leads to a loop's test, and can do that test itself
		if poll, ok := s.(*ir.Poll); ok && steps[i].next != nil && steps[i].next.test != nil {
			steps[i] = *steps[i].next
			steps[i].poll = &poll.Place
		}
	}
	return reach(0)
}

func (c *compiler) action(s ir.Statement) action {
	switch s := s.(type) {
	case *ir.Assign:
		return classOf(s.To.Type).assign(c, s.To, s.From)
	case *ir.Update:
		return classOf(s.To.Type).(updater).update(c, s)
	case *ir.Call:
		return c.call(s)
	case *ir.Primitive:
		return c.primitive(s)
	case *ir.Require:
		return func(frame) {
			if !*s.Value {
				s.Fail()
			}
		}
	}
	panic(fmt.Sprintf("unexpected %T", s))
}

func (c *compiler) primitive(s *ir.Primitive) action {
	var at [4]address
	for i, e := range append(s.Args[:len(s.Args):len(s.Args)], s.Results...) {
		at[i] = c.address(e)
	}
	run, place, p := s.Run, s.Place, &at
	if place.Cell == nil {
		return func(f frame) { run(p[0].get(f), p[1].get(f), p[2].get(f), p[3].get(f)) }
	}
	return func(f frame) {
		if failure := attempt(run, p[0].get(f), p[1].get(f), p[2].get(f), p[3].get(f)); failure != nil {
			panic(host.Locate(failure, place))
		}
	}
}

func attempt(run host.Primitive, a, b, c, d unsafe.Pointer) (failure any) {
	returned := false
	defer func() {
		if !returned {
			failure = recover()
		}
	}()
	run(a, b, c, d)
	returned = true
	return nil
}

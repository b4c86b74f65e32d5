package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"unicode/utf8"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
)

// loop emits a loop. Its head may jump to the label that it is given, to end it.
func (f *function) loop(label string, head func(end string), body *ast.BlockStmt, step func()) {
	top, b := f.newLabel(), breakable{label, f.newTarget(), f.newTarget()}
	f.loops++
	f.mark(top)
	head(b.end.label)
	f.within(b, body.List)
	f.mark(b.next.label)
	step()
	f.at(body.Lbrace)
	f.poll()
	f.goTo(top)
	f.mark(b.end.label)
	f.loops--
}

func (f *function) forStatement(s *ast.ForStmt, label string) {
	f.loops++
	f.statement(s.Init, "")
	f.loops--
	f.loop(label, func(end string) {
		if s.Cond != nil {
			f.branch(s.Cond, false, end)
		}
	}, s.Body, func() {
		if init, ok := s.Init.(*ast.AssignStmt); ok && init.Tok == token.DEFINE {
			for _, name := range init.Lhs {
				f.renew(f.source.Info.Defs[name.(*ast.Ident)])
			}
		}
		f.statement(s.Post, "")
	})
}

// setRangeVariables begins an iteration.
func (f *function) setRangeVariables(s *ast.RangeStmt, values ...operand) {
	defer f.release(len(f.busy))
	f.hoist(s.Key, s.Value)
	left := []ast.Expr{s.Key, s.Value}[:min(len(values), 2)]
	if s.Tok != token.DEFINE {
		f.assign(left, values)
		return
	}
	for i := range left { // new variables cannot affect each other
		f.assign(left[i:i+1], values[i:i+1])
	}
}

func (f *function) rangeStatement(s *ast.RangeStmt, label string) {
	t := f.typeOf(s.X)
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	blank, _ := s.Value.(*ast.Ident)
	wantsValue := s.Value != nil && (blank == nil || blank.Name != "_")
	if array, ok := t.Underlying().(*types.Array); ok && !wantsValue {
		before := len(f.hoisted)
		if f.hoist(s.X); len(f.hoisted) > before { // it is evaluated only if it has calls
			f.operand(s.X)
		}
		f.count(s, label, f.integer(int(array.Len())), nil)
		return
	}
	over := f.copyOf(f.value(s.X))
	f.at(s.X.Pos())
	switch t := t.Underlying().(type) {
	case *types.Array, *types.Slice:
		var element func(operand) operand
		if wantsValue {
			element = func(i operand) operand { return f.element(f.sequence(over), i) }
		}
		f.count(s, label, f.length("len", over), element)
	case *types.Map:
		iterator := f.host(host.MapRange, []operand{over}, anyType)[0]
		f.iterate(s, label, func() []operand {
			return f.host(f.runtime.MapNext, []operand{over, iterator}, t.Key(), t.Elem(), boolType)
		})
	case *types.Chan:
		f.iterate(s, label, func() []operand { return f.receive(over) })
	case *types.Signature:
		f.rangeOverFunction(s, label, over, t.Params().At(0).Type())
	default:
		if is(t, types.IsString) {
			f.rangeOverString(s, label, over)
		} else {
			f.count(s, label, over, nil)
		}
	}
}

// count loops from zero up to a limit.
func (f *function) count(s *ast.RangeStmt, label string, limit operand, element func(index operand) operand) {
	i := f.compute(limit.typ, f.zero(limit.typ).code)
	f.loop(label, func(end string) {
		f.goToIf(i.code+" >= "+limit.code, end)
		if element == nil {
			f.setRangeVariables(s, i)
		} else {
			f.setRangeVariables(s, i, element(i))
		}
	}, s.Body, func() { f.storeLast(i, f.apply(i, token.ADD, f.one(i.typ))) })
}

// iterate loops while the last result of next is true.
func (f *function) iterate(s *ast.RangeStmt, label string, next func() []operand) {
	f.loop(label, func(end string) {
		values := next()
		f.goToIf("!"+values[len(values)-1].code, end)
		f.setRangeVariables(s, values[:len(values)-1]...)
	}, s.Body, func() {})
}

func (f *function) rangeOverString(s *ast.RangeStmt, label string, text operand) {
	offset := f.compute(intType, "0")
	f.iterate(s, label, func() []operand {
		start := f.copyOf(offset)
		next := f.hostErased(func(in []reflect.Value) []reflect.Value {
			r, size := utf8.DecodeRuneInString(in[0].String()[in[1].Int():])
			return []reflect.Value{reflect.ValueOf(int(in[1].Int()) + size), reflect.ValueOf(r), reflect.ValueOf(size > 0)}
		}, []operand{text, offset}, intType, types.Typ[types.Rune], boolType)
		f.store(offset, next[0])
		return []operand{start, next[1], next[2]}
	})
}

// rangeOverFunction makes the body a function. A jump out of it sets a variable, stops the iteration, and is repeated
// once the iterator has returned.
func (f *function) rangeOverFunction(s *ast.RangeStmt, label string, iterator operand, yield types.Type) {
	exit, end := f.local(intType), f.newTarget()
	f.variables[s] = exit
	f.store(exit, f.integer(0))
	var exits []*target
	body := f.lift(yield, nil, func(g *function) {
		g.exit = s
		g.failIf(g.variable(s).code+" != 0", host.Fail(host.RangeContinued))
		next := g.newTarget()
		g.setRangeVariables(s, g.params...)
		g.within(breakable{label, end, next}, s.Body.List)
		g.mark(next.label)
		g.store(g.results[0], g.boolean(true))
		exits = g.exits
	})
	f.failIf(iterator.code+" == nil", host.Fail(host.NilDereference))
	f.calls = true
	f.invoke(iterator.code, []operand{body}, nil)
	for i, to := range exits {
		other := f.newLabel()
		f.goToIf(exit.code+" != "+f.integer(i+1).code, other)
		f.jump(to)
		f.mark(other)
	}
	f.mark(end.label)
}

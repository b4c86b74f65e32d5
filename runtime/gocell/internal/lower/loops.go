package lower

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/quench-mrf/quench/runtime/gocell/internal/host"
	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
)

// loop emits a loop. Its head may jump to the label that it is given, to end it.
func (f *function) loop(label string, head func(end *ir.Label), body *ast.BlockStmt, step func()) {
	top, b := new(ir.Label), breakable{label, f.newTarget(), f.newTarget()}
	f.loops++
	f.emit(top)
	head(b.end.label)
	f.within(b, body.List)
	f.emit(b.next.label)
	step()
	f.at(body.Lbrace)
	f.poll()
	f.goTo(top)
	f.emit(b.end.label)
	f.loops--
}

func (f *function) forStatement(s *ast.ForStmt, label string) {
	f.loops++
	f.statement(s.Init, "")
	f.loops--
	f.loop(label, func(end *ir.Label) {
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
	over := f.ranged(s.X)
	f.at(s.X.Pos())
	switch t := t.Underlying().(type) {
	case *types.Array, *types.Slice:
		var element func(operand) operand
		if wantsValue {
			element = func(i operand) operand { return f.element(f.sequence(over), i) }
		}
		f.count(s, label, f.length("len", over), element)
	case *types.Map:
		real := f.types.Real(t)
		iterator := f.primitive(host.MapRange(real), []operand{over}, opaqueType)
		f.iterate(s, label, func() []operand {
			return f.primitive(f.runtime.MapNext(real, wantsValue), iterator, t.Key(), t.Elem(), boolType)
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

// ranged returns a copy of what a loop ranges over. Nothing else can reach a slice's literal there, so it becomes an
// array, which needs no allocation.
func (f *function) ranged(e ast.Expr) operand {
	literal, isLiteral := ast.Unparen(e).(*ast.CompositeLit)
	slice, isSlice := f.typeOf(e).Underlying().(*types.Slice)
	if !isLiteral || !isSlice {
		return f.copyOf(f.value(e))
	}
	f.hoist(literal)
	return f.literal(literal, types.NewArray(slice.Elem(), int64(lengthOf(f.elements(literal, slice)))))
}

// count loops from zero up to a limit.
func (f *function) count(s *ast.RangeStmt, label string, limit operand, element func(index operand) operand) {
	i := f.compute(limit.typ, f.zero(limit.typ).expr)
	f.loop(label, func(end *ir.Label) {
		f.goToIf(f.compare(i, token.LSS, limit), false, end)
		if element == nil {
			f.setRangeVariables(s, i)
		} else {
			f.setRangeVariables(s, i, element(i))
		}
	}, s.Body, func() { f.emit(&ir.Update{To: i.expr, By: f.one(i.typ).expr, Token: token.ADD}) })
}

// iterate loops while the last result of next is true.
func (f *function) iterate(s *ast.RangeStmt, label string, next func() []operand) {
	f.loop(label, func(end *ir.Label) {
		values := next()
		f.goToIf(values[len(values)-1].expr, false, end)
		f.setRangeVariables(s, values[:len(values)-1]...)
	}, s.Body, func() {})
}

func (f *function) rangeOverString(s *ast.RangeStmt, label string, text operand) {
	offset := f.compute(intType, f.integer(0).expr)
	var size operand
	f.loop(label, func(end *ir.Label) {
		f.goToIf(f.compare(offset, token.LSS, f.length("len", text)), false, end)
		decoded := f.primitive(host.DecodeRune, []operand{text, offset}, types.Typ[types.Rune], intType)
		size = decoded[1]
		f.setRangeVariables(s, offset, decoded[0])
	}, s.Body, func() { f.emit(&ir.Update{To: offset.expr, By: size.expr, Token: token.ADD}) })
}

// rangeOverFunction makes the body a function, which returns false to stop the iteration if it is left by a jump.
func (f *function) rangeOverFunction(s *ast.RangeStmt, label string, iterator operand, yield types.Type) {
	end := f.newTarget()
	f.liftLeaving(yield, func(g *function) {
		begin, next := new(ir.Label), g.newTarget()
		g.goToIf(g.compare(g.variable(g.exit), token.EQL, g.integer(0)), true, begin)
		g.hostFunction(func() { panic(host.RangeContinued) }, nil)
		g.emit(begin)
		g.setRangeVariables(s, g.params...)
		g.within(breakable{label, end, next}, s.Body.List)
		g.emit(next.label)
		g.store(g.results[0], g.boolean(true))
	}, func(body operand) { f.invoke(iterator.expr, ir.Ordinary, []operand{body}, nil) })
	f.emit(end.label)
}

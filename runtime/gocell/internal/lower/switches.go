package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"strconv"

	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
)

// dispatch emits the tests of a switch, and returns a label for each clause. The default comes last wherever it is.
func (f *function) dispatch(body *ast.BlockStmt, end *target, test func(clause int, e ast.Expr, label *ir.Label)) []*ir.Label {
	labels, otherwise := make([]*ir.Label, len(body.List)), end.label
	for i, clause := range body.List {
		labels[i] = new(ir.Label)
		if clause.(*ast.CaseClause).List == nil {
			otherwise = labels[i]
		}
		for _, e := range clause.(*ast.CaseClause).List {
			test(i, e, labels[i])
		}
	}
	f.goTo(otherwise)
	return labels
}

func (f *function) switchStatement(s *ast.SwitchStmt, label string) {
	f.statement(s.Init, "")
	tag := f.boolean(true)
	if s.Tag != nil {
		tag = f.copyOf(f.value(s.Tag))
	}
	test := func(_ int, e ast.Expr, label *ir.Label) {
		if s.Tag == nil && is(f.typeOf(e), types.IsBoolean) {
			f.branch(e, true, label)
			return
		}
		defer f.release(len(f.busy))
		v := f.value(e)
		f.at(e.Pos())
		f.goToIf(f.compare(tag, token.EQL, v), true, label)
	}
	end := f.newTarget()
	for i, start := range f.dispatch(s.Body, end, test) {
		body := s.Body.List[i].(*ast.CaseClause).Body
		f.emit(start)
		f.within(breakable{name: label, end: end}, body)
		if !fallsThrough(body) {
			f.jump(end)
		}
	}
	f.emit(end.label)
}

func fallsThrough(body []ast.Stmt) bool {
	for i := len(body) - 1; i >= 0; i-- {
		switch s := body[i].(type) {
		case *ast.EmptyStmt:
			continue
		case *ast.LabeledStmt:
			return fallsThrough([]ast.Stmt{s.Stmt})
		case *ast.BranchStmt:
			return s.Tok == token.FALLTHROUGH
		}
		break
	}
	return false
}

func (f *function) typeSwitch(s *ast.TypeSwitchStmt, label string) {
	f.statement(s.Init, "")
	var guard ast.Expr
	switch assign := s.Assign.(type) {
	case *ast.AssignStmt:
		guard = assign.Rhs[0]
	case *ast.ExprStmt:
		guard = assign.X
	}
	subject, end := f.copyOf(f.value(ast.Unparen(guard).(*ast.TypeAssertExpr).X)), f.newTarget()
	narrowed := map[int]operand{}
	labels := f.dispatch(s.Body, end, func(clause int, e ast.Expr, label *ir.Label) {
		if f.source.Info.Types[e].IsNil() {
			f.goToIf(f.operation(ir.IsNil, boolType, subject), true, label)
			return
		}
		results := f.assert(subject, f.typeOf(e), true)
		f.goToIf(results[1].expr, true, label)
		if len(s.Body.List[clause].(*ast.CaseClause).List) == 1 {
			narrowed[clause] = results[0]
		}
	})
	for i, clause := range s.Body.List {
		f.emit(labels[i])
		if object := f.source.Info.Implicits[clause]; object != nil {
			v, ok := narrowed[i]
			if !ok {
				v = subject
			}
			f.define(object, v)
		}
		f.within(breakable{name: label, end: end}, clause.(*ast.CaseClause).Body)
		f.jump(end)
	}
	f.emit(end.label)
}

// selectOperands evaluates the channel of each case, and the value that it sends. One that receives gets a zero value.
func (f *function) selectOperands(s *ast.SelectStmt) (directions []reflect.SelectDir, operands []operand) {
	directions = make([]reflect.SelectDir, len(s.Body.List))
	for i, clause := range s.Body.List {
		var receive ast.Expr
		switch comm := clause.(*ast.CommClause).Comm.(type) {
		case *ast.SendStmt:
			send := f.sendOperands(comm)
			directions[i], operands = reflect.SelectSend, append(operands, f.copyOf(send[0]), f.copyOf(send[1]))
		case *ast.ExprStmt:
			receive = comm.X
		case *ast.AssignStmt:
			receive = comm.Rhs[0]
		default:
			directions[i] = reflect.SelectDefault
		}
		if receive != nil {
			channel := f.copyOf(f.value(ast.Unparen(receive).(*ast.UnaryExpr).X))
			directions[i], operands = reflect.SelectRecv, append(operands, channel, f.zero(channel.typ.Underlying().(*types.Chan).Elem()))
		}
	}
	return directions, operands
}

// gather copies operands into the fields of a new struct.
func (f *function) gather(operands []operand) operand {
	fields := make([]*types.Var, len(operands))
	for i, v := range operands {
		fields[i] = types.NewField(token.NoPos, nil, "F"+strconv.Itoa(i), v.typ, false)
	}
	all := f.temp(types.NewStruct(fields, nil))
	for i, v := range operands {
		f.store(f.field(all, i), v)
	}
	return all
}

func (f *function) selectStatement(s *ast.SelectStmt, label string) {
	directions, operands := f.selectOperands(s)
	f.at(s.Pos())
	all := f.gather(operands)
	results := f.primitive(f.runtime.Select(directions, all.expr.Type), []operand{f.addressOf(all)}, intType, boolType)
	chosen, ok, end, field := results[0], results[1], f.newTarget(), 0
	for i, clause := range s.Body.List {
		other := new(ir.Label)
		f.goToIf(f.compare(chosen, token.EQL, f.integer(i)), false, other)
		if assign, assigns := clause.(*ast.CommClause).Comm.(*ast.AssignStmt); assigns {
			f.hoist(assign.Lhs...)
			f.assign(assign.Lhs, []operand{f.field(all, field+1), ok})
		}
		if directions[i] != reflect.SelectDefault {
			field += 2
		}
		f.within(breakable{name: label, end: end}, clause.(*ast.CommClause).Body)
		f.jump(end)
		f.emit(other)
	}
	f.emit(end.label)
}

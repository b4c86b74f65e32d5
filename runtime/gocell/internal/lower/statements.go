package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"github.com/quench-mrf/quench/runtime/gocell/internal/ir"
)

func (f *function) statements(list []ast.Stmt) {
	for _, s := range list {
		for labeled, ok := s.(*ast.LabeledStmt); ok; labeled, ok = labeled.Stmt.(*ast.LabeledStmt) {
			f.labels[labeled.Label.Name] = f.newTarget()
		}
	}
	for _, s := range list {
		f.statement(s, "")
	}
}

// statement lowers a statement, which may be nil, and may have a label.
func (f *function) statement(s ast.Stmt, label string) {
	if s == nil {
		return
	}
	defer f.release(len(f.busy))
	f.at(s.Pos())
	if f.isResult(s) {
		f.keepResult()
		return
	}
	switch s := s.(type) {
	case *ast.EmptyStmt:
	case *ast.BlockStmt:
		f.statements(s.List)
	case *ast.ExprStmt:
		f.values(s.X)
	case *ast.DeclStmt:
		f.declaration(s.Decl.(*ast.GenDecl))
	case *ast.AssignStmt:
		f.assignment(s)
	case *ast.IncDecStmt:
		f.increment(s)
	case *ast.SendStmt:
		operands := f.sendOperands(s)
		f.primitive(f.runtime.Send(f.types.Real(operands[0].typ)), operands)
	case *ast.LabeledStmt:
		f.emit(f.labels[s.Label.Name].label)
		f.statement(s.Stmt, s.Label.Name)
	case *ast.BranchStmt:
		f.branchStatement(s)
	case *ast.ReturnStmt:
		f.returnStatement(s)
	case *ast.DeferStmt:
		f.deferStatement(s)
	case *ast.GoStmt:
		f.goStatement(s)
	case *ast.IfStmt:
		f.ifStatement(s)
	case *ast.ForStmt:
		f.forStatement(s, label)
	case *ast.RangeStmt:
		f.rangeStatement(s, label)
	case *ast.SwitchStmt:
		f.switchStatement(s, label)
	case *ast.TypeSwitchStmt:
		f.typeSwitch(s, label)
	case *ast.SelectStmt:
		f.selectStatement(s, label)
	default:
		panic(fmt.Sprintf("unexpected %T", s))
	}
}

func (f *function) isResult(s ast.Stmt) bool {
	if f.source != f.plan.Main || f.plan.Result == nil {
		return false
	}
	list := f.source.Decl.Body.List
	return s == list[len(list)-1]
}

func (f *function) keepResult() {
	result := f.result
	f.host(func(in []reflect.Value) []reflect.Value {
		for _, v := range in {
			*result = append(*result, v.Interface())
		}
		return nil
	}, f.values(f.plan.Result))
}

func (f *function) sendOperands(s *ast.SendStmt) []operand {
	operands := f.values(s.Chan, s.Value)
	f.at(s.Arrow)
	operands[1] = f.assignable(operands[1], operands[0].typ.Underlying().(*types.Chan).Elem())
	return operands
}

func (f *function) ifStatement(s *ast.IfStmt) {
	f.statement(s.Init, "")
	otherwise, end := new(ir.Label), new(ir.Label)
	f.branch(s.Cond, false, otherwise)
	f.statements(s.Body.List)
	if s.Else != nil {
		f.goTo(end)
	}
	f.emit(otherwise)
	f.statement(s.Else, "")
	f.emit(end)
}

func (f *function) branchStatement(s *ast.BranchStmt) {
	switch s.Tok {
	case token.GOTO:
		f.poll()
		f.jump(f.labels[s.Label.Name])
	case token.BREAK, token.CONTINUE:
		for _, outer := range slices.Backward(f.breakable) {
			to := outer.end
			if s.Tok == token.CONTINUE {
				to = outer.next
			}
			if to != nil && (s.Label == nil || s.Label.Name == outer.name) {
				f.jump(to)
				return
			}
		}
	}
}

// within lowers the statements of a loop or a clause.
func (f *function) within(b breakable, list []ast.Stmt) {
	f.breakable = append(f.breakable, b)
	f.statements(list)
	f.breakable = f.breakable[:len(f.breakable)-1]
}

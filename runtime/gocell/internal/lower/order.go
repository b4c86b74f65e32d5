package lower

import (
	"go/ast"
	"go/token"
)

// hoist evaluates the calls in some expressions, from left to right, and what else Go's compiler evaluates in that
// order. Variables are read only afterwards, as in compiled Go, although the language leaves that open.
func (f *function) hoist(list ...ast.Expr) {
	for _, e := range list {
		if e != nil {
			ast.Inspect(e, f.hoistNode)
		}
	}
}

func (f *function) hoistNode(n ast.Node) bool {
	e, ok := n.(ast.Expr)
	if _, isLiteral := n.(*ast.FuncLit); !ok || isLiteral {
		return false
	}
	if tv := f.source.Info.Types[e]; tv.Value != nil || tv.IsType() {
		return false
	}
	if !f.isOrdered(e) {
		return true
	}
	if _, done := f.hoisted[e]; !done {
		f.hoisted[e] = f.evaluate(e)
	}
	return false
}

func (f *function) isOrdered(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.CallExpr:
		return !f.source.Info.Types[e.Fun].IsType()
	case *ast.UnaryExpr:
		return e.Op == token.ARROW
	case *ast.BinaryExpr:
		return e.Op == token.LAND || e.Op == token.LOR
	case *ast.SliceExpr, *ast.TypeAssertExpr:
		return true
	}
	return false
}

// values evaluates expressions, of which a single one may have several values.
func (f *function) values(list ...ast.Expr) []operand {
	f.hoist(list...)
	var values []operand
	for _, e := range list {
		values = append(values, f.all(e)...)
	}
	return values
}

// value evaluates an expression that stands alone.
func (f *function) value(e ast.Expr) operand { return f.values(e)[0] }

// operand finishes the evaluation of an expression that has been hoisted.
func (f *function) operand(e ast.Expr) operand { return f.all(e)[0] }

func (f *function) all(e ast.Expr) []operand {
	if values, ok := f.hoisted[e]; ok {
		delete(f.hoisted, e)
		return values
	}
	return f.evaluate(e)
}

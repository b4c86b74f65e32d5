package check

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"strings"
)

// hint returns advice for the mistakes that people bring from Python, or "".
func (p *Plan) hint(fault types.Error) string {
	var advise func(ast.Node) string
	says := func(text string) bool { return strings.Contains(fault.Msg, text) }
	switch {
	case says("cannot index"), says("more than one index"):
		advise = p.indexHint
	case says("assignment mismatch"), says("multiple-value"), says("too many arguments"), says("too many return values"), says("cannot use"):
		advise = p.mustHint
	default:
		return ""
	}
	hint := ""
	visit := func(n ast.Node) bool {
		if n == nil || fault.Pos < n.Pos() || fault.Pos >= n.End() {
			return false
		}
		hint = cmp.Or(hint, advise(n))
		return true
	}
	for _, decl := range p.cell.Decls {
		ast.Inspect(decl, visit)
	}
	for _, stmt := range p.cell.Stmts {
		ast.Inspect(stmt, visit)
	}
	return hint
}

// indexHint says how to write photo[0, 0].
func (p *Plan) indexHint(n ast.Node) string {
	base, indexes := p.splitIndexes(n)
	if len(indexes) == 0 || p.Info.TypeOf(base) == nil {
		return ""
	}
	t, name, list := p.Info.TypeOf(base), p.cell.TextOf(base), strings.Join(indexes, ", ")
	if at, _, _ := types.LookupFieldOrMethod(t, true, nil, "At"); at == nil {
		if _, several := n.(*ast.IndexListExpr); several {
			return fmt.Sprintf("Go takes one index at a time: %s[%s]", name, strings.Join(indexes, "]["))
		}
		return ""
	}
	hint := fmt.Sprintf("read an element with %s.At(%s)", name, list)
	set, _, _ := types.LookupFieldOrMethod(t, true, nil, "Set")
	setter, hasSetter := set.(*types.Func)
	switch {
	case !hasSetter:
		return hint
	case setter.Signature().Variadic():
		return fmt.Sprintf("%s, and change it with %s.Set(value, %s)", hint, name, list)
	}
	return fmt.Sprintf("%s, and change it with %s.Set(%s, value)", hint, name, list)
}

// splitIndexes takes a[i, j] or a[i][j] apart.
func (p *Plan) splitIndexes(n ast.Node) (base ast.Expr, indexes []string) {
	var list []ast.Expr
	switch e := n.(type) {
	case *ast.IndexExpr:
		base, list = e.X, []ast.Expr{e.Index}
	case *ast.IndexListExpr:
		base, list = e.X, e.Indices
	default:
		return nil, nil
	}
	if inner, first := p.splitIndexes(base); inner != nil && p.Info.TypeOf(base) == nil { // the checker gave up there
		base, indexes = inner, first
	}
	for _, index := range list {
		indexes = append(indexes, p.cell.TextOf(index))
	}
	return base, indexes
}

// mustHint says what to do with the error of a call whose value alone is wanted.
func (p *Plan) mustHint(n ast.Node) string {
	value := n
	switch n := n.(type) {
	case *ast.AssignStmt:
		if len(n.Lhs) == len(n.Rhs) {
			value = n.Rhs[0]
		}
	case *ast.ValueSpec:
		if len(n.Names) == len(n.Values) {
			value = n.Values[0]
		}
	}
	call, ok := value.(*ast.CallExpr)
	if !ok {
		return ""
	}
	results, ok := p.Info.TypeOf(call).(*types.Tuple)
	if !ok || results.Len() != 2 || results.At(1).Type() != types.Universe.Lookup("error").Type() {
		return ""
	}
	name := p.cell.TextOf(call.Fun)
	return fmt.Sprintf("%s also returns an error; quench.Must(%[1]s(...)) gives the value, and fails the cell if there is an error", name)
}

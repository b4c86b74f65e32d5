package grammar

import (
	"cmp"

	"github.com/alecthomas/participle/v2/lexer"
)

// From participle's rules to the syntax tree.

func (p *parser) span(t *lexer.Token) Span {
	return Span{Source: p.source, Start: t.Pos.Offset, End: t.Pos.Offset + len(t.Value)}
}

func (p *parser) spanOf(tokens []lexer.Token) Span {
	return p.span(&tokens[0]).Through(p.span(&tokens[len(tokens)-1]))
}

func (p *parser) ident(t *lexer.Token) *Ident {
	if t == nil {
		return nil
	}
	return &Ident{Span: p.span(t), Name: t.Value}
}

func (p *parser) buildStatement(r *statementRule) Statement {
	if r.Solve != nil {
		return p.buildSolve(r.Solve)
	}
	model := &Model{Span: p.spanOf(r.Model.Tokens), Name: p.ident(&r.Model.Name)}
	for i := range r.Model.Decls {
		model.Decls = append(model.Decls, p.buildDecl(&r.Model.Decls[i]))
	}
	return model
}

func (p *parser) buildSolve(r *solveRule) *Solve {
	solve := &Solve{Span: p.spanOf(r.Tokens), Infers: r.Infers, Result: p.ident(r.Result)}
	if r.Target.Type == stringToken {
		solve.Path = p.stringLiteral(&r.Target)
	} else {
		solve.Model = p.ident(&r.Target)
	}
	if list, ok := r.Args.(*argumentList); ok {
		solve.Args = list.args
	}
	solve.Solver, _ = r.Solver.(*Solver)
	return solve
}

func (p *parser) buildDecl(r *declarationRule) Decl {
	span := p.spanOf(r.Tokens)
	switch {
	case r.Param != nil:
		return p.buildParam(span, r.Param)
	case r.Labels != nil:
		return &Labels{Span: span, Name: p.ident(&r.Labels.Name), Set: r.Labels.Set, More: r.Labels.More}
	case r.Var != nil:
		decl := &Var{Span: span, Set: r.Var.Set, Where: r.Var.Where}
		for _, v := range r.Var.Names {
			decl.Names = append(decl.Names, &VarName{Span: p.spanOf(v.Tokens), Name: p.ident(&v.Name), Shape: v.Shape.Axes})
		}
		return decl
	case r.Table != nil:
		decl := &Table{Span: span, Name: p.ident(&r.Table.Name), Value: r.Table.Value}
		for _, axis := range r.Table.Axes {
			decl.Axes = append(decl.Axes, &Axis{Span: p.spanOf(axis.Tokens), Name: p.ident(axis.Name), Set: axis.Set})
		}
		return decl
	case r.Let != nil:
		decl := &Let{Span: span, Name: p.ident(&r.Let.Name), IsFunc: r.Let.IsFunc, Value: r.Let.Value}
		for _, param := range r.Let.Params {
			decl.Params = append(decl.Params, p.ident(&param.Name))
		}
		return decl
	case r.Term != nil:
		keyword := &r.Term.Keyword
		decl := &Term{Span: span, Kind: TermKind(keyword.Value), Keyword: p.span(keyword), Name: p.ident(r.Term.Name), Body: r.Term.Body}
		for _, clause := range r.Term.Clauses {
			decl.Clauses = append(decl.Clauses, clause.(*Clause))
		}
		return decl
	}
	return &Report{Span: span, Name: p.ident(&r.Report.Name), Value: r.Report.Value}
}

func (p *parser) buildParam(span Span, r *paramRule) *Param {
	param := &Param{Span: span, Name: p.ident(&r.Name), Shape: r.Shape.Axes, Default: cmp.Or(r.Default, r.Number)}
	switch {
	case r.Sets:
		param.Kind = SetsParam
	case r.Table:
		param.Kind = TableParam
	case r.Func || r.Submodular:
		param.Kind, param.Submodular = FuncParam, r.Submodular
	}
	return param
}

package check

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"sync"

	"github.com/quench-mrf/quench/runtime/gocell/internal/rtypes"
	"github.com/quench-mrf/quench/runtime/gocell/internal/source"
)

// checkStatements is the second pass. The statements are the body of a function, whose variables then become global.
func (p *Plan) checkStatements() {
	stmts := p.initialisationOrder()
	var last ast.Expr
	if len(stmts) > 0 {
		if stmt, ok := stmts[len(stmts)-1].(*ast.ExprStmt); ok {
			last = stmt.X
			if _, isCall := ast.Unparen(last).(*ast.CallExpr); !isCall {
				stmts[len(stmts)-1] = &ast.AssignStmt{Lhs: []ast.Expr{blank(last.Pos())}, Tok: token.ASSIGN, Rhs: []ast.Expr{last}}
			}
		}
	}
	if !p.cell.Quiet {
		p.Result = last
	}
	fn := &ast.FuncDecl{Name: blank(token.NoPos), Type: &ast.FuncType{Params: &ast.FieldList{}}, Body: &ast.BlockStmt{List: stmts}}
	used := mentionsOf(fn.Body)
	main, faults := p.checkFunction(&declaration{cell: p.cell, node: fn, body: used}, func(fault types.Error) bool {
		return last != nil && fault.Pos >= last.Pos() && fault.Pos <= ast.Unparen(last).Pos() && strings.HasSuffix(fault.Msg, "is not used")
	})
	p.Main = main
	p.report(faults)
	checked, ok := p.Info.Defs[main.Decl.Name].(*types.Func)
	if !ok || checked.Scope() == nil {
		return
	}
	scope := checked.Scope()
	for _, name := range scope.Names() {
		local, ok := scope.Lookup(name).(*types.Var)
		switch d := p.names[name].decl; {
		case !ok:
		case d != nil && d.cell == p.cell:
			p.errorf(local.Pos(), "%s redeclared in this cell", name)
		default:
			main.Globals[local] = p.declareVariable(name, local.Type())
			main.Outdated[local] = p.names[name].outdated
		}
	}
}

// initialisationOrder returns the statements. A cell that reads as a Go file, with var declarations and no other
// statement, has them in the order that Go initialises a package.
func (p *Plan) initialisationOrder() []ast.Stmt {
	stmts := slices.Clone(p.cell.Stmts)
	x := pass{cells: []*source.Cell{p.cell}, declared: map[string]bool{}, info: newInfo()}
	var specs []*ast.ValueSpec
	for _, stmt := range stmts {
		decl, ok := stmt.(*ast.DeclStmt)
		if !ok {
			return stmts
		}
		x.decls = append(x.decls, decl.Decl)
		for _, spec := range decl.Decl.(*ast.GenDecl).Specs {
			if spec, ok := spec.(*ast.ValueSpec); ok {
				specs = append(specs, spec)
				x.mentions = append(x.mentions, mentionsOf(spec))
				for _, name := range spec.Names {
					x.declared[name.Name] = true
				}
			}
		}
	}
	if len(x.declared) < 2 {
		return stmts
	}
	for _, d := range p.own {
		x.decls, x.mentions = append(x.decls, d.node), append(x.mentions, d.header, d.body)
		for _, name := range d.names {
			x.declared[name] = true
		}
	}
	if _, faults := p.run(x); len(faults) > 0 {
		return stmts
	}
	return orderedSpecs(specs, x.info.InitOrder)
}

func orderedSpecs(specs []*ast.ValueSpec, order []*types.Initializer) []ast.Stmt {
	var stmts []ast.Stmt
	add := func(spec *ast.ValueSpec) {
		stmts = append(stmts, &ast.DeclStmt{Decl: &ast.GenDecl{TokPos: spec.Pos(), Tok: token.VAR, Specs: []ast.Spec{spec}}})
	}
	byValue := map[ast.Expr]*ast.ValueSpec{}
	for _, spec := range specs {
		if len(spec.Values) == 0 {
			add(spec)
		}
		for i, value := range spec.Values {
			if byValue[value] = spec; len(spec.Values) > 1 {
				byValue[value] = &ast.ValueSpec{Names: spec.Names[i : i+1], Type: spec.Type, Values: spec.Values[i : i+1]}
			}
		}
	}
	for _, initialiser := range order {
		add(byValue[initialiser.Rhs])
	}
	return stmts
}

// checkBodies is the third pass. A generic function is compiled into its users, so a change to it reaches them too.
func (p *Plan) checkBodies() {
	done := map[*declaration]bool{}
	for queue := p.headers; len(queue) > 0 || len(p.changed) > 0; {
		for _, d := range queue {
			done[d] = true
			if fn, ok := d.node.(*ast.FuncDecl); ok && fn.Body != nil {
				p.checkBody(d)
			} else if ok {
				p.errorf(fn.Name.Pos(), "missing function body")
			}
		}
		queue = nil
		for _, b := range p.names {
			if d := b.decl; d != nil && b.object != nil && !done[d] && d.body.anyOf(p.changed) {
				queue = append(queue, d)
			}
		}
		p.changed = map[string]bool{}
	}
	if p.Main == nil {
		return
	}
	if _, called := mentionsOf(p.Main.Decl.Body)["main"]; !called {
		for _, fn := range p.Functions {
			if fn.Cell == p.cell && fn.Object == p.names["main"].object {
				p.Startup = append(p.Startup, fn)
			}
		}
	}
}

func (p *Plan) checkBody(d *declaration) {
	fn, faults := p.checkFunction(d, func(types.Error) bool { return false })
	if d.cell == p.cell {
		p.report(faults)
	} else if len(faults) > 0 {
		fn.Fault = brokenBy(d.names[0], d.cell, faults[0])
	}
	if len(d.names) == 0 {
		if d.node.(*ast.FuncDecl).Name.Name == "init" {
			p.Startup = append(p.Startup, fn)
		}
		return
	}
	fn.Object, _ = p.names[d.names[0]].object.(*types.Func)
	if fn.Object == nil {
		return
	}
	fn.Superseded = p.revise(d.names[0], fn.Object)
	if IsGeneric(fn.Object) {
		p.generics[fn.Object], p.changed[mentionedAs(d.names[0])] = fn, true
	} else {
		p.Functions = append(p.Functions, fn)
	}
}

// checkFunction checks a body under a blank name, so that its own name means what it does to everyone else. A variable
// called max or time does not take that name from code that needs its usual meaning.
func (p *Plan) checkFunction(d *declaration, ignore func(types.Error) bool) (*Function, []types.Error) {
	attempt := func(ignored map[string]bool) (*Function, []types.Error) {
		decl := *d.node.(*ast.FuncDecl)
		decl.Name = blank(decl.Name.Pos())
		fn, faults := p.run(pass{[]ast.Decl{&decl}, []*source.Cell{d.cell}, []mentions{d.header, d.body}, nil, ignored, p.Info})
		fn.Decl, fn.Cell = &decl, d.cell
		anchorTypes(fn)
		return fn, slices.DeleteFunc(faults, ignore)
	}
	fn, faults := attempt(nil)
	if len(faults) == 0 {
		return fn, nil
	}
	ignored := map[string]bool{}
	for name := range p.shadows() {
		if _, inHeader := d.header[name]; inHeader || slices.ContainsFunc(faults, func(f types.Error) bool { return strings.Contains(f.Msg, name) }) {
			ignored[name] = true
		}
	}
	if len(ignored) > 0 {
		if fn, again := attempt(ignored); len(again) < len(faults) {
			return fn, again
		}
	}
	return fn, faults
}

// anchorTypes identifies each type that a function declares by the text of its cell and its place there.
func anchorTypes(fn *Function) {
	hash := sync.OnceValue(func() [sha256.Size]byte { return sha256.Sum256([]byte(fn.Cell.Text)) })
	for node := range ast.Preorder(fn.Decl) {
		if spec, ok := node.(*ast.TypeSpec); ok && fn.Info.Defs[spec.Name] != nil {
			rtypes.Anchor(fn.Info.Defs[spec.Name], fmt.Sprintf("%x:%d", hash(), fn.Cell.At(spec.Pos()).Offset))
		}
	}
}

// shadows returns the names of the variables that hide something predeclared.
func (p *Plan) shadows() map[string]bool {
	names := map[string]bool{}
	for name, b := range p.names {
		if b.variable != nil && (types.Universe.Lookup(name) != nil || p.book.catalog.Implicit()[name] != "") {
			names[name] = true
		}
	}
	return names
}

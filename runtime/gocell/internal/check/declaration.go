package check

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/quench-mrf/quench/runtime/gocell/internal/source"
)

// A declaration is a type, a group of constants, a function or a method.
type declaration struct {
	cell     *source.Cell
	node     ast.Decl
	names    []string
	receiver string
	header   mentions // all but a function's body
	body     mentions
}

// mentions holds the identifiers that some code uses, each with whether a dot ever follows it, and its selectors as
// ".name". It takes no notice of scopes, so it may hold too much.
type mentions map[string]bool

func mentionsOf(nodes ...ast.Node) mentions {
	m := mentions{}
	for _, node := range nodes {
		ast.Inspect(node, m.visit)
	}
	return m
}

func (m mentions) visit(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.Ident:
		m[node.Name] = m[node.Name] || false
	case *ast.Field:
		ast.Inspect(node.Type, m.visit)
		return false
	case *ast.SelectorExpr:
		if x, ok := node.X.(*ast.Ident); ok {
			m[x.Name] = true
		}
		m["."+node.Sel.Name] = false
		ast.Inspect(node.X, m.visit)
		return false
	}
	return true
}

func (m mentions) anyOf(names map[string]bool) bool {
	for name := range names {
		if _, ok := m[name]; ok {
			return true
		}
	}
	return false
}

// declarationsOf returns a cell's declarations, other than imports.
func declarationsOf(cell *source.Cell) []*declaration {
	var list []*declaration
	for _, node := range cell.Decls {
		switch node := node.(type) {
		case *ast.FuncDecl:
			list = append(list, functionDeclaration(cell, node))
		case *ast.GenDecl:
			var constants []string
			for _, spec := range node.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					single := &ast.GenDecl{TokPos: spec.Pos(), Tok: token.TYPE, Specs: []ast.Spec{spec}}
					list = append(list, &declaration{cell: cell, node: single, names: []string{spec.Name.Name}, header: mentionsOf(spec)})
				case *ast.ValueSpec:
					for _, name := range spec.Names {
						constants = append(constants, name.Name)
					}
				}
			}
			if constants != nil {
				list = append(list, &declaration{cell: cell, node: node, names: constants, header: mentionsOf(node)})
			}
		}
	}
	for _, d := range list {
		d.names = slices.DeleteFunc(d.names, func(name string) bool { return name == "_" })
	}
	return list
}

func functionDeclaration(cell *source.Cell, fn *ast.FuncDecl) *declaration {
	d := &declaration{cell: cell, node: fn, header: mentionsOf(fn.Type)}
	if fn.Body != nil {
		d.body = mentionsOf(fn.Body)
	}
	name := fn.Name.Name
	if fn.Recv != nil && len(fn.Recv.List) > 0 {
		d.header = mentionsOf(fn.Recv, fn.Type)
		ast.Inspect(fn.Recv.List[0].Type, func(n ast.Node) bool {
			if id, ok := n.(*ast.Ident); ok && d.receiver == "" {
				d.receiver = id.Name
			}
			return true
		})
		name = d.receiver + "." + name
	}
	if name != "init" && fn.Name.Name != "_" {
		d.names = []string{name}
	}
	return d
}

// headerOnly returns the declaration with a stand-in for any function body, and with the constants blanked that it no
// longer defines.
func (d *declaration) headerOnly(defines func(name string) bool) ast.Decl {
	switch node := d.node.(type) {
	case *ast.FuncDecl:
		header := *node
		if node.Body != nil {
			header.Body = &ast.BlockStmt{Lbrace: node.Body.Lbrace, Rbrace: node.Body.Rbrace, List: []ast.Stmt{
				&ast.ForStmt{For: node.Body.Lbrace, Body: &ast.BlockStmt{}}}}
		}
		return &header
	case *ast.GenDecl:
		if node.Tok != token.CONST {
			break
		}
		group := *node
		group.Specs = slices.Clone(node.Specs)
		for i := range group.Specs {
			spec := *group.Specs[i].(*ast.ValueSpec)
			spec.Names = slices.Clone(spec.Names)
			for j, name := range spec.Names {
				if !defines(name.Name) {
					spec.Names[j] = blank(name.Pos())
				}
			}
			group.Specs[i] = &spec
		}
		return &group
	}
	return d.node
}

func blank(pos token.Pos) *ast.Ident { return &ast.Ident{NamePos: pos, Name: "_"} }

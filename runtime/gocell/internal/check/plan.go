package check

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/quench-mrf/quench/runtime/gocell/internal/rtypes"
	"github.com/quench-mrf/quench/runtime/gocell/internal/source"
)

// A Plan is what has to be compiled and run for a cell.
type Plan struct {
	Main      *Function    // the statements, or nil if the plan is not a cell's
	Result    ast.Expr     // the expression of the last statement, if it is to be shown
	Startup   []*Function  // init and main, to be called after the statements
	Functions []*Function  // the cell's, and earlier ones that were checked again
	Types     []types.Type // likewise, generic ones aside
	Variables []*Variable  // declared, or given a newer form of their type
	Info      *types.Info  // of every pass

	state
	book     *Book
	cell     *source.Cell
	own      []*declaration  // the cell's
	headers  []*declaration  // those of the first pass
	changed  map[string]bool // names whose users have to be checked again
	outdates []*bool
	errors   source.Errors
}

func (b *Book) newPlan(cell *source.Cell) *Plan {
	return &Plan{book: b, cell: cell, Info: newInfo(), changed: map[string]bool{},
		state: state{maps.Clone(b.names), maps.Clone(b.generics), maps.Clone(b.revisions)}}
}

// Check checks a cell.
func (b *Book) Check(cell *source.Cell) (*Plan, error) {
	p := b.newPlan(cell)
	for _, pass := range p.passes() {
		if pass(); len(p.errors) > 0 {
			slices.SortStableFunc(p.errors, func(a, b source.Error) int { return a.Offset - b.Offset })
			return nil, p.errors
		}
	}
	return p, nil
}

// Probe returns what can be learnt about a cell that may be full of errors.
func (b *Book) Probe(cell *source.Cell) *types.Info {
	p := b.newPlan(cell)
	for _, pass := range p.passes() {
		pass()
	}
	return p.Info
}

func (p *Plan) passes() []func() {
	return []func(){p.addImports, p.checkHeaders, p.checkStatements, p.checkBodies}
}

// Generic returns the source of a generic function or method, or of a library function that has a stand-in, or nil.
func (p *Plan) Generic(fn *types.Func) *Function {
	if fn.Pkg() == p.book.pkg {
		return p.generics[fn.Origin()]
	}
	if fn.Signature().Recv() != nil {
		return nil
	}
	return p.book.libraryFunctions(fn.Pkg())[fn.Name()]
}

func (p *Plan) errorf(pos token.Pos, format string, args ...any) {
	p.errors = append(p.errors, source.Error{Place: p.cell.At(pos), Message: fmt.Sprintf(format, args...)})
}

// bind gives a name a new meaning, or none, and notes whether code compiled for the old one is still right.
func (p *Plan) bind(name string, to binding) {
	old := p.names[name]
	switch {
	case to.object == nil || to.outdated != nil:
	case old.outdated != nil && interchangeable(old, to):
		to.outdated = old.outdated
	default:
		to.outdated = new(bool)
	}
	if old.outdated != nil && old.outdated != to.outdated {
		if to.variable != nil && !to.variable.Bound {
			to.variable.Outdates = old.outdated
		} else {
			p.outdates = append(p.outdates, old.outdated)
		}
	}
	if p.names[name] = to; to == (binding{}) {
		delete(p.names, name)
	}
	switch object := to.object.(type) {
	case *types.Var:
		if old.variable != nil && old.variable.Storage == to.variable.Storage && rtypes.Key(old.object.Type()) == rtypes.Key(object.Type()) {
			return
		}
	case *types.Func:
		was, ok := old.object.(*types.Func)
		if ok && object.Signature().Recv() == nil {
			delete(p.generics, was)
			if !IsGeneric(was) && !IsGeneric(object) && rtypes.Key(was.Type()) == rtypes.Key(object.Type()) {
				return
			}
		}
	}
	p.changed[mentionedAs(name)] = true
}

// interchangeable reports whether code compiled for one meaning of a name is right for another.
func interchangeable(old, to binding) bool {
	switch was := old.object.(type) {
	case *types.Var:
		return to.variable != nil && to.variable.Storage == old.variable.Storage
	case *types.Const:
		now, ok := to.object.(*types.Const)
		return ok && rtypes.Layout(was.Type()) == rtypes.Layout(now.Type()) && constant.Compare(was.Val(), token.EQL, now.Val())
	case *types.Func:
		now, ok := to.object.(*types.Func)
		if ok && (IsGeneric(was) || IsGeneric(now)) {
			return old.text == to.text
		}
		return ok && rtypes.Layout(was.Type()) == rtypes.Layout(now.Type())
	}
	return true // old values keep their old types
}

// mentionedAs turns "Type.Method" into ".Method".
func mentionedAs(name string) string { return name[max(strings.IndexByte(name, '.'), 0):] }

// IsGeneric reports whether a function, or the receiver of a method, has type parameters.
func IsGeneric(fn *types.Func) bool {
	signature := fn.Origin().Signature()
	return signature.TypeParams().Len()+signature.RecvTypeParams().Len() > 0
}

func (p *Plan) addImports() {
	for _, decl := range p.cell.Decls {
		group, ok := decl.(*ast.GenDecl)
		if !ok || group.Tok != token.IMPORT {
			continue
		}
		for _, spec := range group.Specs {
			p.addImport(spec.(*ast.ImportSpec))
		}
	}
}

func (p *Plan) addImport(spec *ast.ImportSpec) {
	path, _ := strconv.Unquote(spec.Path.Value)
	pkg, err := p.book.catalog.Import(path)
	if err != nil {
		p.errorf(spec.Path.Pos(), "%v", err)
		return
	}
	name := pkg.Name()
	if spec.Name != nil {
		name = spec.Name.Name
	}
	switch name {
	case "_":
	case ".":
		p.errorf(spec.Pos(), "cells do not support dot imports; write %s.Name", pkg.Name())
	default: // earlier functions keep the package that they were compiled with
		p.names[name] = binding{object: types.NewPkgName(token.NoPos, p.book.pkg, name, pkg)}
	}
}

// A pass is one run of the type checker.
type pass struct {
	decls    []ast.Decl
	cells    []*source.Cell
	mentions []mentions
	declared map[string]bool // names that decls declare
	ignored  map[string]bool // variables that are not to hide what is predeclared
	info     *types.Info
}

// run checks some declarations in a package scope that holds just the names that they mention.
func (p *Plan) run(x pass) (checked *Function, faults []types.Error) {
	pkg := p.book.pkg
	*pkg.Scope() = *types.NewScope(types.Universe, token.NoPos, token.NoPos, "cells")
	checked = &Function{Info: x.info, Globals: map[*types.Var]*Variable{}, Outdated: map[types.Object]*bool{}}
	for _, m := range x.mentions {
		for name, qualifies := range m {
			if x.declared[name] {
				continue
			}
			found, declared := p.names[name]
			if x.ignored[name] {
				found, declared = binding{}, false
			}
			if path := p.book.catalog.Implicit()[name]; !declared && qualifies && path != "" {
				if imported, err := p.book.catalog.Import(path); err == nil {
					found.object = types.NewPkgName(token.NoPos, pkg, name, imported)
				}
			}
			if found.object != nil {
				pkg.Scope().Insert(found.object)
				checked.Outdated[found.object] = found.outdated
			}
			if _, isType := found.object.(*types.TypeName); isType { // the checker looks up where a receiver's type is
				x.cells = append(x.cells, found.decl.cell)
			}
			if found.variable != nil {
				checked.Globals[found.variable.Object] = found.variable
			}
		}
	}
	fset := token.NewFileSet()
	for _, cell := range x.cells {
		cell.AddTo(fset)
	}
	config := &types.Config{Error: func(err error) {
		fault := err.(types.Error) //nolint:errorlint // as documented
		if !strings.Contains(fault.Msg, "declared and not used") && !strings.HasPrefix(fault.Msg, "\t") {
			faults = append(faults, fault)
		}
	}}
	file := &ast.File{Name: ast.NewIdent("main"), Decls: x.decls}
	defer func() {
		if failure := recover(); failure != nil {
			faults = append(faults, types.Error{Msg: fmt.Sprint("the type checker failed: ", failure)})
		}
	}()
	_ = types.NewChecker(config, fset, pkg, x.info).Files([]*ast.File{file}) // the errors are in faults
	return checked, faults
}

// report adds errors in the cell, with what its author may not know about earlier cells.
func (p *Plan) report(faults []types.Error) {
	for _, fault := range faults {
		message := fault.Msg
		if name, ok := strings.CutPrefix(message, "undefined: "); ok && p.names[name].fault != "" {
			message = p.names[name].fault
		}
		for _, word := range strings.FieldsFunc(message, func(r rune) bool { return strings.ContainsRune(" .,:()[]&*", r) }) {
			if v := p.names[word].variable; v != nil && p.isOutdated(v.Object.Type()) {
				message += fmt.Sprintf("\n(%s was made before its type was redefined; run the cell that makes it again)", word)
				break
			}
		}
		p.errors = append(p.errors, source.Error{Place: p.cell.At(fault.Pos), Message: message, Hint: p.hint(fault)})
	}
}

func brokenBy(name string, cell *source.Cell, fault types.Error) string {
	return fmt.Sprintf("%s no longer compiles, since a name that it uses was redefined:\n%v", name,
		source.Error{Place: cell.At(fault.Pos), Message: fault.Msg})
}

// declarations returns the declarations that still define some name, in the order that they were written.
func (p *Plan) declarations() []*declaration {
	var list []*declaration
	for _, b := range p.names {
		if b.decl != nil {
			list = append(list, b.decl)
		}
	}
	slices.SortFunc(list, func(a, b *declaration) int { return int(a.node.Pos() - b.node.Pos()) })
	return slices.Compact(list)
}

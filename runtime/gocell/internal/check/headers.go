package check

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/quench-mrf/quench/runtime/gocell/internal/rtypes"
)

// checkHeaders is the first pass: types, constants and the signatures of functions.
func (p *Plan) checkHeaders() {
	p.own = declarationsOf(p.cell)
	if len(p.own) == 0 {
		return
	}
	p.adoptOwn()
	p.headers = p.affected()
	for {
		faults := p.runHeaders()
		if !p.dropBroken(faults) {
			p.report(faults)
			break
		}
	}
	for _, d := range p.headers {
		for _, name := range p.namesOf(d) {
			object, text := p.book.pkg.Scope().Lookup(name), ""
			if fn, ok := d.node.(*ast.FuncDecl); ok {
				object, text = p.Info.Defs[fn.Name], d.cell.TextOf(fn)
			}
			p.bind(name, binding{object: object, decl: d, text: text})
			if object == nil {
				continue
			}
			if t, ok := object.Type().(*types.Named); ok && t.Obj() == object && t.TypeParams().Len() == 0 && !isConstraint(t) {
				p.Types = append(p.Types, t)
			}
		}
	}
	if len(p.errors) == 0 {
		p.retypeVariables()
	}
}

func isConstraint(t types.Type) bool {
	iface, ok := t.Underlying().(*types.Interface)
	return ok && !iface.IsMethodSet()
}

// adoptOwn makes the cell's declarations the owners of their names. A type that is declared again loses the methods
// that were written in the same cell as it, and keeps those from other cells.
func (p *Plan) adoptOwn() {
	for _, d := range p.own {
		for _, name := range d.names {
			old := p.book.names[name].decl
			for method, b := range p.book.names {
				if old != nil && b.decl != nil && b.decl.receiver == name && b.decl.cell == old.cell && p.names[method].decl == b.decl {
					p.bind(method, binding{})
				}
			}
			b := p.names[name]
			b.decl = d
			p.names[name] = b
		}
	}
}

func (p *Plan) namesOf(d *declaration) []string {
	return slices.DeleteFunc(slices.Clone(d.names), func(name string) bool { return p.names[name].decl != d && d.cell != p.cell })
}

// affected returns the cell's declarations, and the earlier ones whose headers depend on them. A type and its methods
// go together, since the checker cannot add a method to a finished type.
func (p *Plan) affected() []*declaration {
	list := slices.Clone(p.own)
	others := slices.DeleteFunc(p.declarations(), func(d *declaration) bool { return d.cell == p.cell })
	for i := 0; i < len(list); i++ {
		names := map[string]bool{}
		for _, name := range p.namesOf(list[i]) {
			names[name] = true
		}
		others = slices.DeleteFunc(others, func(d *declaration) bool {
			depends := d.header.anyOf(names) || d == p.names[list[i].receiver].decl
			if depends {
				list = append(list, d)
			}
			return depends
		})
	}
	return list
}

func (p *Plan) runHeaders() []types.Error {
	x := pass{declared: map[string]bool{}, ignored: p.shadows(), info: p.Info}
	for _, d := range p.headers {
		names := p.namesOf(d)
		for _, name := range names {
			x.declared[name] = true
		}
		x.decls = append(x.decls, d.headerOnly(func(name string) bool { return slices.Contains(names, name) }))
		x.cells, x.mentions = append(x.cells, d.cell), append(x.mentions, d.header)
	}
	_, faults := p.run(x)
	return faults
}

// dropBroken sets aside the earlier declarations that have errors, until another change brings them back.
func (p *Plan) dropBroken(faults []types.Error) (dropped bool) {
	for _, fault := range faults {
		i := slices.IndexFunc(p.headers, func(d *declaration) bool {
			return d.cell != p.cell && d.node.Pos() <= fault.Pos && fault.Pos <= d.node.End()
		})
		if i < 0 {
			continue
		}
		d := p.headers[i]
		for _, name := range p.namesOf(d) {
			p.bind(name, binding{decl: d, fault: brokenBy(name, d.cell, fault)})
		}
		p.headers, dropped = slices.Delete(p.headers, i, i+1), true
	}
	return dropped
}

// retypeVariables moves variables to the latest form of their types.
func (p *Plan) retypeVariables() {
	for name, b := range p.names {
		if b.variable == nil {
			continue
		}
		if t := p.modernise(b.object.Type()); t != b.object.Type() {
			p.declareVariable(name, t)
		}
	}
}

// modernise replaces each type by the one that now has its name, where old values fit the new type.
func (p *Plan) modernise(t types.Type) types.Type {
	return rtypes.Rewrite(t, func(t types.Type) types.Type {
		if successor := p.successor(t); successor != nil && rtypes.Layout(successor) == rtypes.Layout(t) {
			return successor
		}
		return t
	})
}

func (p *Plan) isOutdated(t types.Type) (outdated bool) {
	rtypes.Rewrite(t, func(t types.Type) types.Type {
		outdated = outdated || p.successor(t) != nil
		return t
	})
	return outdated
}

// successor returns the type that has taken over the name of t, or nil.
func (p *Plan) successor(t types.Type) types.Type {
	if named, ok := t.(*types.Named); ok && rtypes.DeclaredInCell(named) && !rtypes.IsLocal(named.Obj()) {
		if name, ok := p.names[named.Obj().Name()].object.(*types.TypeName); ok && name != named.Obj() {
			return name.Type()
		}
	}
	return nil
}

func (p *Plan) declareVariable(name string, t types.Type) *Variable {
	v := &Variable{Object: types.NewVar(0, p.book.pkg, name, t), Storage: new(Storage)}
	if old := p.names[name].variable; old != nil && rtypes.Layout(old.Object.Type()) == rtypes.Layout(t) {
		v.Storage = old.Storage
	}
	p.bind(name, binding{object: v.Object, variable: v})
	p.Variables = append(p.Variables, v)
	return v
}

// Package check type-checks each cell against what earlier cells declared, where the latest definition of a name wins.
//
// A cell is checked in three passes: its types, constants and signatures; its statements, whose variables then become
// global; and its function bodies. Earlier declarations that mention a name whose meaning has changed are checked again
// with it. The outcome is a Plan, which changes nothing until it is committed.
package check

import (
	"go/ast"
	"go/types"
	"iter"
	"maps"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/catalog"
	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
	"github.com/quench-mrf/quench/runtime/gocell/internal/source"
)

// A Book is all that a session's cells have declared.
type Book struct {
	Parser  source.Parser
	catalog *catalog.Catalog
	pkg     *types.Package
	state
	beforeCell map[string]binding // while a cell runs
	library    map[string]map[string]*Function
}

type state struct {
	names    map[string]binding // a method is there as "Type.Method"
	generics map[*types.Func]*Function
	// revisions holds, for each function and method, what its stored values depend on.
	revisions map[string]revision
}

type binding struct {
	object   types.Object // nil if the declaration no longer compiles
	fault    string       // and then, why
	decl     *declaration
	text     string // of a function
	variable *Variable
	// outdated is set once the name has a meaning that code compiled for this one would get wrong. Declared functions
	// are compiled again then, but function values that exist already cannot be.
	outdated *bool
}

// A Variable is declared by a cell's statements, and is visible to all functions and later cells.
type Variable struct {
	Object *types.Var
	*Storage
	Outdates *bool // to be set when the definition runs, unless nil
}

// Bind does what running the variable's definition does, besides giving it a value.
func (v *Variable) Bind() {
	if !v.Bound {
		v.Bound = true
		if v.Outdates != nil {
			*v.Outdates = true
		}
	}
}

// Storage is shared by successive definitions of a variable while its type keeps its layout.
type Storage struct {
	Address unsafe.Pointer // nil until the definition is compiled
	Bound   bool           // the definition has run
}

// A Function is a checked body.
type Function struct {
	Object   *types.Func // what callers refer to; nil for the statements of a cell and for init
	Decl     *ast.FuncDecl
	Cell     *source.Cell // nil for the library's
	Info     *types.Info
	Globals  map[*types.Var]*Variable
	Outdated map[types.Object]*bool // for each global name that it uses, whether that has changed since
	Fault    string                 // why it no longer compiles, if so
	// Superseded is set once there is a later definition that stored values of this one cannot follow. It may be nil.
	Superseded *bool
}

// Signature returns the signature whose parameters the body uses.
func (f *Function) Signature() *types.Signature {
	return f.Info.Defs[f.Decl.Name].Type().(*types.Signature)
}

// NewBook returns an empty book.
func NewBook(c *catalog.Catalog) *Book {
	return &Book{catalog: c, pkg: types.NewPackage(rtabi.Package, "main"), library: map[string]map[string]*Function{},
		state: state{map[string]binding{}, map[*types.Func]*Function{}, map[string]revision{}}}
}

// Package returns the package that all cells belong to.
func (b *Book) Package() *types.Package { return b.pkg }

// Lookup returns what a name means, and for a variable its storage. While a cell runs, a variable whose definition it
// has not reached yet keeps its earlier meaning.
func (b *Book) Lookup(name string) (types.Object, *Variable) {
	found := b.names[name]
	if found.variable != nil && !found.variable.Bound {
		found = b.beforeCell[name]
	}
	return found.object, found.variable
}

// Names yields the names that cells have declared, methods among them.
func (b *Book) Names() iter.Seq[string] { return maps.Keys(b.names) }

// Commit adopts a plan.
func (b *Book) Commit(p *Plan) {
	if p.Main != nil {
		b.beforeCell = b.names
	}
	b.state = p.state
	for _, outdated := range p.outdates {
		*outdated = true
	}
}

// Settle ends a cell. If it stopped before it defined some of its variables, the plan gives them their old meanings.
func (b *Book) Settle(ran *Plan) *Plan {
	before := b.beforeCell
	b.beforeCell = nil
	var p *Plan
	for _, v := range ran.Variables {
		if name := v.Object.Name(); !v.Bound && b.names[name].variable == v {
			if p == nil {
				p = b.newPlan(nil)
			}
			p.bind(name, before[name])
		}
	}
	if p != nil {
		p.retypeVariables()
		p.checkBodies()
	}
	return p
}

// Declare returns the plan that declares a variable from outside the cells.
func (b *Book) Declare(name string, t types.Type) (*Plan, *Variable) {
	p := b.newPlan(nil)
	v := p.declareVariable(name, p.modernise(t))
	p.checkBodies()
	return p, v
}

// libraryFunctions checks the source that stands in for a compiled package's generic functions.
func (b *Book) libraryFunctions(pkg *types.Package) map[string]*Function {
	if functions, ok := b.library[pkg.Path()]; ok {
		return functions
	}
	functions := map[string]*Function{}
	b.library[pkg.Path()] = functions
	text, ok := catalog.GenericSource(pkg)
	if !ok {
		return nil
	}
	file, fset, err := b.Parser.ParseFile(pkg.Name(), text)
	if err != nil {
		return nil
	}
	info := newInfo()
	if _, err := (&types.Config{Importer: b.catalog}).Check(pkg.Path(), fset, []*ast.File{file}, info); err != nil {
		return nil
	}
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok {
			functions[fn.Name.Name] = &Function{Object: info.Defs[fn.Name].(*types.Func), Decl: fn, Info: info}
		}
	}
	return functions
}

func newInfo() *types.Info {
	return &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{},
		Uses: map[*ast.Ident]types.Object{}, Implicits: map[ast.Node]types.Object{}, Instances: map[*ast.Ident]types.Instance{},
		Selections: map[*ast.SelectorExpr]*types.Selection{}}
}

// Package api reads packages with the Go toolchain, for the catalog's generator and for the test of its output.
package api

import (
	"cmp"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/quench-mrf/quench/runtime/gocell/internal/catalog/offer"
)

// Load returns packages in the order given, as they are on one fixed system.
func Load(paths ...string) ([]*types.Package, error) {
	config := &packages.Config{Mode: packages.NeedName | packages.NeedTypes, Env: append(os.Environ(), "GOOS=linux", "GOARCH=amd64")}
	loaded, err := packages.Load(config, paths...)
	if err != nil {
		return nil, err
	}
	pkgs := make([]*types.Package, len(paths))
	for _, pkg := range loaded {
		if len(pkg.Errors) > 0 {
			return nil, errors.New(pkg.Errors[0].Error())
		}
		pkgs[slices.Index(paths, pkg.PkgPath)] = pkg.Types
	}
	return pkgs, nil
}

// Surface returns, by offer.DocKey, the exported objects of a package, and of this module's types that they lead to.
func Surface(pkg *types.Package) map[string]types.Object {
	s := surface{}
	for _, name := range pkg.Scope().Names() {
		s.add(pkg.Scope().Lookup(name), "")
	}
	return s
}

type surface map[string]types.Object

func (s surface) add(object types.Object, owner string) {
	if key := offer.DocKey(object, owner); object.Exported() && s[key] == nil {
		s[key] = object
		s.follow(object.Type())
	}
}

func (s surface) follow(t types.Type) {
	module := strings.TrimSuffix(offer.Quench, "runtime/quench")
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if name := t.Obj(); name.Pkg() != nil && strings.HasPrefix(name.Pkg().Path(), module) && name.Exported() {
			if s[offer.DocKey(name, "")] == nil {
				s[offer.DocKey(name, "")] = name
			}
			s.members(t)
		}
	case *types.Signature:
		for _, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			s.follow(v.Type())
		}
	case interface{ Elem() types.Type }:
		s.follow(t.Elem())
	}
}

func (s surface) members(t *types.Named) {
	methods := t.Methods()
	switch underlying := t.Underlying().(type) {
	case *types.Struct:
		for field := range underlying.Fields() {
			s.add(field, t.Obj().Name())
		}
	case *types.Interface:
		methods = underlying.ExplicitMethods()
	}
	for method := range methods {
		s.add(method, t.Obj().Name())
	}
}

// Docs returns the doc comments of a package's surface.
func Docs(pkg *types.Package) (map[string]string, error) {
	objects, paths := Surface(pkg), map[string]bool{}
	for _, object := range objects {
		paths[object.Pkg().Path()] = true
	}
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedFiles}, slices.Sorted(maps.Keys(paths))...)
	if err != nil {
		return nil, err
	}
	docs := map[string]string{}
	for _, pkg := range loaded {
		for _, name := range pkg.GoFiles {
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
			if err != nil {
				return nil, err
			}
			comments(file, func(owner string, name *ast.Ident, doc *ast.CommentGroup) {
				if key := pkg.PkgPath + "." + owner + "." + name.Name; objects[key] != nil && doc != nil {
					docs[key] = strings.TrimSpace(doc.Text())
				}
			})
		}
	}
	return docs, nil
}

func comments(file *ast.File, found func(owner string, name *ast.Ident, doc *ast.CommentGroup)) {
	var group *ast.CommentGroup
	var owner string
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			receiver := ""
			if n.Recv != nil {
				receiver = strings.TrimPrefix(types.ExprString(n.Recv.List[0].Type), "*")
			}
			found(receiver, n.Name, n.Doc)
			return false
		case *ast.GenDecl:
			group = n.Doc
		case *ast.TypeSpec:
			owner = n.Name.Name
			found("", n.Name, cmp.Or(n.Doc, n.Comment, group))
		case *ast.ValueSpec:
			for _, name := range n.Names {
				found("", name, cmp.Or(n.Doc, n.Comment, group))
			}
			return false
		case *ast.Field:
			for _, name := range n.Names {
				found(owner, name, cmp.Or(n.Doc, n.Comment))
			}
			return false
		}
		return true
	})
}

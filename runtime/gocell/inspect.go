package gocell

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/runtime/gocell/internal/rtypes"
	"github.com/quench-mrf/quench/runtime/gocell/internal/source"
)

// Inspect describes the name at a byte offset or, if there is none, the function whose arguments are there.
func (s *Session) Inspect(text string, cursor int) (description string, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	cursor = min(max(cursor, 0), len(text))
	_, end := wordAt(text, cursor)
	ends := []int{end}
	for _, open := range slices.Backward(source.Unclosed(text[:cursor])) {
		if open.Kind == token.LPAREN {
			ends = append(ends, open.Offset)
		}
	}
	for _, end := range ends {
		info, id, selector := s.probe(text[:end])
		if id == nil {
			continue
		}
		object := info.ObjectOf(id)
		if path := s.catalog.Implicit()[id.Name]; object == nil && selector == nil && path != "" {
			return fmt.Sprintf("package %s (%q)", id.Name, path), true
		}
		if object != nil {
			return s.describe(object, ownerOf(object, info, selector)), true
		}
	}
	return "", false
}

// ownerOf returns the name of the type that a field or method belongs to.
func ownerOf(object types.Object, info *types.Info, selector *ast.SelectorExpr) string {
	var t types.Type
	if fn, ok := object.(*types.Func); ok && fn.Signature().Recv() != nil {
		t = fn.Signature().Recv().Type()
	} else if selection := info.Selections[selector]; selection != nil {
		t = selection.Recv()
	}
	if named := namedBase(t); named != nil {
		return named.Obj().Name()
	}
	return ""
}

func namedBase(t types.Type) *types.Named {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	named, _ := types.Unalias(t).(*types.Named)
	return named
}

func (s *Session) describe(object types.Object, owner string) string {
	if object.Pkg() == nil {
		return types.ObjectString(object, nil)
	}
	lines := []string{types.ObjectString(object, rtypes.Qualifier)}
	doc := s.catalog.Doc(object, owner)
	switch object := object.(type) {
	case *types.Const:
		lines[0] += " = " + object.Val().String()
	case *types.TypeName:
		if _, ok := object.Type().Underlying().(*types.Struct); ok { // its fields are listed below
			lines[0] = "type " + rtypes.Format(object.Type()) + " struct"
		}
	}
	named := namedBase(object.Type())
	if named != nil && named.Obj().Pkg() != nil && doc == "" {
		doc = s.catalog.Doc(named.Obj(), "")
	}
	if doc != "" {
		lines = append(lines, "", doc)
	}
	if _, isConstant := object.(*types.Const); named != nil && !isConstant {
		lines = append(lines, "")
		for _, member := range s.membersOf(named) {
			lines = append(lines, "  "+member.Name()+strings.TrimPrefix(" "+rtypes.Format(member.Type()), " func"))
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

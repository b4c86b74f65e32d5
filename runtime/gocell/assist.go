package gocell

import (
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/quench-mrf/quench/runtime/gocell/internal/catalog/offer"
	"github.com/quench-mrf/quench/runtime/gocell/internal/source"
)

// Completion lists the names that could replace source[Start:End].
type Completion struct {
	Matches    []string
	Start, End int
}

func isNamePart(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// wordAt returns the bounds of the name that touches a byte offset.
func wordAt(text string, cursor int) (start, end int) {
	return len(strings.TrimRightFunc(text[:cursor], isNamePart)), len(text) - len(strings.TrimLeftFunc(text[cursor:], isNamePart))
}

// Complete completes the name that ends at a byte offset.
func (s *Session) Complete(text string, cursor int) Completion {
	s.mu.Lock()
	defer s.mu.Unlock()
	cursor = min(max(cursor, 0), len(text))
	start, _ := wordAt(text, cursor)
	var names []string
	switch tokens := source.Scan(text[:start] + "x"); {
	case !slices.ContainsFunc(tokens, func(t source.Token) bool { return t.Offset == start }): // in a string or a comment
	case strings.HasSuffix(strings.TrimSpace(text[:start]), "."):
		names = s.members(text[:start])
	default:
		names = s.literalFields(text[:start])
		if !slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, text[start:cursor]) }) {
			names = s.visibleNames(text, start)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, text[start:cursor]) || name == "_" })
	slices.Sort(names)
	return Completion{slices.Compact(names), start, cursor}
}

// OpenString returns the start of the string literal that a text ends in, without its quote.
func OpenString(text string) (content string, found bool) {
	tokens := source.Scan(text + "x")
	for _, t := range slices.Backward(tokens) {
		if t.Kind == token.STRING && t.Offset+len(t.Text) > len(text) {
			return text[t.Offset+1:], true
		}
	}
	return "", false
}

// literalFields returns the fields that are not yet given, if a text ends where a struct's literal takes a field's name.
func (s *Session) literalFields(text string) []string {
	open := source.Unclosed(text)
	if len(open) == 0 || open[len(open)-1].Kind != token.LBRACE {
		return nil
	}
	cell, _ := s.book.Parser.Parse("", source.Close(text+"x: 0"))
	info := s.book.Probe(cell)
	var names []string
	inspectCell(cell, func(n ast.Node) bool {
		literal, ok := n.(*ast.CompositeLit)
		if ok && len(literal.Elts) > 0 && cell.At(literal.Elts[len(literal.Elts)-1].Pos()).Offset == len(text) {
			names = s.missingFields(literal, info.TypeOf(literal))
		}
		return true
	})
	return names
}

func (s *Session) missingFields(literal *ast.CompositeLit, t types.Type) []string {
	if t == nil {
		return nil
	}
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	fields, ok := t.Underlying().(*types.Struct)
	if !ok {
		return nil
	}
	given := map[string]bool{}
	for _, element := range literal.Elts[:len(literal.Elts)-1] {
		pair, ok := element.(*ast.KeyValueExpr)
		if !ok {
			return nil // the literal lists its values in order
		}
		given[types.ExprString(pair.Key)] = true
	}
	var names []string
	for field := range fields.Fields() {
		if !given[field.Name()] && (field.Exported() || field.Pkg() == s.book.Package()) {
			names = append(names, field.Name())
		}
	}
	return names
}

func inspectCell(cell *source.Cell, visit func(ast.Node) bool) {
	for _, decl := range cell.Decls {
		ast.Inspect(decl, visit)
	}
	ast.Inspect(&ast.BlockStmt{List: cell.Stmts}, visit)
}

func (s *Session) visibleNames(text string, except int) []string {
	names := slices.AppendSeq(types.Universe.Names(), maps.Keys(s.catalog.Implicit()))
	for name := range s.book.Names() {
		if token.IsIdentifier(name) {
			names = append(names, name)
		}
	}
	for keyword := token.BREAK; keyword <= token.VAR; keyword++ {
		names = append(names, keyword.String())
	}
	tokens := source.Scan(text)
	for i, t := range tokens {
		if t.Kind == token.IDENT && t.Offset != except && (i == 0 || tokens[i-1].Kind != token.PERIOD) {
			names = append(names, t.Text)
		}
	}
	return names
}

// probe checks the text up to the end of a name, and returns the identifier there and any selection that it ends.
func (s *Session) probe(text string) (info *types.Info, id *ast.Ident, selector *ast.SelectorExpr) {
	cell, _ := s.book.Parser.Parse("", source.Close(text))
	visit := func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			if cell.At(n.End()).Offset == len(text) {
				selector = n
			}
		case *ast.Ident:
			if cell.At(n.End()).Offset == len(text) {
				id = n
			}
		}
		return true
	}
	inspectCell(cell, visit)
	return s.book.Probe(cell), id, selector
}

// members returns what may follow a text that ends in a dot.
func (s *Session) members(text string) []string {
	info, _, selector := s.probe(text + "x")
	if selector == nil {
		return nil
	}
	if id, ok := selector.X.(*ast.Ident); ok {
		if name, ok := info.Uses[id].(*types.PkgName); ok {
			pkg := name.Imported()
			return slices.DeleteFunc(pkg.Scope().Names(), func(name string) bool { return !offer.Offered(pkg.Path(), name) })
		}
	}
	var names []string
	if t := info.TypeOf(selector.X); t != nil {
		for _, member := range s.membersOf(t) {
			names = append(names, member.Name())
		}
	}
	return names
}

// membersOf returns the fields and methods that a cell can select from a variable of some type.
func (s *Session) membersOf(t types.Type) []types.Object {
	var members []types.Object
	seen := map[types.Type]bool{}
	var addFields func(t types.Type)
	addFields = func(t types.Type) {
		if pointer, ok := t.Underlying().(*types.Pointer); ok {
			t = pointer.Elem()
		}
		if fields, ok := t.Underlying().(*types.Struct); ok && !seen[fields] {
			seen[fields] = true
			for field := range fields.Fields() {
				if members = append(members, field); field.Embedded() {
					addFields(field.Type())
				}
			}
		}
	}
	addFields(t)
	for _, method := range typeutil.IntuitiveMethodSet(t, nil) {
		members = append(members, method.Obj())
	}
	return slices.DeleteFunc(members, func(o types.Object) bool { return !o.Exported() && o.Pkg() != s.book.Package() })
}

// IsComplete returns "complete", "incomplete" or "invalid", and the indent of the next line.
func (s *Session) IsComplete(text string) (status, indent string) {
	_, err := new(source.Parser).Parse("", text)
	faults, _ := errors.AsType[source.Errors](err)
	switch {
	case err == nil:
		return "complete", ""
	case faults[0].Offset >= len(strings.TrimRight(text, " \t\r\n")), strings.HasPrefix(faults[0].Message, "raw string literal not"),
		faults[0].Message == "comment not terminated":
		return "incomplete", strings.Repeat("\t", len(source.Unclosed(text)))
	}
	return "invalid", ""
}

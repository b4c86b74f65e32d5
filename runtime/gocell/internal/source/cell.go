// Package source splits a cell into declarations and statements, parses both, and points at places in it.
package source

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strings"
)

// A Cell is the parsed text of one cell.
type Cell struct {
	Name, Text string
	Decls      []ast.Decl // imports, constants, types and functions
	Stmts      []ast.Stmt // the rest, var declarations included
	Quiet      bool       // it ends in a semicolon, so its last value is not shown
	parts      []part
}

// A part is a Go file made of a prefix and the cell's text, with what belongs to the other part blanked out.
type part struct {
	file   *token.File
	prefix int
}

// A Parser gives every cell positions of its own, without keeping any cell alive.
type Parser struct{ base int }

// FileSet returns an empty set whose positions follow all that the parser has used.
func (p *Parser) FileSet() *token.FileSet {
	fset := token.NewFileSet()
	fset.AddFile("", p.base+1, 0)
	return fset
}

// Parse parses a cell. After a syntax error it also returns as much as it could read.
func (p *Parser) Parse(name, text string) (*Cell, error) {
	cell := &Cell{Name: name, Text: strings.TrimPrefix(text, "\uFEFF")}
	tokens := Scan(cell.Text)
	cell.Quiet = len(tokens) > 0 && tokens[len(tokens)-1].Text == ";"
	decls, stmts := split(maskIndexLists(cell.Text, tokens), tokens)
	var faults Errors
	if decls != "" {
		cell.Decls = p.parse(cell, "package main;", decls, "", &faults).Decls
	}
	file := p.parse(cell, "package main;func _(){", stmts, "\n}", &faults)
	if len(file.Decls) > 0 {
		if fn, ok := file.Decls[0].(*ast.FuncDecl); ok && fn.Body != nil {
			cell.Stmts = fn.Body.List
		}
	}
	if i := slices.IndexFunc(tokens, func(t Token) bool { return t.Depth < 0 }); i >= 0 {
		faults = slices.Insert(faults, 0, Error{Place: Place{cell, tokens[i].Offset}, Message: "unexpected " + tokens[i].Kind.String()})
	}
	if len(faults) > 0 { // the errors after the first are mostly its echoes
		return cell, Errors{slices.MinFunc(faults, func(a, b Error) int { return a.Offset - b.Offset })}
	}
	return cell, nil
}

// ParseFile parses a whole Go file.
func (p *Parser) ParseFile(name, text string) (*ast.File, *token.FileSet, error) {
	fset := p.FileSet()
	file, err := parser.ParseFile(fset, name, text, parser.SkipObjectResolution)
	p.base = fset.Base()
	return file, fset, err
}

func (p *Parser) parse(cell *Cell, prefix, text, suffix string, faults *Errors) *ast.File {
	file, fset, err := p.ParseFile(cell.Name, prefix+text+suffix)
	cell.parts = append(cell.parts, part{fset.File(file.FileStart), len(prefix)})
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		offset, message := list[0].Pos.Offset-len(prefix), list[0].Msg
		if end := len(strings.TrimRight(cell.Text, " \t\r\n")); offset >= end {
			offset, message = end, "the cell ends too early: "+strings.Split(message, ", found")[0]
		}
		*faults = append(*faults, Error{Place: Place{cell, max(offset, 0)}, Message: message})
	}
	return file
}

// AddTo makes the cell's positions known to a file set.
func (c *Cell) AddTo(fset *token.FileSet) {
	for _, part := range c.parts {
		fset.AddExistingFiles(part.file)
	}
}

// At returns the place of a position, or the zero Place if it is not in this cell.
func (c *Cell) At(pos token.Pos) Place {
	if c == nil {
		return Place{}
	}
	for _, part := range c.parts {
		if offset := int(pos) - part.file.Base(); offset >= 0 && offset <= part.file.Size() {
			return Place{c, min(max(offset-part.prefix, 0), len(c.Text))}
		}
	}
	return Place{}
}

// TextOf returns the text of a node of the cell.
func (c *Cell) TextOf(node ast.Node) string {
	start := c.At(node.Pos()).Offset
	return c.Text[start:max(start, c.At(node.End()).Offset)]
}

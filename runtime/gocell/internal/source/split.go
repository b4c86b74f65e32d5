package source

import (
	"bytes"
	"go/scanner"
	"go/token"
	"slices"
)

// A Token is a token of a cell, comments aside.
type Token struct {
	Kind   token.Token
	Text   string // "\n" for a semicolon that the scanner inserted
	Offset int
	Depth  int // of the brackets around it
}

// Scan returns the tokens of a text, whether or not it is valid Go.
func Scan(text string) []Token {
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(text))
	s.Init(file, []byte(text), nil, 0)
	var tokens []Token
	for depth := 0; ; {
		pos, kind, literal := s.Scan()
		switch kind {
		case token.EOF:
			return tokens
		case token.RPAREN, token.RBRACK, token.RBRACE:
			depth--
		}
		tokens = append(tokens, Token{kind, literal, file.Offset(pos), depth})
		if kind == token.LPAREN || kind == token.LBRACK || kind == token.LBRACE {
			depth++
		}
	}
}

// split returns two copies of the text: one with only the declarations that Go wants outside a function, or empty
// if there are none, and one with only the rest. Offsets stay as they were.
func split(text string, tokens []Token) (decls, stmts string) {
	var declText []byte
	stmtText := []byte(text)
	for len(tokens) > 0 {
		n := 0
		for n < len(tokens) && (tokens[n].Kind != token.SEMICOLON || tokens[n].Depth > 0) {
			n++
		}
		start, end := tokens[0].Offset, len(text)
		if n+1 < len(tokens) {
			end = tokens[n+1].Offset
		}
		switch {
		case n == 2 && tokens[0].Kind == token.PACKAGE:
			blank(stmtText[start:end])
		case isDeclaration(tokens[:n]):
			if declText == nil {
				declText = bytes.Repeat([]byte(" "), len(text))
			}
			copy(declText[start:], text[start:end])
			blank(stmtText[start:end])
		}
		tokens = tokens[min(n+1, len(tokens)):]
	}
	return string(declText), string(stmtText)
}

func isDeclaration(tokens []Token) bool {
	if len(tokens) == 0 {
		return false
	}
	switch tokens[0].Kind {
	case token.IMPORT, token.CONST, token.TYPE:
		return true
	case token.FUNC:
		if len(tokens) > 1 && tokens[1].Kind == token.IDENT {
			return true
		}
		// A method has a name and parameters where a function literal has its result or its body.
		for i, t := range tokens {
			if t.Kind == token.RPAREN && t.Depth == 0 {
				return i+2 < len(tokens) && tokens[i+1].Kind == token.IDENT && tokens[i+2].Kind == token.LPAREN
			}
		}
	}
	return false
}

func blank(text []byte) {
	for i := range text {
		text[i] = ' '
	}
}

// Unclosed returns the brackets that are open at the end of a text, outermost first.
func Unclosed(text string) []Token {
	var open []Token
	for _, t := range Scan(text) {
		switch t.Kind {
		case token.LPAREN, token.LBRACK, token.LBRACE:
			open = append(open, t)
		case token.RPAREN, token.RBRACK, token.RBRACE:
			open = open[:max(len(open)-1, 0)]
		}
	}
	return open
}

// Close ends the brackets, and any header of an if, for or switch, that are open where a text stops.
func Close(text string) string {
	type level struct {
		closer   string
		inHeader bool
	}
	levels := []level{{closer: " "}}
	for _, t := range Scan(text) {
		switch top := &levels[len(levels)-1]; t.Kind {
		case token.IF, token.FOR, token.SWITCH:
			top.inHeader = true
		case token.LPAREN:
			levels = append(levels, level{closer: ")"})
		case token.LBRACK:
			levels = append(levels, level{closer: "]"})
		case token.LBRACE:
			top.inHeader = false
			levels = append(levels, level{closer: "}"})
		case token.RPAREN, token.RBRACK, token.RBRACE:
			levels = levels[:max(len(levels)-1, 1)]
		}
	}
	for _, l := range slices.Backward(levels) {
		if l.inHeader {
			text += " {}"
		}
		text += l.closer
	}
	return text
}

// maskIndexLists turns photo[0, j+1] into photo[0, ___]. Go's parser expects only types after such a comma, and its
// error would say so. The checker refuses the masked text too, and knows enough to say what to write instead.
func maskIndexLists(text string, tokens []Token) string {
	masked := []byte(text)
	var open []token.Token
	for i, t := range tokens {
		switch t.Kind {
		case token.LPAREN, token.LBRACK, token.LBRACE:
			open = append(open, t.Kind)
		case token.RPAREN, token.RBRACK, token.RBRACE:
			open = open[:max(len(open)-1, 0)]
		case token.COMMA:
			if len(open) > 0 && open[len(open)-1] == token.LBRACK {
				maskArithmetic(masked, tokens[i+1:], t.Depth)
			}
		}
	}
	return string(masked)
}

// maskArithmetic masks the list element that the tokens start with, if it cannot be a type.
func maskArithmetic(text []byte, tokens []Token, depth int) {
	end := slices.IndexFunc(tokens, func(t Token) bool { return t.Depth < depth || t.Depth == depth && t.Kind == token.COMMA })
	isArithmetic := func(t Token) bool {
		return t.Depth == depth && slices.Contains([]token.Token{token.INT, token.ADD, token.SUB, token.QUO, token.REM}, t.Kind)
	}
	if end < 0 || !slices.ContainsFunc(tokens[:end], isArithmetic) {
		return
	}
	for i := tokens[0].Offset; i < tokens[end].Offset; i++ {
		text[i] = '_'
	}
}

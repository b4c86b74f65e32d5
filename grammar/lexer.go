package grammar

import (
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2/lexer"
)

// The kinds of token. Text that is no token is an invalidToken, which the parser explains when it gets there.
const (
	nameToken lexer.TokenType = iota + 1
	keywordToken
	numberToken // a number or a duration, not yet checked
	stringToken
	symbolToken
	commentToken
	invalidToken
)

var (
	statementKeywords   = []string{"model", "solve", "infer"}
	declarationKeywords = []string{"param", "labels", "var", "table", "let", "unary", "pairwise", "clique", "require", "report"}
	// These are keywords only where a declaration or a statement starts, and names anywhere else.
	softKeywords = []string{"require", "infer"}
	// The reserved words are the others.
	keywords = slices.DeleteFunc(slices.Concat(statementKeywords, declarationKeywords,
		[]string{"with", "as", "for", "in", "where", "if", "then", "else", "inf"}), func(word string) bool { return slices.Contains(softKeywords, word) })

	// Longer symbols come first. The parser has no use for **, but it has a hint.
	symbols = strings.Fields(`.. == != <= >= && || &^ << >> ** , ( ) [ ] { } + - * / % ^ & | ! < > = : .`)
)

// Keywords returns the reserved words, and require and infer.
func Keywords() []string { return slices.Concat(keywords, softKeywords) }

func newSource(name, text string) *Source {
	return &Source{Name: name, Text: strings.TrimPrefix(text, "\uFEFF")}
}

// tokenKinds tells participle which tokens a rule may name.
type tokenKinds struct{}

func (tokenKinds) Symbols() map[string]lexer.TokenType {
	return map[string]lexer.TokenType{"EOF": lexer.EOF, "Name": nameToken, "String": stringToken}
}

func (tokenKinds) Lex(_ string, r io.Reader) (lexer.Lexer, error) {
	text, err := io.ReadAll(r)
	return &scanner{text: string(text)}, err
}

// scanner cuts a text into tokens. Of a token's position it sets only the offset.
type scanner struct {
	text   string
	offset int

	last      lexer.Token // comments aside
	mayBeLast bool        // a declaration may end, or a model's body begin, with the last token
}

// Next returns the next token that is not a comment. It never fails.
func (s *scanner) Next() (lexer.Token, error) {
	for {
		if t := s.scan(); t.Type != commentToken {
			return t, nil
		}
	}
}

func (s *scanner) scan() lexer.Token {
	rest := strings.TrimLeftFunc(s.text[s.offset:], unicode.IsSpace)
	start := len(s.text) - len(rest)
	kind, length := firstToken(rest)
	s.offset = start + length
	t := lexer.Token{Type: kind, Value: rest[:length], Pos: lexer.Position{Offset: start}}
	if t.Value == "require" && s.mayBeLast && s.startsHeading() {
		t.Type = keywordToken
	}
	if t.Value == "infer" && (s.mayBeLast || s.last.Value == "") && s.startsTarget() {
		t.Type = keywordToken
	}
	if kind != commentToken {
		s.mayBeLast = endsValue(&t) || t.Value == "{" || t.Value == "}" || t.Value == "table" || s.last.Value == "."
		s.last = t
	}
	return t
}

// startsHeading reports whether the next token can follow the keyword of a term.
func (s *scanner) startsHeading() bool {
	next, _ := (&scanner{text: s.text, offset: s.offset}).Next()
	return next.Type == nameToken || next.Value == "for" || next.Value == "where" || next.Value == ":"
}

// startsTarget reports whether the next token can be the model of a statement.
func (s *scanner) startsTarget() bool {
	next, _ := (&scanner{text: s.text, offset: s.offset, last: lexer.Token{Value: "infer"}}).Next()
	return next.Type == nameToken || next.Type == stringToken
}

// firstToken returns the kind and length of the token that text starts with.
func firstToken(text string) (lexer.TokenType, int) {
	first, width := utf8.DecodeRuneInString(text)
	switch {
	case text == "":
		return lexer.EOF, 0
	case isDigit(text[0]) || first == '.' && len(text) > 1 && isDigit(text[1]):
		return numberToken, numberLength(text)
	case first == '_' || unicode.IsLetter(first):
		word := text[:len(text)-len(strings.TrimLeftFunc(text, continuesName))]
		if slices.Contains(keywords, word) {
			return keywordToken, len(word)
		}
		return nameToken, len(word)
	case first == '"':
		return quoted(text)
	case first == '`':
		return enclosed(text, "`", "`", stringToken)
	case strings.HasPrefix(text, "/*"):
		return enclosed(text, "/*", "*/", commentToken)
	case strings.HasPrefix(text, "//"):
		return commentToken, lineLength(text)
	case first == '#': // another language's comment: one error, not one for each word
		return invalidToken, lineLength(text)
	}
	for _, symbol := range symbols {
		if symbol[0] == text[0] && strings.HasPrefix(text, symbol) {
			return symbolToken, len(symbol)
		}
	}
	return invalidToken, width
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func continuesName(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func lineLength(text string) int {
	if end := strings.IndexAny(text, "\r\n"); end >= 0 {
		return end
	}
	return len(text)
}

// numberLength takes letters too, so that 5s is one token and 2x is one mistake. It stops before "..".
func numberLength(text string) int {
	exponents := "eE"
	if strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0X") {
		exponents = "pP"
	}
	for i, r := range text {
		switch {
		case continuesName(r):
		case r == '.' && !strings.HasPrefix(text[i:], ".."):
		case (r == '+' || r == '-') && strings.IndexByte(exponents, text[i-1]) >= 0:
		default:
			return i
		}
	}
	return len(text)
}

func quoted(text string) (lexer.TokenType, int) {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '"':
			return stringToken, i + 1
		case '\n', '\r':
			return invalidToken, i
		case '\\':
			if i+1 < len(text) && (text[i+1] == '"' || text[i+1] == '\\') {
				i++
			}
		}
	}
	return invalidToken, len(text)
}

func enclosed(text, opener, closer string, kind lexer.TokenType) (lexer.TokenType, int) {
	if end := strings.Index(text[len(opener):], closer); end >= 0 {
		return kind, len(opener) + end + len(closer)
	}
	return invalidToken, len(text)
}

// IsCell reports whether a notebook cell is in the modelling language: whether, comments aside,
// it starts with `model NAME {`, `solve NAME` or `solve "`, or so with infer. No Go cell starts so.
func IsCell(text string) bool {
	s := scanner{text: newSource("", text).Text}
	first, _ := s.Next()
	second, _ := s.Next()
	named := second.Type == nameToken || second.Type == keywordToken
	switch first.Value {
	case "model":
		third, _ := s.Next()
		return named && third.Value == "{"
	case "solve", "infer":
		return named || second.Type == stringToken || strings.HasPrefix(second.Value, `"`)
	}
	return false
}

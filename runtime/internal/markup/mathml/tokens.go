package mathml

import (
	"slices"
	"strconv"
	"strings"

	"github.com/quench-mrf/quench/internal/lazy"
)

// A macro that calls itself must end. Real formulas stay far below these.
const (
	maxExpansions = 10_000
	maxTokens     = 200_000 // that macros may add to a formula
)

var tokenPattern = lazy.Regexp(`(?s)\\[a-zA-Z]+|\\.|#[1-9]|%[^\n]*|\s+|.`)

func tokenize(tex string) []string { return tokenPattern().FindAllString(tex, -1) }

// macro stands for its body, in which #1, #2 and so on are its arguments.
type macro struct {
	body      []string
	arguments int
	optional  []string // if not nil, the first argument stands in square brackets, and this is its default
}

// reader hands out tokens, with macros expanded.
type reader struct {
	pending           []string // the next is last
	macros            map[string]macro
	expansions, added int
}

func (r *reader) push(tokens ...string) {
	for _, token := range slices.Backward(tokens) {
		r.pending = append(r.pending, token)
	}
}

// take returns the next token as it is written, or "" at the end.
func (r *reader) take() string {
	if len(r.pending) == 0 {
		return ""
	}
	token := r.pending[len(r.pending)-1]
	r.pending = r.pending[:len(r.pending)-1]
	return token
}

func isSpace(token string) bool { return strings.TrimSpace(token) == "" }

// peekRaw returns the next token that is neither space nor a comment, or "" at the end.
func (r *reader) peekRaw() string {
	for len(r.pending) > 0 {
		token := r.pending[len(r.pending)-1]
		if !isSpace(token) && token[0] != '%' {
			return token
		}
		r.take()
	}
	return ""
}

// peek is peekRaw after macros.
func (r *reader) peek() string {
	for {
		token := r.peekRaw()
		m, defined := r.macros[token]
		if !defined {
			m, defined = shorthands()[token]
		}
		if !defined || r.expansions >= maxExpansions || r.added >= maxTokens {
			return token
		}
		r.take()
		r.expand(m)
	}
}

func (r *reader) expand(m macro) {
	arguments := make([][]string, m.arguments)
	for i := range arguments {
		if i > 0 || m.optional == nil {
			arguments[i] = r.group()
		} else if arguments[i] = r.bracketed(); arguments[i] == nil {
			arguments[i] = m.optional
		}
	}
	r.expansions++
	for _, token := range slices.Backward(m.body) {
		tokens := []string{token}
		if len(token) == 2 && token[0] == '#' && int(token[1]-'0') <= len(arguments) {
			tokens = arguments[token[1]-'1']
		}
		r.added += len(tokens)
		if r.added < maxTokens {
			r.push(tokens...)
		}
	}
}

func (r *reader) next() string {
	r.peek()
	return r.take()
}

func (r *reader) accept(token string) bool { return r.peek() == token && r.take() != "" }

// until takes tokens up to a closer that stands outside all braces, and drops the closer.
func (r *reader) until(closer string) []string {
	tokens, depth := []string{}, 0
	for token := r.take(); token != "" && (token != closer || depth > 0); token = r.take() {
		switch token {
		case "{":
			depth++
		case "}":
			depth--
		}
		tokens = append(tokens, token)
	}
	return tokens
}

// group takes an argument as it is written: one token, or those in braces.
func (r *reader) group() []string {
	r.peekRaw()
	switch token := r.take(); token {
	case "":
		return nil
	case "{":
		return r.until("}")
	default:
		return []string{token}
	}
}

// bracketed takes an optional argument, and returns nil if there is none.
func (r *reader) bracketed() []string {
	if r.peekRaw() != "[" {
		return nil
	}
	r.take()
	return r.until("]")
}

// word takes an argument as text, such as the name of a colour.
func (r *reader) word() string { return strings.TrimSpace(strings.Join(r.group(), "")) }

// define reads the definition that follows one of TeX's commands for that.
func (r *reader) define(command string) {
	starred := r.peekRaw() == "*" && r.take() != ""
	name := r.word()
	var m macro
	switch command {
	case `\DeclareMathOperator`:
		operator := `\operatorname`
		if starred {
			operator += "*"
		}
		m.body = slices.Concat(tokenize(operator+"{"), r.group(), []string{"}"})
	case `\def`:
		for ; strings.HasPrefix(r.peekRaw(), "#"); r.take() {
			m.arguments++
		}
		m.body = r.group()
	default:
		count, _ := strconv.Atoi(strings.Join(r.bracketed(), ""))
		m.arguments = min(max(count, 0), 9)
		m.optional = r.bracketed()
		m.body = r.group()
	}
	if name != "" {
		r.macros[name] = m
	}
}

package grammar

import (
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// Parse reads a file or a cell. The name appears in errors, which come as an [ErrorList].
func Parse(name, text string) (*File, error) {
	p := newParser(name, text)
	file := p.file()
	if err := p.errors.Err(); err != nil {
		return nil, err
	}
	return file, nil
}

// ParseExpr reads one expression, such as the value of a param on the command line.
func ParseExpr(name, text string) (Expr, error) {
	return parseWhole(name, text, (*parser).expr)
}

// ParseSolver reads the text that follows `with`.
func ParseSolver(name, text string) (*Solver, error) {
	return parseWhole(name, text, (*parser).solver)
}

func parseWhole[T any](name, text string, parse func(*parser) T) (result T, err error) {
	p := newParser(name, text)
	failure := attempt(func() {
		node := parse(p)
		if !p.peek().EOF() {
			panic(p.expected(p.cursor(), "the end of the text"))
		}
		result = node
	})
	if failure != nil {
		return result, ErrorList{failure}
	}
	return result, nil
}

// maxErrors is where the parser gives up on a text that is not a model at all.
const maxErrors = 100

// parser holds the state of one parse.
type parser struct {
	source *Source
	tokens []lexer.Token       // all of them, with the final EOF
	lex    *lexer.PeekingLexer // the place in tokens
	errors ErrorList

	depth    int  // expressions open around the current one
	reached  int  // the greatest depth of any node in the current expression
	inSolver bool // durations are allowed
}

func newParser(name, text string) *parser {
	p := &parser{source: newSource(name, text)}
	p.lex, _ = lexer.Upgrade(&scanner{text: p.source.Text}) // the scanner never fails
	end := *p.lex
	for !end.Next().EOF() {
	}
	p.tokens = p.lex.Range(0, end.RawCursor()+1)
	return p
}

func (p *parser) peek() *lexer.Token { return p.lex.Peek() }
func (p *parser) cursor() int        { return p.lex.Cursor() }

// attempt runs a parse, which abandons its work by panicking with an *Error.
func attempt(parse func()) (failure *Error) {
	defer func() {
		if cause := recover(); cause != nil {
			var ok bool
			if failure, ok = cause.(*Error); !ok {
				panic(cause)
			}
		}
	}()
	parse()
	return nil
}

// rules builds the participle parser, with p as the parser of its expressions.
func (p *parser) rules() *participle.Parser[fileRule] {
	return participle.MustBuild[fileRule](
		participle.Lexer(tokenKinds{}),
		participle.UseLookahead(0), // any more, and an error blames the wrong token
		production(p, p.expr),
		production(p, func() solverRule { return p.solver() }),
		production(p, func() clauseRule { return p.clause() }, "for", "where"),
		production(p, func() argumentsRule { return p.namedArguments("param") }, "("),
	)
}

// production plugs a method of p into participle. With first tokens given, it matches only at one of those.
func production[T any](p *parser, parse func() T, first ...string) participle.Option {
	return participle.ParseTypeWith(func(lex *lexer.PeekingLexer) (result T, err error) {
		if len(first) > 0 && !slices.Contains(first, lex.Peek().Value) {
			return result, participle.NextMatch
		}
		p.lex = lex
		p.depth, p.reached, p.inSolver = 0, 0, false
		return parse(), nil
	})
}

// match parses one rule at the current token, or panics with an *Error.
func match[Rule any](p *parser, rules *participle.Parser[fileRule]) *Rule {
	lex := p.lex
	// A rule's parser differs from the file's only in its result type.
	rule, err := (*participle.Parser[Rule])(rules).ParseFromLexer(lex, participle.AllowTrailing(true))
	p.lex = lex
	if err != nil {
		panic(p.translate(err))
	}
	return rule
}

func (p *parser) file() *File {
	rules := p.rules()
	file := &File{Span: Span{Source: p.source, End: len(p.source.Text)}}
	for !p.peek().EOF() && len(p.errors) < maxErrors {
		start := p.cursor()
		failure := attempt(func() {
			if !slices.Contains(statementKeywords, p.peek().Value) {
				panic(p.notAStatement(start))
			}
			file.Statements = append(file.Statements, p.buildStatement(match[statementRule](p, rules)))
		})
		if failure == nil {
			continue
		}
		p.errors.Add(failure)
		if p.tokens[start].Value == "model" {
			p.checkRestOfModel(rules, start)
		} else {
			p.skipTo(start, statementKeywords)
		}
	}
	return file
}

// checkRestOfModel looks for further errors in a model, after one in the construct that began at token start.
func (p *parser) checkRestOfModel(rules *participle.Parser[fileRule], start int) {
	restarts := slices.Concat(statementKeywords, declarationKeywords)
	for len(p.errors) < maxErrors {
		p.skipTo(start, restarts)
		if !slices.Contains(declarationKeywords, p.peek().Value) {
			return
		}
		failure := attempt(func() {
			for slices.Contains(declarationKeywords, p.peek().Value) {
				start = p.cursor()
				match[declarationRule](p, rules)
			}
			if !p.accept("}") {
				panic(p.notADeclaration(p.cursor()))
			}
		})
		if failure == nil {
			return
		}
		p.errors.Add(failure)
	}
}

// skipTo moves to the next of the given keywords after token start, passing over any that is misused as a name.
func (p *parser) skipTo(start int, words []string) {
	for failed := p.cursor(); !p.peek().EOF(); p.lex.Next() {
		i := p.cursor()
		if i > start && p.peek().Type == keywordToken && slices.Contains(words, p.peek().Value) &&
			(p.startsLine(i) || i > failed && p.tokens[i+1].Type == nameToken) {
			return
		}
	}
}

func (p *parser) startsLine(i int) bool {
	return i == 0 || strings.ContainsAny(p.source.Text[p.tokens[i-1].Pos.Offset:p.tokens[i].Pos.Offset], "\r\n")
}

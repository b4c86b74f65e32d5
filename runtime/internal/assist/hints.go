package assist

// The parser of each language sees only its own. These hints are for the faults that lie between the two.

import (
	"errors"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/solvers"
)

// spans returns where each token lies, apart from comments.
func spans(source *grammar.Source) (list []grammar.Span) {
	for _, at := range tokenPattern().FindAllStringIndex(source.Text, -1) {
		if span := (grammar.Span{Source: source, Start: at[0], End: at[1]}); !isComment(span.Text()) {
			list = append(list, span)
		}
	}
	return list
}

// sourceLines groups tokens by the line that they start on.
func sourceLines(list []grammar.Span) (lines [][]grammar.Span) {
	for i, span := range list {
		if i == 0 || strings.Contains(span.Source.Text[list[i-1].End:span.Start], "\n") {
			lines = append(lines, nil)
		}
		lines[len(lines)-1] = append(lines[len(lines)-1], span)
	}
	return lines
}

// NotGo explains a cell that Go refused, if it holds a statement of the modelling language or something close to one.
// Otherwise it returns nil.
func NotGo(cellName, code string) error {
	depth := 0
	for i, line := range sourceLines(spans(&grammar.Source{Name: cellName, Text: code})) {
		if err := strayStatement(line, i == 0, depth > 0); err != nil {
			return err
		}
		for _, token := range line {
			switch token.Text() {
			case "(", "[", "{":
				depth++
			case ")", "]", "}":
				depth--
			}
		}
	}
	return nil
}

// strayStatement looks at one line. Two names in a row are never Go, outside declarations, which stand in brackets
// or start with a keyword.
func strayStatement(line []grammar.Span, isFirst, isNested bool) *grammar.Error {
	words := make([]string, len(line)+3) // so that looking ahead needs no check
	for i, token := range line {
		words[i] = token.Text()
	}
	isOperand := func(word string) bool { return isName(word) || strings.HasPrefix(word, `"`) }
	isStatement := func(word string) bool { return word == "solve" || word == "infer" }
	if at := slices.IndexFunc(words, isStatement); at > 1 && words[at-1] == "=" && isOperand(words[at+1]) {
		statement := line[at].Through(line[len(line)-1]).Text()
		return grammar.Errorf(line[at], "%s is a statement of the modelling language, and has no value", words[at]).
			WithHint("in a cell of its own, write: %s as %s", statement, words[0])
	}
	keyword := words[0]
	if keyword != "model" && !isStatement(keyword) {
		keyword = grammar.Closest(keyword, []string{"model", "solve"})
	}
	declares := keyword == "model" && isName(words[1]) && (words[2] == "{" || words[2] == "" && !isNested)
	solves := isStatement(keyword) && isOperand(words[1]) && slices.Contains([]string{"", "(", "with", "as"}, words[2])
	switch {
	case words[0] == "%" && isName(words[1]) && !isNested:
		return grammar.Errorf(line[0].Through(line[1]), "a magic must stand at the start of its cell")
	case words[0] == "model" && words[1] == "{" && isFirst:
		return grammar.Errorf(line[1], "a model needs a name").WithHint("write: model NAME {")
	case !declares && !solves:
		return nil
	case keyword != words[0] && isNested: // a field of a struct, perhaps
		return nil
	case keyword != words[0]:
		return grammar.Errorf(line[0], "%s starts neither Go nor a statement of the modelling language", words[0]).WithHint("did you mean %s?", keyword)
	case isNested && words[2] == "" && types.Universe.Lookup(words[1]) != nil: // a field such as solve bool
		return nil
	case isNested && solves:
		return grammar.Errorf(line[0], "%s cannot stand inside Go code", keyword).
			WithHint(`call the model: r, err := %s.%s(quench.Args{...}, "auto")`, words[1], strings.ToUpper(keyword[:1])+keyword[1:])
	case isFirst:
		return nil
	}
	return grammar.Errorf(line[0], "a cell is either Go or the modelling language, and this one starts as Go").
		WithHint("split the cell before this line; the two cells share their variables")
}

// AddHints improves the errors of a cell of the modelling language with what the notebook holds.
func AddHints(err error, scope Scope) {
	list, _ := errors.AsType[grammar.ErrorList](err)
	if one, ok := errors.AsType[*grammar.Error](err); ok && list == nil {
		list = grammar.ErrorList{one}
	}
	for _, e := range list {
		if e.Span.Source == nil {
			continue
		}
		before, text := e.Span.Source.Text[:e.Span.Start], e.Span.Text()
		p := locate(before)
		switch {
		case len(p.brackets) == 0 || p.afterWith:
		case p.brackets[0] == "{":
			if declaration, isVariable := scope.Variables[text]; isVariable && declaration != "" && strings.HasSuffix(e.Message, "is not declared") {
				e.Hint = "a model reads a Go variable through a param of the same name: add `" + declaration + "`"
			}
		case len(p.brackets) == 1:
			hintMisplacedOption(e, p, declaredModels(tokens(e.Span.Source.Text), scope))
		}
	}
}

// hintMisplacedOption explains an error among a model's arguments that comes from giving a solver's option there.
func hintMisplacedOption(e *grammar.Error, p place, params map[string][]string) {
	name := p.argument
	if p.startsArgument() {
		name = e.Span.Text()
	}
	if slices.Contains(params[p.callee], name) {
		return
	}
	rest := tokens(e.Span.Source.Text[e.Span.Start:])
	solver := "auto"
	if at := slices.Index(rest, "with"); at >= 0 && at+1 < len(rest) && !slices.Contains(rest[:at], "solve") {
		solver = rest[at+1]
	}
	entry, _ := solvers.Find(solver)
	_, isOption := entry.Option(name)
	if !isOption && settingLine(name) == "" {
		return
	}
	value := e.Span.Text()
	if p.startsArgument() {
		value = "..."
	}
	e.Message = name + " is an option of the solver, and not a param of " + p.callee
	e.Hint = fmt.Sprintf("write: solve %s with %s(%s = %s)", p.callee, solver, name, value)
}

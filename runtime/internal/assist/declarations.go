package assist

import (
	"slices"
	"strings"

	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/internal/lazy"
)

var modelPattern = lazy.Regexp(`\bmodel\s+([\pL\pN_]+)\s*\{`)

// requirementPattern matches what follows the word require where that is a keyword.
var requirementPattern = lazy.Regexp(`^\s*[\pL\pN_]*\s*(:|\bfor\b|\bwhere\b)`)

func lastModelStart(code string) int {
	if all := modelPattern().FindAllStringIndex(code, -1); all != nil {
		return all[len(all)-1][0]
	}
	return -1
}

// modelSource returns the text of a model: the cell's own, or else the notebook's.
func modelSource(name, code string, scope Scope) string {
	all := modelPattern().FindAllStringSubmatchIndex(code, -1)
	end := len(code)
	for _, at := range slices.Backward(all) {
		if code[at[2]:at[3]] == name {
			return code[at[0]:end]
		}
		end = at[0]
	}
	return scope.Models[name].Source
}

// declarations splits a model's text, which need not parse, at the keywords that start a declaration. Each keeps the
// comment at the end of its line.
func declarations(source string) (list []string) {
	starters := []string{"param", "labels", "var", "table", "let"}
	enders := []string{"unary", "pairwise", "clique", "report", "solve", "model"}
	start, depth := -1, 0
	finish := func(end int) {
		if start >= 0 {
			text := strings.TrimSpace(source[start:end])
			lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return isComment(strings.TrimSpace(line)) })
			list, start = append(list, strings.TrimSpace(strings.Join(lines, "\n"))), -1
		}
	}
	for _, token := range spans(&grammar.Source{Text: source}) {
		switch text := token.Text(); {
		case text == "{":
			depth++
		case text == "}" && depth > 1:
			depth--
		case text == "}" || slices.Contains(enders, text) || text == "require" && requirementPattern().MatchString(source[token.End:]):
			finish(token.Start)
		case slices.Contains(starters, text):
			finish(token.Start)
			start = token.Start
		}
	}
	finish(len(source))
	return list
}

func paramDeclarations(source string) []string {
	var params []string
	for _, declaration := range declarations(source) {
		if tokens(declaration)[0] == "param" {
			params = append(params, declaration)
		}
	}
	return params
}

// declarationOf returns the declaration that introduces a name. That is the first to mention it, since a name is declared
// before its use, apart from the names that a function or a loop binds.
func declarationOf(name, source string) string {
	for _, declaration := range declarations(source) {
		words := tokens(declaration)
		if words[0] == "let" || words[0] == "table" {
			words = words[:min(len(words), 2)]
		}
		if slices.Contains(words[1:], name) && !slices.Contains(grammar.Keywords(), name) {
			if words[1] == name || !slices.Contains(builtinNames(), name) {
				return declaration
			}
		}
	}
	return ""
}

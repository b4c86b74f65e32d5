// Package assist completes and explains names in cells of the modelling language. A cell that is being typed seldom
// parses, so it works from the tokens before the cursor.
package assist

import (
	_ "embed"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/internal/lazy"
	"github.com/quench-mrf/quench/runtime/quench"
	"github.com/quench-mrf/quench/solvers"
)

//go:embed highlight.js
var highlighter string

// LabScript returns the JupyterLab extension that highlights the language's keywords.
func LabScript() string {
	return strings.Replace(highlighter, "/* keywords */", `"`+strings.Join(grammar.Keywords(), `", "`)+`"`, 1)
}

// Scope is what a notebook holds.
type Scope struct {
	// Variables gives each Go variable and function the declaration of a param that would take it, or "" if none would.
	Variables map[string]string
	Functions []string
	Models    map[string]Model
}

// Model is what is known of a declared model.
type Model struct {
	Params []string
	Source string // empty if it is not in the language
}

func (s Scope) names() []string { return slices.Collect(maps.Keys(s.Variables)) }

// Comments, strings (closed or not), words, and single signs.
var tokenPattern = lazy.Regexp(`//.*|/\*(?s:.*?)(?:\*/|$)|"(?:\\.|[^"\\\n])*"?|` + "`[^`]*`?" + `|[\pL\pN_]+|\S`)

func tokens(code string) []string {
	return slices.DeleteFunc(tokenPattern().FindAllString(code, -1), isComment)
}

func isComment(token string) bool {
	return strings.HasPrefix(token, "//") || strings.HasPrefix(token, "/*")
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }

func isName(token string) bool {
	first, _ := utf8.DecodeRuneInString(token)
	return inWord(first) && !unicode.IsDigit(first)
}

// Word returns where the word around a cursor starts and ends.
func Word(code string, cursor int) (start, end int) {
	return len(strings.TrimRightFunc(code[:cursor], inWord)), len(code) - len(strings.TrimLeftFunc(code[cursor:], inWord))
}

// Matching returns the candidates that start with prefix, sorted and without repeats.
func Matching(prefix string, candidates []string) []string {
	kept := slices.DeleteFunc(slices.Clone(candidates), func(name string) bool { return !strings.HasPrefix(name, prefix) })
	slices.Sort(kept)
	return slices.Compact(kept)
}

// place is where a cursor stands.
type place struct {
	infers    bool     // the statement is an infer
	previous  string   // the token before it
	brackets  []string // the open ones, outermost first
	callee    string   // the name before the innermost bracket
	argument  string   // the name before the latest = in that bracket
	afterWith bool
}

func locate(before string) place {
	var p place
	var callees []string
	for _, token := range tokens(before) {
		switch token {
		case "(", "[", "{":
			p.brackets, callees, p.callee = append(p.brackets, token), append(callees, p.callee), p.previous
		case ")", "]", "}":
			if n := len(callees) - 1; n >= 0 {
				p.brackets, callees, p.callee = p.brackets[:n], callees[:n], callees[n]
			}
		case "=":
			p.argument = p.previous
		case "with", "solve", "model":
			p.afterWith, p.infers = token == "with", p.infers && token == "with"
		case "infer":
			if len(p.brackets) == 0 && !slices.Contains([]string{"model", "solve", "infer", "with", "as"}, p.previous) {
				p.afterWith, p.infers = false, true
			}
		}
		p.previous = token
	}
	return p
}

func (p place) startsArgument() bool { return p.previous == "(" || p.previous == "," }

// Complete lists what could replace code[start:end].
func Complete(code string, cursor int, scope Scope) (matches []string, start, end int) {
	if all := tokenPattern().FindAllStringIndex(code[:cursor], -1); len(all) > 0 && all[len(all)-1][1] == cursor {
		last := code[all[len(all)-1][0]:cursor]
		if isComment(last) {
			return nil, cursor, cursor
		}
		if last[0] == '"' && strings.Count(last, `"`) == 1 {
			matches, length := Files(last[1:])
			return matches, cursor - length, cursor
		}
	}
	start, _ = Word(code, cursor)
	return Matching(code[start:cursor], candidates(locate(code[:start]), tokens(code[:start]), scope)), start, cursor
}

// Files completes the last part of a path, and returns the length of that part.
func Files(typed string) (matches []string, length int) {
	dir, prefix := path.Split(typed)
	entries, _ := os.ReadDir(filepath.Clean(dir)) // a missing folder has no completions
	for _, entry := range entries {
		if entry.IsDir() {
			matches = append(matches, entry.Name()+"/")
		} else {
			matches = append(matches, entry.Name())
		}
	}
	return Matching(prefix, matches), len(prefix)
}

func settingNames(settings []quench.Setting) (names []string) {
	for _, s := range settings {
		names = append(names, s.Name)
	}
	return names
}

func candidates(p place, before []string, scope Scope) []string {
	params := declaredModels(before, scope)
	switch {
	case len(p.brackets) == 0 && p.previous == "with" && p.infers:
		return settingNames(quench.Methods())
	case len(p.brackets) == 1 && p.afterWith && p.infers && p.startsArgument():
		return settingNames(quench.InferenceSettings())
	case len(p.brackets) == 0 && p.previous == "with":
		return append(solverNames(), scope.Functions...)
	case len(p.brackets) == 0 && (p.previous == "solve" || p.previous == "infer" && p.infers):
		var names []string
		for name := range params {
			names = append(names, name)
		}
		return names
	case len(p.brackets) == 0 && (p.previous == "as" || p.previous == "model"):
		return nil
	case len(p.brackets) == 0:
		return []string{"as", "infer", "model", "solve", "with"}
	case p.brackets[0] == "{":
		return slices.Concat(grammar.Keywords(), builtinNames(), slices.DeleteFunc(before, func(t string) bool { return !isName(t) }))
	case p.afterWith:
		return optionCandidates(p, scope)
	case len(p.brackets) == 1 && p.startsArgument():
		return params[p.callee]
	}
	return append(builtinNames(), scope.names()...)
}

// declaredModels returns the params of the notebook's models, and of those that the cell declares.
func declaredModels(tokens []string, scope Scope) map[string][]string {
	models := map[string][]string{}
	for name, model := range scope.Models {
		models[name] = slices.Clip(model.Params)
	}
	current := ""
	for i := 1; i < len(tokens); i++ {
		switch tokens[i-1] {
		case "model":
			current = tokens[i]
			models[current] = nil
		case "param":
			models[current] = append(models[current], tokens[i])
		}
	}
	return models
}

func optionCandidates(p place, scope Scope) []string {
	entry, _ := solvers.Find(p.callee)
	if p.startsArgument() {
		var names []string
		for _, option := range entry.Options {
			names = append(names, option.Name)
		}
		for _, s := range quench.Settings() {
			if len(p.brackets) == 1 { // an inner solver has no clock or seed of its own
				names = append(names, s.Name)
			}
		}
		return names
	}
	switch option, _ := entry.Option(p.argument); option.Kind {
	case solvers.Word:
		return option.Words
	case solvers.Switch:
		return []string{"true", "false"}
	case solvers.Inner:
		return append(solverNames(), scope.Functions...)
	}
	return scope.names()
}

// Topics returns the names of the language that Explain knows.
func Topics() []string {
	names := slices.Concat(slices.Collect(maps.Keys(keywordHelp)), builtinNames(), solverNames(), allOptionNames())
	for _, s := range quench.Settings() {
		names = append(names, s.Name)
	}
	return names
}

func allOptionNames() (names []string) {
	for _, entry := range solvers.All() {
		for _, option := range entry.Options {
			names = append(names, option.Name)
		}
	}
	return names
}

func solverNames() (names []string) {
	for _, entry := range solvers.All() {
		names = append(names, entry.Name)
	}
	return names
}

func builtinNames() (names []string) {
	for _, builtin := range dsl.Builtins() {
		names = append(names, builtin.Name)
	}
	return names
}

// IsComplete returns "complete", "incomplete" or "invalid", and the indent of the next line.
func IsComplete(code string) (status, indent string) {
	if _, err := grammar.Parse("", code); err == nil {
		return "complete", ""
	}
	if p := locate(code); len(p.brackets) > 0 || slices.Contains([]string{"solve", "infer", "with", "as", "model"}, p.previous) {
		return "incomplete", strings.Repeat("    ", len(p.brackets))
	}
	return "invalid", ""
}

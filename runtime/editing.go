package runtime

import (
	"reflect"
	"slices"
	"strings"

	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/internal/lazy"
	"github.com/quench-mrf/quench/runtime/gocell"
	"github.com/quench-mrf/quench/runtime/internal/assist"
	"github.com/quench-mrf/quench/runtime/quench"
)

// A cell that has just been begun in the language does not yet have the name that grammar.IsCell looks for.
var begunPattern = lazy.Regexp(`^(?:\s|//.*\n)*(?:solve|infer|model)\s+(?:[\pL_"].*)?$`)

func editsModel(code string) bool { return grammar.IsCell(code) || begunPattern().MatchString(code) }

// magicAt returns the magic on whose line the cursor stands, and the argument so far.
func magicAt(code string, cursor int) (magic, argument string) {
	for rest := code[:cursor]; ; {
		if magic, argument, rest = cutMagic(rest); magic == "" {
			return "", ""
		}
		if line := code[strings.LastIndex(code[:cursor], "\n")+1 : cursor]; strings.TrimSpace(rest) == "" && strings.Contains(line, magic) {
			return magic, argument
		}
	}
}

// Complete lists what could replace code[start:end]. The cursor is a byte offset.
func (n *Notebook) Complete(code string, cursor int) (matches []string, start, end int) {
	switch magic, argument := magicAt(code, cursor); {
	case magic != "" && argument == "" && strings.HasSuffix(code[:cursor], magic):
		return assist.Matching(magic, magicNames()), cursor - len(magic), cursor
	case magic == "%help" && !strings.Contains(argument, "."):
		names := slices.Concat(assist.Topics(), magicNames(), n.session().Complete(argument, len(argument)).Matches)
		return assist.Matching(argument, names), cursor - len(argument), cursor
	case magic == "%help":
		c := n.session().Complete(argument, len(argument))
		return c.Matches, cursor - len(argument) + c.Start, cursor
	case magic == "%load":
		matches, length := assist.Files(argument)
		return matches, cursor - length, cursor
	}
	if code = withoutMagics(code); editsModel(code) {
		return assist.Complete(code, cursor, n.names())
	}
	if typed, inString := gocell.OpenString(code[:cursor]); inString {
		matches, length := assist.Files(typed)
		return matches, cursor - length, cursor
	}
	c := n.session().Complete(code, cursor)
	if word := strings.TrimSpace(code[:cursor]); word != "" && c.End-c.Start >= len(word) {
		c.Matches = append(c.Matches, assist.Matching(word, []string{"infer", "model", "solve"})...)
	}
	return c.Matches, c.Start, c.End
}

func (n *Notebook) names() assist.Scope {
	scope := assist.Scope{Variables: map[string]string{}, Models: map[string]assist.Model{}}
	for _, name := range n.session().Names() {
		value, found := n.session().Get(name)
		if !found {
			continue
		}
		scope.Variables[name] = paramFor(name, value)
		if model, ok := value.(*quench.Model); ok && model != nil {
			scope.Models[name] = assist.Model{Params: model.Params(), Source: model.Source()}
		} else if reflect.ValueOf(value).Kind() == reflect.Func {
			scope.Functions = append(scope.Functions, name)
		}
	}
	return scope
}

// paramFor returns the declaration of a param that takes a Go value, or "" if there is none.
func paramFor(name string, value any) string {
	axisNames, axes := []string{"H", "W", "C", "D", "E"}, 0
	switch v := value.(type) {
	case nil, *quench.Model, *quench.Result, *quench.Distribution:
		return ""
	case quench.Array:
		axes = len(v.Shape)
	case interface{ Dims() (int, int) }:
		axes = 2
	case [][]int:
		if slices.ContainsFunc(v, func(set []int) bool { return len(set) != len(v[0]) }) {
			return "param " + name + " sets"
		}
	}
	t := reflect.TypeOf(value)
	for ; axes < len(axisNames) && (t.Kind() == reflect.Slice || t.Kind() == reflect.Array); t = t.Elem() {
		axes++
	}
	switch {
	case t.Kind() == reflect.Func:
		return "param " + name + " func"
	case axes == 0:
		return "param " + name
	case axes == 1:
		return "param " + name + "[N]"
	}
	return "param " + name + "[" + strings.Join(axisNames[:min(axes, len(axisNames))], ", ") + "]"
}

// Inspect describes the name at a byte offset.
func (n *Notebook) Inspect(code string, cursor int) (text string, found bool) {
	_, end := assist.Word(code, cursor)
	if magic, argument := magicAt(code, end); magic == "%help" && argument != "" {
		text, err := n.explain(argument)
		return text, err == nil
	} else if magic != "" {
		return magics[magic], magics[magic] != ""
	}
	if code = withoutMagics(code); !editsModel(code) {
		return n.session().Inspect(code, cursor)
	}
	name, text := assist.Inspect(code, cursor, n.names())
	if _, isVariable := n.session().Get(name); text == "" && isVariable {
		return n.session().Inspect(name, len(name))
	}
	return text, text != ""
}

// IsComplete returns "complete", "incomplete" or "invalid", and the indent of the next line.
func (n *Notebook) IsComplete(code string) (status, indent string) {
	code = withoutMagics(code)
	switch {
	case strings.TrimSpace(code) == "" || questionPattern().MatchString(code):
		return "complete", ""
	case editsModel(code):
		return assist.IsComplete(code)
	}
	return n.session().IsComplete(code)
}

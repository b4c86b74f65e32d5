package runtime

import (
	"strings"

	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/internal/lazy"
	"github.com/quench-mrf/quench/runtime/gocell"
	"github.com/quench-mrf/quench/runtime/internal/assist"
	"github.com/quench-mrf/quench/runtime/quench"
)

// A cell that has just been begun in the language does not yet have the name that grammar.IsCell looks for.
var begunPattern = lazy.Regexp(`^(?:\s|//.*\n)*(?:solve|model)\s+(?:[\pL_"].*)?$`)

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
		c.Matches = append(c.Matches, assist.Matching(word, []string{"model", "solve"})...)
	}
	return c.Matches, c.Start, c.End
}

func (n *Notebook) names() assist.Scope {
	scope := assist.Scope{Models: map[string][]string{}}
	for _, v := range n.session().Variables() {
		scope.Variables = append(scope.Variables, v.Name)
		if model, ok := v.Value.(*quench.Model); ok && model != nil {
			scope.Models[v.Name] = model.Params()
		}
	}
	return scope
}

// Inspect describes the name at a byte offset.
func (n *Notebook) Inspect(code string, cursor int) (text string, found bool) {
	_, end := assist.Word(code, cursor)
	if magic, _ := magicAt(code, end); magic != "" {
		return magics[magic], magics[magic] != ""
	}
	if code = withoutMagics(code); !editsModel(code) {
		return n.session().Inspect(code, cursor)
	}
	name, text := assist.Inspect(code, cursor)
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

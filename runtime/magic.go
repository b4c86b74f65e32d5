package runtime

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/internal/lazy"
	"github.com/quench-mrf/quench/internal/textfile"
	"github.com/quench-mrf/quench/runtime/display"
	"github.com/quench-mrf/quench/runtime/internal/assist"
	"github.com/quench-mrf/quench/runtime/quench"
)

//go:embed help.md
var helpPage string

var magics = map[string]string{
	"%help":    "%help, %help NAME\nShows a short guide, or explains a keyword, function, solver or variable.",
	"%solvers": "%solvers\nLists the solvers and their options.",
	"%who":     "%who\nLists the notebook's variables.",
	"%load":    "%load FILE\nRuns a .mrf file, or a .go file, as if it were a cell.",
	"%set":     "%set NAME=VALUE\nOverrides a variable and keeps its type, as quench run --set does. Text may be in quotes.",
	"%time":    "%time CODE\nRuns the rest of the cell, and says how long it took.",
	"%reset":   "%reset\nForgets every variable, function and model.",
}

func magicNames() []string { return slices.Sorted(maps.Keys(magics)) }

var (
	// A magic is the first word of a cell, comments aside. The groups are the word, and the rest of its line.
	magicPattern = lazy.Regexp(`^(?:\s|//.*\n)*%?(%\w*)(.*)`)
	// A cell that is a name with a question mark before or after it asks for help.
	questionPattern = lazy.Regexp(`^\s*(?:\?+\s*([%\pL\pN_.]+)|([%\pL\pN_.]+)\?+)\s*$`)
)

// cutMagic splits off the magic that a cell starts with. In the rest, spaces stand in its place, so that positions hold.
func cutMagic(code string) (magic, argument, rest string) {
	at := magicPattern().FindStringSubmatchIndex(code)
	if at == nil {
		return "", "", code
	}
	magic, end := code[at[2]:at[3]], at[1]
	if magic == "%time" {
		end = at[3]
	}
	blank := []byte(code[:end])
	for i, b := range blank {
		if b != '\n' {
			blank[i] = ' '
		}
	}
	return magic, strings.TrimSpace(code[at[4]:at[5]]), string(blank) + code[end:]
}

// withoutMagics blanks every magic that a cell starts with.
func withoutMagics(code string) string {
	for magic := "%"; magic != ""; {
		magic, _, code = cutMagic(code)
	}
	return code
}

// runMagic runs a magic, and then the rest of its cell.
func (n *Notebook) runMagic(ctx context.Context, cellName, magic, argument, rest string) (display.Bundle, error) {
	if argument != "" && slices.Contains([]string{"%solvers", "%who", "%reset"}, magic) {
		return nil, usageError("%s takes no argument, but is followed by %q", magic, argument)
	}
	var err error
	switch magic {
	case "%time":
		defer func(start time.Time) {
			n.screen.stream("stdout", "time: "+display.Seconds(time.Since(start).Seconds())+"\n")
		}(time.Now())
	case "%help":
		err = n.help(argument)
	case "%solvers":
		n.screen.stream("stdout", assist.Solvers()+"\n")
	case "%who":
		err = n.show(n.who())
	case "%load":
		err = n.load(ctx, strings.Trim(argument, `"'`))
	case "%set":
		err = n.set(ctx, cellName, argument)
	case "%reset":
		n.reset()
	case "%":
		err = usageError("%%%% is not needed here: a cell runs its statements as they stand, with no func main; delete this line")
	default:
		err = usageError("there is no magic %s; there are %s", magic, strings.Join(magicNames(), ", "))
	}
	if err != nil || strings.TrimSpace(rest) == "" {
		return nil, err
	}
	return n.run(ctx, cellName, rest)
}

func (n *Notebook) show(value any) error {
	b, err := display.Of(value)
	if err == nil {
		n.screen.show(b)
	}
	return err
}

func (n *Notebook) help(name string) error {
	if name == "" {
		return n.show(display.Markdown(helpPage))
	}
	text, err := n.explain(name)
	if err == nil {
		n.screen.stream("stdout", text+"\n")
	}
	return err
}

// explain describes a name from either language.
func (n *Notebook) explain(name string) (string, error) {
	goText, _ := n.Inspect(name, len(name))
	if text := strings.TrimSpace(assist.Explain(name) + "\n\n" + goText); text != "" {
		return text, nil
	}
	return "", usageError("nothing is called %s; %%help shows a guide", name)
}

func (n *Notebook) who() any {
	table := display.Table{Header: []string{"name", "type", "value"}}
	for _, v := range n.session().Variables() {
		table.Rows = append(table.Rows, []any{v.Name, v.Type, glance(v.Value)})
	}
	if table.Rows == nil {
		return "no variables"
	}
	return table
}

// glance describes a value in a few words. It calls no method that a cell has written.
func glance(value any) string {
	switch v := value.(type) {
	case array.Array:
		return "shape " + array.FormatShape(v.Shape)
	case *quench.Result, *quench.Distribution, time.Duration:
		return fmt.Sprint(v)
	case *quench.Model:
		if v != nil {
			return "params " + strings.Join(v.Params(), ", ")
		}
	case error:
		return "an error"
	}
	switch v := reflect.ValueOf(value); {
	case !v.IsValid():
		return "nil"
	case v.Kind() == reflect.String:
		return fmt.Sprintf("%.60q", v.String())
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array || v.Kind() == reflect.Map:
		return fmt.Sprint("length ", v.Len())
	case v.CanInt() || v.CanUint() || v.CanFloat() || v.CanComplex() || v.Kind() == reflect.Bool:
		return fmt.Sprint(value)
	}
	return ""
}

func (n *Notebook) load(ctx context.Context, path string) error {
	if path == "" {
		return usageError("%%load needs a file: %%load FILE.mrf")
	}
	kind := strings.ToLower(filepath.Ext(path))
	if kind != ".mrf" && kind != ".go" {
		return usageError("%%load runs a .mrf or a .go file; to solve a model in another format, write: solve %q", path)
	}
	if kind == ".mrf" {
		defer n.session().Watch(ctx)()
		return n.host.ExecFile(path, n.Scope())
	}
	text, err := textfile.Read(path)
	if err != nil {
		return err
	}
	value, hasValue, err := n.session().Run(ctx, path, string(text))
	if err != nil || !hasValue {
		return err
	}
	defer n.session().Watch(ctx)() // showing a value may call its String method
	return n.show(value)
}

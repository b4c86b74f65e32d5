package notebook

// Parameters follow papermill: a new cell, tagged injected-parameters, follows the cell that is tagged parameters and
// overrides the variables that it declares.

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quench-mrf/quench/grammar"
	"github.com/quench-mrf/quench/internal/paths"
	"github.com/quench-mrf/quench/runtime"
	"github.com/quench-mrf/quench/runtime/quench"
)

const (
	parametersTag = "parameters"
	injectedTag   = "injected-parameters"
)

// Parameter overrides one variable. Its value is a number, true or false, an array literal, or else text.
type Parameter struct{ Name, Value string }

// Resolve names a file of the working directory as the notebook sees it from its own folder. Any other value stays.
func (f *File) Resolve(value string) string {
	if _, err := os.Stat(value); err != nil || !strings.ContainsAny(value, `./\`) || json.Valid([]byte(value)) {
		return value
	}
	if here, _ := os.Getwd(); here != f.dir || filepath.IsAbs(value) {
		return paths.From(f.dir, value)
	}
	return value
}

// makeRoom replaces any injected cell by an empty one, which is filled once the variables' types are known.
func (f *File) makeRoom() (position int, declared bool) {
	f.cells = slices.DeleteFunc(f.cells, func(c cell) bool { return c.tagged(injectedTag) })
	at := slices.IndexFunc(f.cells, func(c cell) bool { return c.kind() == "code" && c.tagged(parametersTag) })
	injected := cell{"cell_type": "code", "source": "", "metadata": object{"tags": []any{injectedTag}}}
	if minor, _ := strconv.Atoi(fmt.Sprint(f.root["nbformat_minor"])); minor >= 5 {
		injected["id"] = strings.ToLower(rand.Text()[:8])
	}
	f.cells = slices.Insert(f.cells, at+1, injected)
	return at + 1, at >= 0
}

// inject fills the injected cell. It refuses a parameter that could have no effect.
func (f *File) inject(injected cell, declared bool, parameters []Parameter, state quench.Scope) error {
	source, recorded := "// Parameters", object{}
	for _, p := range parameters {
		current, exists := state.Get(p.Name)
		switch {
		case !token.IsIdentifier(p.Name):
			return fmt.Errorf("%q cannot name a parameter", p.Name)
		case recorded[p.Name] != nil:
			return fmt.Errorf("the parameter %s is set twice", p.Name)
		case declared && !exists:
			err := grammar.Errorf(nil, "%s: the cell tagged %s declares no variable %s", f.name, parametersTag, p.Name)
			return err.Suggest(p.Name, state.Names())
		case !declared && !f.onlyReads(p.Name):
			return fmt.Errorf("%s: setting %s would have no effect; declare it in a Go cell that is tagged %s", f.name, p.Name, parametersTag)
		}
		expression, err := runtime.GoValue(p.Value, current)
		if err != nil {
			return fmt.Errorf("%s: the parameter %s %w", f.name, p.Name, err)
		}
		source += "\n" + p.Name + " := " + expression
		if recorded[p.Name] = p.Value; json.Valid([]byte(p.Value)) {
			recorded[p.Name] = json.RawMessage(p.Value)
		}
	}
	injected["source"], f.injected = split(source), injected
	child(child(f.root, "metadata"), "papermill")["parameters"] = recorded
	return nil
}

// onlyReads reports whether cells use a name without giving it a value of their own.
func (f *File) onlyReads(name string) bool {
	var code strings.Builder
	for _, c := range f.cells {
		if c.kind() == "code" {
			code.WriteString("\n" + c.source() + "\n")
		}
	}
	used := regexp.MustCompile(`[^\pL\pN_]` + name + `[^\pL\pN_]`)
	given := regexp.MustCompile(`\n(?:var |const )?(?:\w+, )*` + name + `(?:, \w+)* *:?=`)
	defaulted := regexp.MustCompile(`\bparam ` + name + `(?:\[.*?\])? *=`)
	passed := regexp.MustCompile(`=\s*` + name + `[^\pL\pN_]`).MatchString(code.String())
	return used.MatchString(code.String()) && !given.MatchString(code.String()) && (passed || !defaulted.MatchString(code.String()))
}

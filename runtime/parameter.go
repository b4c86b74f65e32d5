package runtime

import (
	"context"
	"encoding/json"
	"fmt"
	"go/token"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/quench-mrf/quench/runtime/quench"
)

// set runs %set NAME=VALUE. papermill's translator writes it, since only the kernel knows the type of a parameter.
func (n *Notebook) set(ctx context.Context, cellName, argument string) error {
	name, text, found := strings.Cut(argument, "=")
	name, text = strings.TrimSpace(name), strings.TrimSpace(text)
	if !found || !token.IsIdentifier(name) {
		return usageError("%%set takes NAME=VALUE, where NAME can name a Go variable, not %q", argument)
	}
	current, exists := n.Scope().Get(name)
	if strings.HasPrefix(text, `"`) {
		if err := json.Unmarshal([]byte(text), &text); err != nil {
			return usageError("the value of %s starts with a quote, and is not a JSON string: %v", name, err)
		}
		if !exists {
			current = ""
		}
	}
	expression, err := GoValue(text, current)
	if err != nil {
		return usageError("the parameter %s %w", name, err)
	}
	_, _, err = n.session().Run(ctx, cellName, name+" := "+expression)
	return err
}

// GoValue writes a value as a Go expression of the type of the value that it replaces, which may be nil.
func GoValue(text string, current any) (string, error) {
	switch current.(type) {
	case string:
		return strconv.Quote(text), nil
	case bool:
		text = strings.ToLower(text) // papermill's users write True
	case time.Duration:
		d, err := time.ParseDuration(text)
		if err != nil {
			return "", fmt.Errorf("is a duration such as 5s, which %q is not", text)
		}
		return fmt.Sprintf("time.Duration(%d) // %v", d, d), nil
	case quench.Array:
		call := fmt.Sprintf("quench.Read(%q)", text)
		if json.Valid([]byte(text)) {
			call = fmt.Sprintf("quench.Eval(%q, nil)", text)
		}
		return "func() quench.Array { a, err := " + call + "; if err != nil { panic(err) }; return a }()", nil
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil && !json.Valid([]byte(text)) {
		text = strconv.FormatFloat(number, 'f', -1, 64) // .5 and +1
	}
	candidates := []any{current}
	switch current.(type) {
	case nil:
		candidates = []any{0, 0.0, false, []int{}, []float64{}, [][]int{}, [][]float64{}, []string{}}
	case int: // lambda := 2 is seldom meant to rule out 2.5
		candidates = []any{0, 0.0}
	}
	for _, candidate := range candidates {
		value := reflect.New(reflect.TypeOf(candidate))
		if text != "null" && json.Unmarshal([]byte(text), value.Interface()) == nil {
			return goSyntax(value.Elem()), nil
		}
	}
	if current == nil {
		return strconv.Quote(text), nil
	}
	return "", fmt.Errorf("has the type %T, which cannot hold %s", current, text)
}

func goSyntax(v reflect.Value) string {
	if v.Kind() != reflect.Int && (v.CanInt() || v.CanUint() || v.CanFloat()) {
		return fmt.Sprintf("%s(%v)", v.Type(), v)
	}
	return fmt.Sprintf("%#v", v)
}

package grammar

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/alecthomas/participle/v2/lexer"
)

func (p *parser) numberLiteral(t *lexer.Token) Expr {
	span := p.span(t)
	value, err := parseNumber(t.Value)
	if err == nil {
		return &Number{Span: span, Value: value}
	}
	if errors.Is(err, strconv.ErrRange) {
		panic(Errorf(span, "%s is too large for a number", brief(t.Value)).WithHint("write inf to forbid a configuration"))
	}
	if p.inSolver {
		if duration, err := time.ParseDuration(t.Value); err == nil {
			return &Duration{Span: span, Value: duration}
		}
		panic(Errorf(span, "%s is neither a number nor a duration", brief(t.Value)).WithHint("durations look like 500ms, 5s, 1m30s or 2h"))
	}
	failure := Errorf(span, "%s is not a number", brief(t.Value))
	if i := strings.IndexFunc(t.Value, unicode.IsLetter); i > 0 && len(t.Value) < maxQuoted {
		failure.Hint = "to multiply, write " + t.Value[:i] + " * " + t.Value[i:]
	} else if t.Value[0] == '0' && !strings.ContainsAny(t.Value, "._") {
		failure.Hint = "a leading 0 means octal, as in Go"
	}
	panic(failure)
}

// parseNumber reads an integer or floating-point literal of Go.
func parseNumber(text string) (float64, error) {
	value, err := strconv.ParseFloat(text, 64)
	if text[0] != '0' || len(text) == 1 || err == nil && strings.ContainsAny(text, ".eEpP") {
		return value, err
	}
	const longest = 1100 // binary digits, past which no float64 holds the value
	if len(text) > longest {
		return 0, strconv.ErrRange
	}
	whole, ok := new(big.Int).SetString(text, 0)
	if !ok {
		return 0, errors.Join(err, strconv.ErrSyntax)
	}
	if value, _ = whole.Float64(); math.IsInf(value, 0) {
		return 0, strconv.ErrRange
	}
	return value, nil
}

func (p *parser) stringLiteral(t *lexer.Token) *String {
	value, err := strconv.Unquote(t.Value)
	if err != nil {
		panic(Errorf(p.span(t), "a backslash in this string starts no known escape").
			WithHint("write a path with /, or between backquotes: `C:\\data\\cat.png`"))
	}
	return &String{Span: p.span(t), Value: value}
}

package grammar

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
)

// prefix writes a tree with each operator first, so that its grouping is plain.
func prefix(e Expr) string {
	var parts []string
	Walk(e, func(e Expr) bool {
		switch e := e.(type) {
		case *Binary:
			parts = append(parts, e.Op)
		case *Unary:
			parts = append(parts, "sign"+e.Op)
		case *Ident, *Number, *String, *Duration:
			parts = append(parts, ExprString(e))
		default:
			parts = append(parts, strings.TrimPrefix(fmt.Sprintf("%T", e), "*grammar."))
		}
		return true
	})
	return strings.Join(parts, " ")
}

func TestPrecedence(t *testing.T) {
	for text, want := range map[string]string{
		"a - b - c":                        "- - a b c",
		"a - (b - c)":                      "- a - b c",
		"a + b * c % d":                    "+ a % * b c d",
		"a^b^c":                            "^ a ^ b c",
		"-2^2":                             "sign- ^ 2 2",
		"(-2)^-a * 3":                      "* ^ -2 sign- a 3",
		"-a[i]^2":                          "sign- ^ Index a i 2",
		"0..n - 1":                         "Range 0 - n 1",
		"a || b && !c == d":                "|| a && b == sign! c d",
		"(a < b) == c":                     "== < a b c",
		"a | b << 1":                       "| a << b 1",
		"if a then b else c + 1":           "If a b + c 1",
		"(if a then b else c) + 1":         "+ If a b c 1",
		"e[:, 0][k]":                       "Index Index e Colon 0 k",
		"sum(w for i, j in x where λ)":     "Call Generator w x λ",
		`f([1, inf], {-1}, path = "a\"b")`: `Call ArrayLit 1 inf SetLit -1 "a\"b"`,
	} {
		e, err := ParseExpr("", text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if prefix(e) != want || ExprString(e) != text || e.Pos().Text() != text {
			t.Errorf("%s is %s, prints as %s, and spans %s", text, prefix(e), ExprString(e), e.Pos().Text())
		}
	}
}

func TestNumbersAreGos(t *testing.T) {
	for text, want := range map[string]float64{
		"0": 0, "1_000": 1_000, "1e-3": 1e-3, ".5": .5, "5.": 5., "0x1F": 0x1F, "0x1e": 0x1e, "0b101": 0b101, "0o17": 0o17,
		"017": 017, "017.5": 017.5, "0x1p-2": 0x1p-2, "1_0.2_5E+1": 1_0.2_5e+1, "123456789012345678901": 123456789012345678901,
		"- 4": -4, "inf": math.Inf(1),
	} {
		if e, err := ParseExpr("", text); err != nil || e.(*Number).Value != want {
			t.Errorf("%s: got %v, %v", text, e, err)
		}
	}
	for _, text := range []string{"", "08", "1__0", "1_", "1e", "1.2.3", "0x", "2i", "5s", "1 2"} {
		if _, err := ParseExpr("", text); err == nil {
			t.Errorf("%q is taken for a number", text)
		}
	}
}

func TestSolverText(t *testing.T) {
	for text, want := range map[string]string{
		" auto ": "auto", "icm()": "icm", "auto(time=90s,seed=-7,)": "auto(time = 1m30s, seed = -7)",
		"vcycle(inner=flipper(depth=2),time=0.5ms)": "vcycle(inner = flipper(depth = 2), time = 500µs)",
		`icm(start="a.npy",steps=1e6,x=true)`:       `icm(start = "a.npy", steps = 1000000, x = true)`,
	} {
		for _, text := range []string{text, want} {
			if solver, err := ParseSolver("", text); err != nil || solver.String() != want {
				t.Errorf("%s: got %v, %v", text, solver, err)
			}
		}
	}
	solver, _ := ParseSolver("", "a(b = c(d = e(), f = g), h = min(1, 2))")
	if got := prefix(solver); got != "Solver Solver Solver g Call 1 2" {
		t.Errorf("got %s", got)
	}
}

func TestDepthIsBounded(t *testing.T) {
	shapes := map[string]func(n int) string{
		"parentheses": func(n int) string { return strings.Repeat("(", n) + "1" + strings.Repeat(")", n) },
		"calls":       func(n int) string { return strings.Repeat("f(", n) + "1" + strings.Repeat(")", n) },
		"signs":       func(n int) string { return strings.Repeat("!", n) + "1" },
		"sum":         func(n int) string { return strings.Repeat("1 + ", n) + "1" },
		"powers":      func(n int) string { return strings.Repeat("1^", n) + "1" },
		"indexes":     func(n int) string { return "a" + strings.Repeat("[0]", n) },
		"choices":     func(n int) string { return strings.Repeat("if a then 1 else ", n) + "1" },
		"sums in sums": func(n int) string {
			return strings.Repeat("(", n/100) + "1" + strings.Repeat(strings.Repeat(" + 1", 99)+")", n/100)
		},
	}
	for name, shape := range shapes {
		if _, err := Format("", "model m { unary deep: "+shape(MaxDepth-10)+" }"); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		_, err := Parse("", "model m { unary deep: "+shape(10000)+" }")
		if e, ok := errors.AsType[*Error](err); !ok || !strings.Contains(e.Message, "limit of 2000") || e.Context != "in unary deep" || len(err.Error()) > 600 {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestClosest(t *testing.T) {
	names := []string{"lambda", "grid4", "grid8", "x", "H", "sqrt"}
	for name, want := range map[string]string{"lamda": "lambda", "lmabda": "lambda", "grid": "grid4", "h": "H", "sqr": "sqrt", "y": "", "gamma": "", "x": ""} {
		if got := Closest(name, names); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func literalTable(rows int) string {
	row := "[" + strings.Repeat("-1.25, 30, ", 500) + "],\n"
	return "model m { table t[1000, 1000] = [" + strings.Repeat(row, rows) + "] }"
}

func BenchmarkMillionNumbers(b *testing.B) {
	text := literalTable(1000)
	for b.Loop() {
		if _, err := Parse("", text); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkFormatMillionNumbers(b *testing.B) {
	text := literalTable(1000)
	for b.Loop() {
		if _, err := Format("", text); err != nil {
			b.Fatal(err)
		}
	}
}

func FuzzLexer(f *testing.F) {
	f.Add("a1 ..1.5e-3 \"x\\\"\" `y` /* c */ // d\n<= λ \xff #")
	f.Fuzz(func(t *testing.T, text string) {
		for s := (scanner{text: text}); ; {
			before := s.offset
			token := s.scan()
			if strings.TrimSpace(text[before:token.Pos.Offset]) != "" || token.Value != text[token.Pos.Offset:s.offset] || (token.Value == "") != token.EOF() {
				t.Fatalf("%q is followed by the token %#v", text[:before], token)
			}
			if token.EOF() {
				break
			}
		}
		IsCell(text)
	})
}

func FuzzParser(f *testing.F) {
	f.Add(read(f, "testdata/untidy.mrf"))
	for text := range strings.SplitSeq(read(f, "testdata/errors.txt"), "---\n") {
		f.Add(text)
	}
	for _, text := range examples(f) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse("", text); err == nil {
			checkFormat(t, text)
		} else if e, ok := errors.AsType[*Error](err); !ok || e.Span.Source == nil || strings.Contains(err.Error(), "Rule") && !strings.Contains(text, "Rule") {
			t.Errorf("got %v", err)
		}
	})
}

func FuzzExpr(f *testing.F) {
	f.Add("if a[i, :] < -2^b then sum(f(x) for i in 0..n where !c) else {1, `s`} * [0x1p3]")
	f.Add("vcycle(inner = flipper(depth = 2), time = 1m30s)")
	f.Fuzz(func(t *testing.T, text string) {
		if e, err := ParseExpr("", text); err != nil {
			_ = err.Error()
		} else if again, err := ParseExpr("", ExprString(e)); err != nil || prefix(again) != prefix(e) {
			t.Errorf("%q prints as %q: %v", text, ExprString(e), err)
		}
		if solver, err := ParseSolver("", text); err == nil {
			if again, err := ParseSolver("", solver.String()); err != nil || again.String() != solver.String() {
				t.Errorf("%q prints as %q: %v", text, solver, err)
			}
		}
	})
}

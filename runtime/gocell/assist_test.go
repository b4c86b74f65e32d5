package gocell

import (
	"strings"
	"testing"
)

const assistSetUp = "type Point struct{ X, y int; sync.Mutex }\nfunc (p *Point) Norm() int { return 0 }\npoints := []Point{}\nconst Limit = 7"

// atCursor removes the | that marks the cursor.
func atCursor(text string) (string, int) {
	return strings.Replace(text, "|", "", 1), strings.Index(text, "|")
}

func TestComplete(t *testing.T) {
	n := newNotebook(t)
	n.run(assistSetUp)
	for text, want := range map[string]string{
		"poi|":                                "points",
		"λ := 1; fmt.Sprintl|(λ)":             "Sprintln",
		"points[0].|":                         "Lock Mutex Norm TryLock Unlock X y",
		"quench.Sho|":                         "Show",
		"que|":                                "quench",
		"fallt|":                              "fallthrough",
		"total := 0\nfor { tot| }":            "total",
		"for _, p := range points {\nif p.N|": "Norm",
		"func f(m *mat.Dense) { g(m.RawRow|":  "RawRowView",
		"import r \"math/rand/v2\"\nr.NewPC|": "NewPCG",
		"a := quench.Zeros(2)\nbroken(\n).x\na.Sha|": "Shape",
		"Point{|":                            "Mutex X y",
		"p := &Point{X: 1,\n|}":              "Mutex y",
		"[]*Point{{M|":                       "Mutex",
		"quench.Show(quench.Experiment{Sol|": "Solvers",
		"Point{X: Lim|":                      "Limit",
		"Point{Lim|":                         "Limit",
		"\"poi|":                             "",
		"// poi|":                            "",
		"nothing.|":                          "",
		"1.|":                                "",
	} {
		source, cursor := atCursor(text)
		if got := n.Complete(source, cursor); strings.Join(got.Matches, " ") != want || got.End != cursor {
			t.Errorf("%q gives %v, want %s", text, got, want)
		}
	}
}

func TestInspect(t *testing.T) {
	n := newNotebook(t)
	n.run(assistSetUp)
	for text, want := range map[string]string{
		"poi|nts":                 "var points []Point",
		"Limit|":                  "const Limit untyped int = 7",
		"Point|":                  "Norm() int",
		"math.Sq|rt(2)":           "func math.Sqrt(x float64) float64",
		"strings.Repeat(\"a\", |": "func strings.Repeat(",
		"quench.Zeros|":           "Zeros returns an array of zeros",
		"quench.Zeros(1).At|":     "At returns one element",
		"x := 1.5\nif x| > 0 {}":  "var x float64",
		"ma|th":                   "package math",
		"len|":                    "len",
		"nothing|":                "",
	} {
		if got, found := n.Inspect(atCursor(text)); !strings.Contains(got, want) || found != (want != "") {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

// A notebook asks for help about text that is half typed.
func TestAssistanceAtEveryOffset(t *testing.T) {
	n := newNotebook(t)
	n.run(assistSetUp)
	text := "import \"fmt\"\ntype T[K any] struct{ Point }\nconst ( A = iota; B )\nfunc (t *T[K]) M(λ int) { switch v := any(t.X).(type) {} }\nvar a, b = 1, a.x\nfmt.Println(`s`)"
	for cursor := range len(text) + 1 {
		if got := n.Complete(text, cursor); got.Start > got.End {
			t.Errorf("at %d the completion is %v", cursor, got)
		}
		n.Inspect(text, cursor)
		n.IsComplete(text[:cursor])
	}
	if len(n.Variables()) != 1 {
		t.Errorf("asking for help changed the variables to %v", n.Variables())
	}
}

func TestIsComplete(t *testing.T) {
	s := New(Options{})
	for text, want := range map[string]string{
		"": "complete", "x := 1": "complete", "func f() {}\nf() // call": "complete",
		"for {\nif x {": "incomplete\t\t", "x := 1 +": "incomplete", "func f(a,": "incomplete\t", "`text": "incomplete", "/* text": "incomplete",
		"type T struct {\n": "incomplete\t", "x := )": "invalid", "}": "invalid", "\"text": "invalid",
	} {
		if status, indent := s.IsComplete(text); status+indent != want {
			t.Errorf("%q is %q, want %q", text, status+indent, want)
		}
	}
}

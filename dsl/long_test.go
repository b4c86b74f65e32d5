package dsl_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// lines joins a format, which takes i and i + 1, for each i below n.
func lines(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

// Generated models are long. What compiling allocates stands for its work, and must grow only as the text does.
func TestCompilingIsLinearInTheText(t *testing.T) {
	for name, text := range map[string]func(n int) string{
		"variables": func(n int) string { return lines(n, "var v%d in 2\nunary: v%[1]d - %d\n") },
		"lets": func(n int) string {
			return "var x in 2 let a0 = x\n" + lines(n, "let a%[2]d = sin(a%[1]d)\n") + fmt.Sprint("unary: a", n)
		},
		"masked lets": func(n int) string {
			return "var x[2] in 2 where [1, 0] let a0 = x[0]\n" + lines(n, "let a%[2]d = a%[1]d * a%[1]d\n") + fmt.Sprint("unary: a", n)
		},
		"list": func(n int) string {
			return lines(n+1, "var v%d in 2 // %d\n") + "clique: sum([v0" + lines(n, ", %d.5 * v%d") + "])"
		},
	} {
		allocated := func(n int) float64 {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			compile(t, model(text(n)), nil)
			runtime.ReadMemStats(&after)
			return float64(after.TotalAlloc - before.TotalAlloc)
		}
		if short, long := allocated(500), allocated(2000); long > 5*short {
			t.Errorf("%s: four times the text allocates %.1f times as much", name, long/short)
		}
	}
}

// Few of the windows count, so a list of every label's count in every window would dwarf the model.
func TestScoringTakesLittleMemory(t *testing.T) {
	c := compile(t, model(`var x[250, 250] in 200
		clique for c in windows(x, 5, 5) where c[0][0] % 80 == 0 && c[0][1] % 80 == 0: sum(min(count(x[c] != l), 3) for l in 200)`), nil)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	score, err := c.Score(t.Context(), make([]int32, 250*250))
	runtime.ReadMemStats(&after)
	if bytes := after.TotalAlloc - before.TotalAlloc; err != nil || score.Energy != 16*199*3 || bytes > 50e6 {
		t.Errorf("scoring gives %v, %v, and takes %d bytes", score.Energy, err, bytes)
	}
}

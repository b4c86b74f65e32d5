package dsl_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/dsl/array"
)

var programs = flag.Int("programs", 500, "how many random programs to compile")
var firstProgram = flag.Uint64("first", 0, "the seed of the first random program")

// writer makes random programs. Their numbers are multiples of 1/4, so that a comparison cannot turn on a rounding.
type writer struct {
	*rand.Rand
	data, labels []string // the numbers in scope
	sites        []string
	clique       bool
	vectors      bool // the labels of x are vectors
	generators   int
}

func (w *writer) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w *writer) site() string { return w.pick(w.sites...) }

func (w *writer) datum() string {
	if w.IntN(3) == 0 {
		return w.pick("0", "1", "2", "3", "0.5", "-1", "-1.25", "lambda", "lambda", "inf")
	}
	return w.pick(append([]string{"w[" + w.site() + "]", "g[" + w.site() + "]", "sum(image[" + w.site() + "])"}, w.data...)...)
}

func (w *writer) label() string {
	if w.vectors {
		return w.vectorLabel()
	}
	a, b := w.pick(w.labels...), w.pick(w.labels...)
	return w.pick(a, a, "("+a+" != "+b+")", "("+a+" == "+b+")", "V["+a+", "+b+"]", "("+a+" == 1)", "cost["+w.site()+", "+a+"]")
}

func (w *writer) reduction(depth int) string {
	switch w.IntN(10) {
	case 0, 1, 2:
		return "count(x[c] " + w.pick("==", "!=", "<") + " " + w.pick(append([]string{"0", "1", "g[c]"}, w.data...)...) + ")"
	case 3:
		return w.pick("sum(x[c])", "sum(w[c] * x[c])", "sum(g[c] * (x[c] == 1))", "sum(w[c] * (x[c] != 1))")
	case 4:
		return w.pick("cut(x[c])", "max(x[c])", "min(x[c])", "size(c)")
	}
	inner := *w
	w.generators++
	name := fmt.Sprintf("k%d_%d", w.generators, w.IntN(1000))
	clause := "for " + name + " in " + w.pick("L", "2", "1..5")
	if inner.data = append([]string{name, name}, w.data...); w.IntN(2) == 0 {
		inner.data, inner.sites, inner.labels, inner.clique = w.data, []string{name}, []string{"x[" + name + "]"}, false
		if clause = "for " + name + " in c"; w.IntN(3) == 0 {
			clause += " where g[" + name + "]"
		}
	}
	return w.pick("sum", "sum", "sum", "min", "max", "count") + "(" + inner.expr(depth-1, true) + " " + clause + ")"
}

func (w *writer) expr(depth int, reads bool) string {
	if depth <= 0 || w.IntN(6) == 0 {
		switch {
		case !reads || w.IntN(4) == 0:
			return w.datum()
		case w.clique && w.IntN(5) > 0:
			return w.reduction(max(depth, 0))
		}
		return w.label()
	}
	a, b := w.expr(depth-1, reads), w.expr(depth-1, reads && w.IntN(3) > 0)
	if w.IntN(2) == 0 {
		a, b = b, a
	}
	switch w.IntN(12) {
	case 0, 1:
		return "(if " + w.expr(depth-1, reads && w.IntN(2) == 0) + w.pick("", " > 0", " <= 1") + " then " + a + " else " + w.pick(b, b, "0") + ")"
	case 2:
		return w.pick("min", "max") + "(" + a + ", " + b + ")"
	case 3:
		return w.pick("abs("+a+")", "(-("+a+"))", "("+a+")^2", "floor("+a+")", "(!("+a+"))", "("+a+" / 4)", "("+a+" / (2 * g["+w.site()+"]))")
	case 4:
		return "(" + a + w.pick(" < ", " >= ", " == ", " && ", " || ") + b + ")"
	}
	return "(" + a + w.pick(" + ", " + ", " - ", " * ", " * ") + b + ")"
}

func (w *writer) term(large bool) string {
	w.data, w.sites, w.labels, w.clique = nil, []string{"p", "q"}, []string{"x[p]", "x[q]"}, false
	var head string
	switch kind := w.IntN(7); {
	case large || kind >= 4:
		w.clique, w.sites, w.labels = true, []string{"[0, 0]"}, []string{"x[0, 1]"}
		head = "clique for c in " + w.pick("windows(x, 2, 2)", "windows(x, H, W)", "windows(x, 1, 3)", "regions(ids)")
	case kind == 0:
		w.sites, w.labels = w.sites[:1], w.labels[:1]
		head = "unary for p in x"
	case kind == 1:
		w.data, w.sites, w.labels = []string{"j", "(j > 0)", "(j > 0)"}, []string{"[i, j]"}, []string{"x[i, j]", "x[i, j]", "x[i, j - 1]"}
		return "pairwise for i, j in x: " + w.pick("if j == 0 then 1 else ", "j > 0 && ", "2 * x[i, j] + (j == 0 || 1) * if j < 1 then 0 else ", "") + w.expr(2, true)
	default:
		head = "pairwise for p, q in " + w.pick("grid4(x)", "grid8(x, wrap = true)", "pairs(x)", "stencil(x, [[0, 3], [1, 1]], wrap = true)")
	}
	if w.IntN(5) == 0 {
		head += " where " + w.expr(1, false) + " > 0"
	}
	return head + ": " + w.expr(1+w.IntN(3), true)
}

func randomProgram(seed uint64) (text string, given args, labels []float64) {
	w := &writer{Rand: rand.New(rand.NewPCG(seed, 9))}
	height, width, large := 2, 3, seed%4 == 0
	if large {
		height, width = 4, 5
	}
	set := w.IntN(4)
	labels = [][]float64{{0, 1}, {-1, 1}, {0, 1, 2}, {1, 0}}[set]
	quarters := func(shape ...int) dsl.Value {
		return filled(func() float64 { return float64(w.IntN(12)-2) / 4 }, shape...)
	}
	given = args{
		"w": quarters(height, width), "g": wholes(w.Rand, 2, height, width), "ids": wholes(w.Rand, 2, height, width),
		"image": quarters(height, width, 3), "V": quarters(len(labels), len(labels)), "cost": quarters(height, width, len(labels)),
	}
	return model("labels L = " + []string{"0..1", "{-1, 1}", "0..2", "{1, 0}"}[set] + `
param w[H, W] param g[H, W] param ids[H, W] param image[H, W, 3] param V[L, L] param cost[H, W, L] param lambda = 1.5
var x[H, W] in L
` + w.term(large)), given, labels
}

// hasInvalidCost reports whether the naive evaluator finds a NaN or -inf in some labeling of a small model.
func hasInvalidCost(t *testing.T, text string, given args, labels []float64) bool {
	tree, x := parse(t, text), array.New(given["w"].Array.Shape...)
	for code := range int(math.Pow(float64(len(labels)), float64(len(x.Data)))) {
		for i := range x.Data {
			x.Data[i], code = labels[code%len(labels)], code/len(labels)
		}
		if terms, _ := naiveScore(tree, given, map[string]array.Array{"x": x}); !(terms[0] >= -math.MaxFloat64) {
			return true
		}
	}
	return false
}

// A program that compiles agrees with the naive evaluator. A small one that is refused has a cost that is invalid.
func TestRandomPrograms(t *testing.T) {
	count, compiled := *programs, 0
	if testing.Short() {
		count /= 8
	}
	for seed := *firstProgram; seed < *firstProgram+uint64(count); seed++ {
		text, given, labels := randomProgram(seed)
		c, err := tryCompile(t, text, given)
		switch {
		case err == nil:
			compiled++
			err = disagreement(t, c, text, given, 6)
		case len(given["w"].Array.Data) > 6 && strings.Contains(err.Error(), "in term"), hasInvalidCost(t, text, given, labels):
			err = nil
		default:
			err = errors.Join(errors.New("every cost is valid, but"), err)
		}
		if err != nil {
			t.Errorf("seed %d: %s\n%v", seed, strings.Join(strings.Split(text, "\n")[1:], "\n"), err)
		}
	}
	if compiled < count/2 {
		t.Errorf("only %d of %d programs compile", compiled, count)
	}
}

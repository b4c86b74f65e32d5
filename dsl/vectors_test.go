package dsl_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const vectorData = `param w[H, W] param g[H, W] param image[H, W, 3] param ids[H, W] param cost[H, W, -1..1, 0..1] param lambda = 1.5
`

func vectorArgs(rng *rand.Rand) args {
	quarter := func() float64 { return float64(rng.IntN(12)-2) / 4 }
	return args{
		"w": filled(quarter, 2, 3), "image": filled(quarter, 2, 3, 3), "cost": filled(quarter, 2, 3, 3, 2),
		"g": wholes(rng, 2, 2, 3), "ids": wholes(rng, 2, 2, 3),
	}
}

// Terms over vector labels agree with the naive evaluator, in which such a variable is a plain array.
func TestRandomVectorPrograms(t *testing.T) {
	for seed := range uint64(*programs / 4) {
		w := &writer{Rand: rand.New(rand.NewPCG(seed, 3)), sites: []string{"p", "q"}, vectors: true}
		set := w.pick("[-1..1, 2]", "[{1, -1}, 0..1]", "{[0, 1], [-1, 0], [1, 1]}", "[0..0, 2]")
		head := "pairwise for p, q in " + w.pick("grid4(x)", "grid8(x)", "pairs(x)", "stencil(x, [[0, 2], [1, 1]])")
		if w.IntN(3) == 0 {
			head, w.sites = "unary for p in x", w.sites[:1]
		}
		text := model(vectorData + "labels L = " + set + " var x[H, W] in L" + w.pick("", " where g") + "\n" + head + ": " + w.expr(1+w.IntN(3), true))
		given := vectorArgs(w.Rand)
		c, err := tryCompile(t, text, given)
		if err == nil {
			err = disagreement(t, c, text, given, 6)
		} else if strings.Contains(text, "inf") || strings.Contains(text, "/ (2 * g") {
			continue // these may make a cost invalid
		}
		if err != nil {
			t.Errorf("seed %d: %s\n%v", seed, text, err)
		}
	}
}

func (w *writer) vectorLabel() string {
	a, b := "x["+w.site()+"]", "x["+w.site()+"]"
	return w.pick(a+"[0]", "x["+w.site()+", 1]", "sum(abs("+a+" - "+b+"))", "sum(min(("+a+" - "+b+")^2, [1, 2]))", "max("+a+" != "+b+")",
		"cost["+w.site()+", "+a+"]", "w[clamp("+w.site()+" + "+a+", 0, [H - 1, W - 1])]", "sum("+a+"[k] * k for k in 2)")
}

func TestVectorLabelsInEveryPlace(t *testing.T) {
	for _, declarations := range []string{
		"unary for i, j in x for k in 2 for m in 2: x[i, j, k] * x[i, j, m]",
		"unary: sum(abs(x[0, 1])) report sites = size(x) report total = sum(x) report down = mean(x[:, :, 0])",
		"clique for c in windows(x, 2, 2): sqrt(sum(abs(x[c])))",
		"clique for c in regions(ids): sum(x[c, 0])^2",
		"clique for c in regions(ids): sum(x[p][1] for p in c)^2",
		"unary for p in x for l in L: (count(x[p] != l) == 0) * l[0]",
		"var t in [0..2, 3] pairwise for p in x: sum(abs(x[p] - t))",
		"var z[4] in [2, 2, {3, 5}] pairwise for i, j in grid4(z): sum(z[i] * z[j])",
		"var z[3] in L pairwise for i, j in rows([[0, 1], [2, 1]]): sum(abs(z[i] - z[j])) * sum(image[0, j])",
		"require for p, q in grid4(x): max(abs(x[p] - x[q])) <= 1",
	} {
		text, given := model(vectorData+"labels L = [-1..1, 2] var x[H, W] in L\n"+declarations), vectorArgs(rand.New(rand.NewPCG(1, 1)))
		if err := disagreement(t, compile(t, text, given), text, given, 20); err != nil {
			t.Errorf("%s: %v", declarations, err)
		}
	}
}

func TestCutComparesWholeVectors(t *testing.T) {
	c := compile(t, model("var x[2, 2] in [2, 2] clique a: cut(x) clique b for c in windows(x, 2, 2): sqrt(cut(x[c]))^2"), nil)
	score, err := c.Score(t.Context(), []int32{0, 0, 1, 3})
	if err != nil || !near(score.Terms[0].Value, 3) || !near(score.Terms[1].Value, 3) {
		t.Errorf("the cuts are %v, want 3; %v", score.Terms, err)
	}
}

func TestTheSizeOfASetOfVectorsIsItsLabels(t *testing.T) {
	c := compile(t, model("labels L = [-1..1, 2] var x in L report a = size(L) report b = size({[0, 1], [1, 0], [1, 1]})"), nil)
	score, err := c.Score(t.Context(), []int32{0})
	if err != nil || score.Reports[0].Value != 6 || score.Reports[1].Value != 3 {
		t.Errorf("the sizes are %v, want 6 and 3; %v", score.Reports, err)
	}
}

func TestPairsOfASetOfVectorsAreOfItsLabels(t *testing.T) {
	for set, want := range map[string]float64{"pairs(L)": 8, "grid4(L)": 4, "stencil(L, [[2]])": 2, "pairs({[0, 1], [1, 0], [2, 2]})": 8} {
		c := compile(t, model("labels L = [2, 2] var x in 2 unary for a, b in "+set+": sum(abs(a - b)) + x"), nil)
		if got := c.MRF().Energy([]int32{0}); got != want {
			t.Errorf("the distances over %s sum to %v, want %v", set, got, want)
		}
	}
}

func TestCliquesThatIndexAComponentLoseTheMaskedSites(t *testing.T) {
	const variables = "param g sets var z[2, 2] in 2 let L = {[0, 0], [1, 2]} var f[2, 2] in L where [[1, 0], [1, 1]] let u = f[:, :, 1]\n"
	for _, set := range []string{"g", "regions([[0, 0], [0, 1]])"} {
		for _, read := range []string{"f[c]", "f[c, 1]", "f[c, :]", "abs(f)[c, 0]", "u[c]", "f[:, :, :][c, 0]", "f[p, 1] for p in c"} {
			text := model(variables + "clique for c in " + set + ": size(c) + sum(" + read + ")")
			c := compile(t, text, args{"g": {Sets: [][]int{{0, 1, 2}, {3}}}})
			if got := c.MRF().Energy(make([]int32, 7)); got != 3 {
				t.Errorf("with %s, the cliques of %s have %v members, want 3", read, set, got)
			}
		}
	}
}

func TestVectorValuesGoBothWays(t *testing.T) {
	c := compile(t, model("var x[3] in [-1..1, {5, 7}] where [1, 0, 1] var t in {[0, 1, 2], [2, 1, 0]}"), nil)
	labels := []int32{5, 2, 1}
	values := byName(c, labels)
	if x := values["x"]; !slices.Equal(x.Shape, []int{3, 2}) || !slices.Equal(x.Data, []float64{1, 7, -1, 5, 0, 5}) || !slices.Equal(values["t"].Data, []float64{2, 1, 0}) {
		t.Fatalf("the values are %v", values)
	}
	if back, err := c.Labeling(values); err != nil || !slices.Equal(back, labels) {
		t.Errorf("they give back %v, %v", back, err)
	}
	values["x"].Data[1] = 6
	if _, err := c.Labeling(values); err == nil || !strings.Contains(err.Error(), "x[0] the value [1, 6], which is not among its labels, [-1..1, {5, 7}]") {
		t.Errorf("a vector that is no label gives %v", err)
	}
}

func TestBadVectorLabels(t *testing.T) {
	for declarations, want := range map[string]string{
		"var x in [0, 1]":                             "list labels in braces",
		"var x in {0..3}":                             "leave the braces out",
		"labels A = {a, b} var x in {A}":              "leave the braces out",
		"labels L = [2, 2] report n = size(grid6(L))": "a list of vectors",
		"var x in []":                                 "1 to 24 components",
		"var x in [[2, 2], 2]":                        "must be numbers",
		"var x in [5000, 5000]":                       "over that limit",
		"var x in {[0, 1], [0, 1]}":                   "twice",
		"var x in {[0, 0.5]}":                         "whole number",
		"labels L = [2, 2] table V[L] = 0":            "a set of its own",
		"var x[2] in [2, 2] unary for p in x: x[p]":   "must be one number",
		"var x[2] in [2, 2] unary: x[0][2]":           "outside axis",
		"var x[2] in [2, 2] unary: x[0, 0] * x[1, 0]": "reads 2",
	} {
		_, err := tryCompile(t, model(declarations), nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", declarations, err, want)
		}
	}
}

package dsl_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/quench-mrf/quench/dsl"
)

// prelude is the declarations that the terms of these tests share. X stands for the declaration of x.
const prelude = `
param w[H, W] param u[H, W] param g[H, W] param ids[H, W] param mask[H, W] param image[H, W, 3]
param cost[H, W, 6] param V[6, 6] param edges[M, 3] param patch[2, 2, 2, 2, 2, 2, 2, 2, 2]
param groups sets param few sets param f func
X
var y[7] in 3
var a, b in {-1, 1}
`

func preludeArgs(rng *rand.Rand, height, width int) args {
	sites := height * width
	mask, edges := wholes(rng, 5, height, width), wholes(rng, 7, 12, 3)
	return args{
		"w": reals(rng, height, width), "u": reals(rng, height, width), "g": wholes(rng, 2, height, width),
		"ids": wholes(rng, 2, height, width), "mask": mask, "image": wholes(rng, 30, height, width, 3),
		"cost": reals(rng, height, width, 6), "V": reals(rng, 6, 6), "edges": edges, "patch": reals(rng, 2, 2, 2, 2, 2, 2, 2, 2, 2),
		"groups": {Sets: [][]int{rng.Perm(sites)[:sites*2/3], {1}, {2, 5}, rng.Perm(sites), {0, 3, 4}}},
		"few":    {Sets: [][]int{{0, 1, 2}, {3, 1}, {4}, {5, 2, 0, 7}, {1, 1, 6}}},
		"f": {Func: func(members []int, on []bool) float64 {
			total := 0.0
			for i, member := range members {
				total += boolean(on[i]) * float64(1+member%3)
			}
			return math.Sqrt(total)
		}},
	}
}

const (
	binary = "labels L = {bg, fg} var x[H, W] in L"
	spins  = "labels L = {-1, 1} var x[H, W] in L"
	six    = "labels L = 0..5 var x[H, W] in L"
	three  = "labels L = 1..3 var x[H, W] in L"
	masked = "labels L = 0..1 var x[H, W] in L where mask"
)

// Each term agrees with the naive evaluator, and compiles to the structure that solvers are fastest on.
func TestForms(t *testing.T) {
	for _, test := range []struct{ x, term, structure string }{
		{binary, "unary for p in x: if x[p] == fg then -log(w[p]) else -log(1 - w[p])", "unary"},
		{six, "unary for i, j in x: min(sum(abs(image[i, j] - image[i, max(j - x[i, j], 0)])), 20)", "unary"},
		{six, "unary for i in H for j in W where (i + j) % 2 == 0: cost[i, j, x[i, j]]", "unary"},
		{six, "unary for p in x: if x[p] == 0 then 0 else cost[p, x[p] - 1]", "unary"},
		{six, "unary for p, q in grid4(x): w[q] * x[p]", "unary"},
		{six, "unary for i, j in x: 2 + (j > 0 && x[i, j - 1] == 3)", "unary"},
		{three, "unary for p in x: if g[p] then x[p] else y[p[0]]", "unary"},
		{three, "unary: inf * (x[1, 2] == 2)", "unary"},
		{three, "unary for p in x: w[p]^2", "constant"},

		{six, "pairwise for p, q in grid4(x): w[p] * (x[p] != x[q])", "Potts, metric"},
		{six, "pairwise for p, q in grid8(x): if x[q] == x[p] then 0 else w[p]", "Potts, metric"},
		{six, "pairwise for p, q in grid4(x, wrap = true): w[p] * (1 - (x[p] == x[q]))", "Potts, metric"},
		{six, "pairwise for p, q in grid8(x, wrap = true): min(abs(x[p] - x[q]), 1) / 3", "Potts, metric"},
		{six, "pairwise for p, q in pairs(x, radius = 2.3): -(x[p] == x[q]) * w[q]", "Potts, metric"},
		{six, "pairwise for p, q in pairs(x): if x[p] == x[q] then -u[p] else w[p]", "Potts, metric"},
		{six, "pairwise for p, q in grid4(x): if x[p] == x[q] then u[p] else w[p]", "Potts, not metric"},
		{six, "pairwise for p, q in grid4(x): inf * (x[p] == x[q]) * (w[p] < 0.05)", "Potts, not metric"},
		{six, "pairwise for p, q in grid4(x): if g[p] then 2 * min(abs(x[p] - x[q]), 2) else min(abs(x[p] - x[q]), 2)", "truncated linear, metric"},
		{six, "pairwise for p, q in grid4(x): min((x[p] - x[q])^2, 9) * w[p] + cost[p, x[p]]", "truncated quadratic, not metric"},
		{six, "pairwise for p, q in grid4(x): if abs(x[p] - x[q]) > 2 then u[p] else w[p] * abs(x[p] - x[q])", "table, truncated linear, not metric"},
		{six, "pairwise for p, q in grid4(x): V[x[q], x[p]] * w[p] + u[p] * (x[p] != x[q])", "table, not metric"},
		{six, "pairwise for p, q in grid4(x): min(w[p] * abs(x[p] - x[q]), 1)", "truncated linear, metric"},
		{six, "pairwise for p, q in grid4(x): (x[p] - x[q] - w[p])^2", "table, not metric"},
		{six, "pairwise for p, q in grid4(x): -w[p] * log(abs(x[p] - x[q]) / 5)", "table, not metric"},
		{six, "pairwise for p, q in grid4(x): inf * (g[p] * (x[p] > x[q]) + (x[p] < 4) * (x[q] > 4) - g[p] * (x[p] > x[q] + 1))", "table, not metric"},
		{six, "pairwise for i, j in x: if j + 1 < W then x[i, j] != x[i, j + 1] else 0", "Potts, metric"},
		{six, "pairwise for i, j in x: sqrt(x[i, j] + (i > 0 && x[i - 1, j] > 2))", "table, not metric"},
		{spins, "pairwise for p, q, k in stencil(x, [[0, 1], [1, 0], [-2, 7]], wrap = true): -cost[p, k] * x[p] * x[q]", "Potts, submodular"},
		{spins, "pairwise for p, q, k in stencil(x, [[0, 0], [1, -1]]): (w[p] - 0.5) * x[p] * x[q]", "Potts, not submodular"},
		{six, "pairwise for p, q in grid4(x): -w[p] * cos(2 * pi * (x[p] - x[q]) / 6) + sin(x[p] - u[p])", "table, not metric"},
		{spins, "pairwise: a * b - a", "table, not submodular"},
		{three, "pairwise for i, j, c in rows(edges): c * V[y[i], y[j]]", "table, not metric"},
		{three, "pairwise for p in x: x[p] != y[p[1]]", "table, not metric"},
		{masked, "pairwise for p, q in grid8(x): w[p] * (x[p] != x[q])", "Potts, submodular"},

		{binary, "clique for c in windows(x, 2, 2): sqrt(cut(x[c])) / 2", "table, submodular"},
		{binary, "clique for c in windows(x, 3, 3): sqrt(cut(x[c]))", "table, not submodular"},
		{binary, "clique for c in windows(x, 3, 3, stride = 2): patch[x[c]]", "table, not submodular"},
		{binary, "clique for c in windows(x, 2, 2): mean(w[c]) * (max(x[c]) - min(x[c]))", "table, submodular"},
		{binary, "clique for c in windows(x, 1, 3): x[c][0] * x[c][1] * x[c][2] - x[c][0] * x[c][1] - x[c][1] * x[c][2] - x[c][0] * x[c][2]", "table, submodular"},
		{six, "clique for c in windows(x, 1, 3): abs(x[c][0] - 2 * x[c][1] + x[c][2])", "table"},
		{three, "clique for c in few: max(x[c]) - min(x[c]) * sum(w[c])", "table, not metric"},
		{three, "clique for i in 7: min(y[j] for j in 7 where (i + j) % 3 == 0)", "table, not metric"},
		{masked, "clique for c in windows(x, 2, 2): sqrt(cut(x[c]))", "table, submodular"},

		{binary, "clique for c in regions(ids): cut(x[c]) + sum(w[c] * x[c])", "Potts, submodular"},
		{six, "clique: cut(x) + sum(cost[p, x[p]] for p in x)", "Potts, metric"},
		{six, "clique for c in regions(ids): sum(w[p] * (x[p] != x[q]) for p, q in pairs(c))", "Potts, metric"},
		{binary, "clique for c in regions(ids): (a == 1) * count(x[c] == bg)", "table, submodular"},
		{three, "clique for c in regions(ids): count(x[c] == 1) * count(x[c] == 2)", "table, not metric"},

		{binary, "clique for c in regions(ids): count(x[c] == fg) * count(x[c] == bg) / (4 * size(c))", "count, concave, submodular"},
		{binary, "clique for c, k in groups: (k + 1) * min(count(x[c] == fg), count(x[c] == bg), 5)", "Potts, count, concave, submodular"},
		{binary, "clique for c in windows(x, 3, 3): sum(min(count(x[c] != l), 3) for l in L)", "count, concave, submodular"},
		{binary, "clique for c in windows(x, 5, 5): min(min(count(x[c] != l) for l in L), 4)", "count, concave, submodular"},
		{binary, "clique: -abs(count(x == fg) - count(x == bg))", "count, concave, submodular"},
		{six, "clique for c in regions(ids): max(count(x[c] == l) for l in L) < size(c)", "count, concave"},
		{binary, "clique for c in regions(ids): sum((x[c] - mean(x[c]))^2)", "count, concave, submodular"},
		{spins, "clique for p in x: abs(x[p] - mean(x))", "count, concave, submodular"},
		{masked, "clique for p in x: -log(mean(x == x[p]))", "count, concave, submodular"},
		{binary, "clique for p in x where g[p]: (x[p] - mean(x))^2", "weighted sum, not concave, not submodular"},
		{binary, "clique: max(x) != min(x)", "count, concave, submodular"},
		{binary, "clique: min(V[0, k] * count(x) + V[1, k] for k in 6)", "count, concave, submodular"},
		{spins, "clique: -sum(x)^2", "count, concave, submodular"},
		{spins, "clique: (mean(x) - 0.2)^2", "count, not concave, not submodular"},
		{binary, "clique: inf * (size(x) - count(x == fg) > 25)", "count, not concave, not submodular"},
		{binary, "clique: inf * (size(x) - count(x == fg))", "count, concave, submodular"},
		{binary, "clique: sqrt(count(x != g))", "count, concave, not submodular"},
		{binary, "clique: sqrt(sum(g * x))", "count, concave, submodular"},
		{masked, "clique: sqrt(count(x == 1)) + size(x)", "count, concave, submodular"},
		{binary, "clique for c in regions(ids): sqrt(sum(w[c] * (x[c] == fg)))", "weighted sum, concave, submodular"},
		{binary, "clique for c in regions(ids): sqrt(sum(w[p] * (x[p] == bg) for p in c))", "weighted sum, concave, submodular"},
		{binary, "clique: min(sum(w * (x == fg)), sum(2 * w * (x == bg)))", "weighted sum, concave, submodular"},
		{binary, "clique: sqrt(sum(mask * x))", "weighted sum, concave, submodular"},
		{binary, "clique: (sum((w - 0.5) * x) - a)^2", "weighted sum, not concave, not submodular"},
		{six, "clique: min(abs(x[0, 0] - 2 * x[0, 1] + x[0, 2] - x[1, 0] + 2 * x[1, 1] - x[1, 2] + x[2, 2]), 4)", "weighted sum, not concave"},
		{six, "pairwise for p, q in grid4(x): 2 * (x[p] != x[q]) + V[0, x[p]]", "Potts, metric"},
		{binary, "clique: sqrt(sum(0.3 for p in x) - sum(0.3 * x))", "count, concave, submodular"},
		{binary, "clique: sqrt(sum(0.7 for p in x) - sum(0.7 * x))", "count, concave, submodular"},
		{six, "clique: sqrt(sum(x))", "weighted sum, concave"},
		{six, "clique: log(1 + sum(cost[p, x[p]] for p in x))", "weighted sum, concave"},
		{six, "clique: sqrt(count(x > 2))", "count, concave"},
		{six, "clique for c in regions(ids): 0.2 * sum(min(count(x[c] != l), 0.3 * size(c)) for l in L)", "count, concave"},
		{six, "clique for l in L for c in regions(ids): min(sum(w[c] * (x[c] != l)), 3)", "weighted sum, concave"},
		{six, "clique: sum(V[0, l] * (count(x == l) > 0) for l in L)", "count, concave"},
		{three, "clique for i in H for l in L: inf * (count(x[i, :] == l) > 4)", "count, not concave"},
		{three, "clique for i in 2: abs(count(x[2 * i..2 * i + 2, :] == 1) - count(x[2 * i..2 * i + 2, :] == 3))", "weighted sum, not concave"},
		{six, "clique for c in regions(ids): min(min(count(x[c] != l) * 0.5 + V[0, l] for l in L), 3)", "count, concave"},
		{three, "clique for c in regions(ids): 2 * (max(count(x[c] == l) for l in L) < size(c))", "count, concave"},
		{six, "clique for c in windows(x, 1, 7): abs(sum(x[c] * [1, -2, 1, 0, 1, -2, 1]) - g[c][0]) + abs(sum(x[c] * (3 - 2 * (0..6))))", "weighted sum, not concave"},
		{binary, "clique: inf * (sum(mask * x) == 31)", "weighted sum, not concave, not submodular"},
		{six, "clique for k in -1..30: sqrt(sum(x[p[0], p[1]] > 2 for p in image where image[p] == k && p[2] == 0))", "table, count, not metric, concave"},
		{six, "table often[v in 32] = count(image == v) + sum((image == v - 1) * image) unary for p in x: often[image[p, 0] + x[p] % 2]", "unary"},
		{six, "pairwise for k in 9 for i, j, c in image where image[i, j, c] == k / 2: x[i, j] != x[0, c]", "Potts, metric"},
		{binary, "clique for c in groups: 2 * f(x[c]) + count(x[c])", "table, Go function, submodular"},
		{six, "clique for c in regions(ids): min(f(x[c] == 2), 2)", "Go function"},
		{binary, "clique for c in windows(x, 1, 3): f(x[c]) * (a + 2)", "table, not submodular"},

		{binary, "clique for h in 2..3 for c in windows(x, h, h): sqrt(count(x[c])) / h", "table, count, concave, submodular"},
		{three, "pairwise for i in H for p, q in grid4(x[i]): x[i, p] != x[i, q]", "Potts, metric"},
		{three, "table n[l in L] = count(x == l) let share(l) = n[l] / size(x) clique for l in L: sqrt(share(l))", "count, concave"},
		{masked, "unary: 1 report r = mean(x == g) + cut(x) + sum(w[p] for p in x where x[p] == 1)", "constant"},
	} {
		given := preludeArgs(rand.New(rand.NewPCG(3, 4)), 6, 7)
		text := model(strings.Replace(prelude, "X", test.x, 1) + test.term)
		c, err := tryCompile(t, text, given)
		if err == nil {
			err = disagreement(t, c, text, given, 8)
		}
		if err != nil {
			t.Errorf("%s\n%v", test.term, err)
		} else if got := c.Terms()[0].Structure; got != test.structure {
			t.Errorf("%s\nhas the structure %q, want %q", test.term, got, test.structure)
		}
	}
}

func TestSharedModels(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for name, given := range map[string]args{
		"tables":      nil,
		"ising":       {"field": reals(rng, 4, 5), "coupling": reals(rng, 4, 5, 2)},
		"stereo":      {"left": wholes(rng, 30, 4, 9, 3), "right": wholes(rng, 30, 4, 9, 3), "disparities": dsl.Number(5)},
		"robust_pn":   {"prob": reals(rng, 6, 7, 4), "ids": wholes(rng, 3, 6, 7)},
		"communities": {"edges": wholes(rng, 12, 30, 2)},
	} {
		text := example(t, name)
		if err := disagreement(t, compile(t, text, given), text, given, 5); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// On a picture smaller than its patches, each of segment's 400 regions is the whole picture.
func TestSegment(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	given, text := args{"prob": reals(rng, 5, 6), "image": wholes(rng, 40, 5, 6, 3)}, example(t, "segment")
	c := compile(t, text, given)
	spelled := strings.Replace(text, "c in grow(image, count = 400, size = 1000)", "k in 400 for c in windows(x, H, W)", 1)
	if err := disagreement(t, c, spelled, given, 2); err != nil {
		t.Error(err)
	}
	if err := c.MRF().CheckSubmodular(); err != nil {
		t.Error(err)
	}
}

// What the naive evaluator cannot read is checked against a plainer spelling that it can.
func TestSpellings(t *testing.T) {
	for _, pair := range [][2]string{
		{"let S = windows(x, 2, 2) clique: max(x[S[3]]) + size(S) + size(groups)", "clique: max(x[0..1, 3..4]) + 35"},
		{"table T[i in 3, 2] = [i, 2 * i] pairwise: T[y[0], x[0, 0]]", "pairwise: y[0] * (1 + x[0, 0])"},
		{"clique for c, id in regions(image): sum(id) * sum(x[c])", "unary for p in x: sum(image[p]) * x[p]"},
		{"clique for c in regions(ids): sqrt(sum(cost[c, x[c]] + V[x[c], 1]))", "clique for c in regions(ids): sqrt(sum(cost[p, x[p]] + V[x[p], 1] for p in c))"},
		{"clique for c in groups: sum(image[p, 1] * x[p] for p in c) + sum(image[c])", "clique for c in groups: sum(image[c, 1] * x[c]) + sum(image[c])"},
		{"clique for c in rows([[0, 1, 2], [3, 4, 5]]): max(y[c])", "clique: max(y[0..2]) + max(y[3..5])"},
		{"clique for c in windows(x, 1, 2, stride = [3, 7]): 1 + x[c[1]]", "clique: 2 + x[0, 1] + x[3, 1]"},
		{"clique for c in windows(image, 2, 2): mean(image[c]) * max(x[c])", "clique for c in windows(x, 2, 2): mean(image[c]) * max(x[c])"},
		{"clique: sum(V[y[edges[:, 0]], y[edges[:, 1]]] * edges[:, 2])", "pairwise for i, j, c in rows(edges): c * V[y[i], y[j]]"},
		{"clique: sum(V[0][x]) + sum(V[y, :])", "clique: sum(V[0, x[p]] for p in x) + sum(sum(V[y[i]]) for i in y)"},
		{"clique: f(x) + f(x[0] == 0)", "clique: sqrt(sum(x[i, j] * (1 + (7 * i + j) % 3) for i, j in x)) + sqrt(sum((1 - x[0, j]) * (1 + j % 3) for j in W))"},
		{"pairwise for p, q in pairs(3): y[p] == y[q]", "clique: (y[0] == y[1]) + (y[0] == y[2]) + (y[1] == y[2])"},
		{"pairwise for p, q in grid4(image): x[p] > x[q]", "pairwise for p, q in grid4(x): x[p] > x[q]"},
		{"pairwise for p in x for o in rows([[0, 1], [1, 0]]): x[p] > x[(p + o) % [H, W]]", "pairwise for p, q in stencil(x, [[0, 1], [1, 0]], wrap = true): x[p] > x[q]"},
		{"pairwise for p in x for o in {[0, 1]} where p[1] + 1 < W: x[p] > x[p + o]", "pairwise for p, q in stencil(x, [[0, 1]]): x[p] > x[q]"},
		{"unary for p in x: [w[p], u[p]][x[p]] + gray(image)[p] + (3 & x[p])", "unary for p in x: x[p] + gray(image[p]) + if x[p] then u[p] else w[p]"},
		{"unary for c in regions(ids) for p in c: x[p] * sum(image[p] - mean(image[q] for q in c))", "unary for c in regions(ids) for p in c: x[p] * (sum(image[p]) - 3 * mean(image[c]))"},
		{"clique for n in {2, 4} for c in superpixels(image, count = n): count(x[c])", "clique: 2 * count(x)"},
		{"param size = 99 clique for c in grow(w, count = 3, size = size): sqrt(count(x[c])) / size(c)", "clique: sqrt(count(x)) / 14"},
		{"labels Q = {u1, u2, u3} var q[Q] in {u1, u3} unary for k in q: k * (q[k] != u3)", "var q[3] in {0, 2} unary for k in 3: k * (q[k] == 0)"},
		{"var e[0] in 2 var lone in 2 where 0 unary: lone + 1 clique: sqrt(count(e)) + 2", "unary: 0 unary: 2"},
	} {
		given, head := preludeArgs(rand.New(rand.NewPCG(3, 4)), 6, 7), strings.Replace(prelude, "X", binary, 1)
		if err := disagreement(t, compile(t, model(head+pair[0]), given), model(head+pair[1]), given, 3); err != nil {
			t.Errorf("%s\n%v", pair[0], err)
		}
	}
}

package dsl_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/dsl/internal/emit"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// preferFormulas makes small models compile as large ones do.
func preferFormulas(t *testing.T) {
	usual := emit.FewTableEntries
	emit.FewTableEntries = 0
	t.Cleanup(func() { emit.FewTableEntries = usual })
}

func pairData() args {
	rng := rand.New(rand.NewPCG(3, 4))
	return args{
		"y": reals(rng, 5, 6), "photos": wholes(rng, 256, 4, 5, 6, 3), "wide": reals(rng, 4, 5, 6, 7),
		"mask": wholes(rng, 4, 5, 6), "E": wholes(rng, 9, 40, 2), "g": reals(rng, 9), "T": reals(rng, 9, 3, 2), "vol": reals(rng, 3, 3, 4),
	}
}

const pairParams = "param y[H, W]  param photos[N, H, W, 3]  param wide[N, H, W, C]  param mask[H, W]  param E[M, 2]  param g[9]  param T[9, 3, 2]  param vol[3, 3, 4]\n"

func TestFormulasKeepEveryCost(t *testing.T) {
	preferFormulas(t)
	const grid, gap = "var x[H, W] in N  pairwise for p, q in grid4(x): ", "let gap(p, a, b) = sqrt(sum((photos[a, p] - photos[b, p])^2))\n"
	const phases = "var x[H, W] in N  let d(p, q) = y[p] + 2 * pi * x[p] - y[q] - 2 * pi * x[q]\npairwise for p, q in grid4(x): "
	const offsets = "var x[H, W] in N  pairwise for p, q, k in stencil(x, [[0, 1], [1, 0], [0, 1], [1, 1]], wrap = true)"
	const missing = "let seen(l, p) = sqrt(wide[l, p, 0] - 0.3)\n"
	type form struct{ agreeingIsFree, byDifference bool }
	for declarations, want := range map[string]form{
		gap + grid + "gap(p, x[p], x[q]) + gap(q, x[p], x[q])":                                                         {true, false},
		gap + grid + "gap(p, x[p], x[q]) / (1 + y[q]) + 2 * (x[p] != x[q])":                                            {true, false},
		gap + "var x[H, W] in N where mask > 0  pairwise for p, q in grid8(x): gap(q, x[q], x[p])":                     {true, false},
		gap + "var x[H, W] in N  pairwise for p, q in grid4(x, wrap = true): gap(p, x[p], x[q])":                       {true, false},
		gap + "var x[H, W] in N  pairwise for p, q in grid4(x) where y[p] < 0.7: gap(p, x[p], x[q])":                   {true, false},
		grid + "sum(abs(wide[x[p], p] - wide[x[q], p]))":                                                               {true, false},
		grid + "abs(wide[x[p], p, 0] - wide[x[q], q, 0])":                                                              {false, false},
		grid + "abs(y[p] + 2 * pi * x[p] - y[q] - 2 * pi * x[q])":                                                      {false, true},
		grid + "sqrt(1 + ((x[q] - y[q]) / 3 - (x[p] - y[p]) / 3)^2)":                                                   {false, true},
		grid + "abs(y[p] * x[p] - x[q] * y[p] - y[q])":                                                                 {false, true},
		grid + "abs(y[p] * x[p] - y[q] * x[q])":                                                                        {false, false},
		grid + "min(y[p] * abs(x[p] - x[q]), 1)":                                                                       {true, true},
		phases + "y[q] * (if abs(d(p, q)) < 3 then d(p, q)^2 else 6 * abs(d(p, q)) - 9)":                               {false, true},
		phases + "if abs(d(p, q)) < 3 then d(p, q)^2 else 6 * abs(d(p, q))":                                            {false, false},
		"var x[9] in N  pairwise for i, j in rows(E): 0.3 * sum(abs(photos[x[i], 0, i % 6] - photos[x[j], 0, i % 6]))": {true, false},
		"var x[9] in 3  pairwise for i, j in rows(E): sum(abs(T[i, x[i]] - T[i, x[j]]))":                               {true, false},
		grid + "floor(y[p] + 0.1 * x[p] - 0.1 * x[q])":                                                                 {false, false},
		grid + "inf * (x[p] + 4 * y[p] < x[q]) - y[q] * x[p] * x[q]":                                                   {false, false},
		offsets + ": abs(x[p] - x[q] + y[p] + k)":                                                                      {false, true},
		offsets + " where k != 1: sum(abs(wide[x[p], p, k] - wide[x[q], p, k]))":                                       {true, false},
		missing + grid + "if isnan(seen(x[p], p) - seen(x[q], p)) then 5 else abs(seen(x[p], p) - seen(x[q], p))":      {false, false},
		"var x[9] in -2..3  pairwise for i, j in rows(E): abs(x[i] - x[j] - g[i] * g[j])":                              {false, true},
		"var x[9] in 3  var z[9] in 5  pairwise for i in 9 for j in 9: abs(g[i] + x[i] - z[j])":                        {false, true},
		"var x[3, 3, 4] in 4  pairwise for p, q in grid6(x): max(x[p] - x[q] + vol[p] - vol[q], -0.5)":                 {false, true},
	} {
		text := model(pairParams + declarations)
		c := compile(t, text, pairData())
		m := c.MRF()
		if len(m.Formulas()) != 1 {
			t.Errorf("%s has %d formulas", declarations, len(m.Formulas()))
			continue
		}
		if f := m.Formulas()[0]; want != (form{f.AgreeingIsFree, f.ByDifference}) {
			t.Errorf("%s has the form %v, want %v", declarations, form{f.AgreeingIsFree, f.ByDifference}, want)
		}
		if err := disagreement(t, c, text, pairData(), 20); err != nil {
			t.Errorf("%s: %v", declarations, err)
		}
		checkFormulaPromises(t, m)
	}
}

// checkFormulaPromises compares what the formulas of a model claim with all their entries.
func checkFormulaPromises(t *testing.T, m *mrf.Model) {
	t.Helper()
	var query mrf.Query
	for _, f := range m.Formulas() {
		for edge := range f.Edges(0, f.Slots()) {
			for i := range f.Rows * f.Cols {
				row, col := i/f.Cols, i%f.Cols
				query.Ask(edge.Number, row, col)
				query.Ask(edge.Number, max(row-col, 0), max(col-row, 0))
				costs := query.Answer(f)
				if costs[0] < f.Least || f.ByDifference && costs[0] != costs[1] || f.AgreeingIsFree && row == col && costs[0] != 0 {
					t.Fatalf("%+v costs %v at %d, %d", f, costs, row, col)
				}
			}
		}
	}
	labels := randomLabels(rand.New(rand.NewPCG(5, 6)), m)
	if got, want := m.Tabulated().Energy(labels), m.Energy(labels); !near(got, want) {
		t.Errorf("the tables give %v, want %v", got, want)
	}
}

// randomPairCost draws an expression that is rich in differences of labels and in repeated weights.
func randomPairCost(rng *rand.Rand, depth int) string {
	forms := []string{
		"(x[p] - x[q])", "(x[q] - x[p])", "abs(x[p] - x[q])", "(y[p] + x[p] - x[q])", "(x[p] != x[q])", "x[p]", "y[p]", "y[q]", "(y[q] - 0.5)", "2",
		"wide[x[p], p, 0]", "(wide[x[p], q, 1] - wide[x[q], q, 1])",
	}
	if depth > 0 {
		forms = []string{
			"(A + B)", "(A - B)", "A * B", "min(A, B)", "max(A, B)", "abs(A)", "sqrt(abs(A) + 1)", "(A)^2", "(-A)", "A / y[q]",
			"min(y[p] * A, B * y[p])", "max(A + y[q], y[q] + B)", "(if A < 1.37 then B else A)", "(if x[p] < x[q] then y[p] * A else 3 * y[p])",
		}
		a, b := randomPairCost(rng, rng.IntN(depth)), randomPairCost(rng, rng.IntN(depth))
		return strings.NewReplacer("A", "("+a+")", "B", "("+b+")").Replace(forms[rng.IntN(len(forms))])
	}
	return forms[rng.IntN(len(forms))]
}

func TestRandomPairCosts(t *testing.T) {
	preferFormulas(t)
	formulas, given := 0, pairData()
	costs := 300
	if testing.Short() {
		costs = 60
	}
	for seed := range uint64(costs) {
		cost := randomPairCost(rand.New(rand.NewPCG(seed, 7)), 1+int(seed%3))
		text := model(pairParams + "var x[H, W] in N  pairwise for p, q in grid4(x): " + cost)
		c := compile(t, text, given)
		formulas += len(c.MRF().Formulas())
		if err := disagreement(t, c, text, given, 3); err != nil {
			t.Errorf("%s: %v", cost, err)
		}
		checkFormulaPromises(t, c.MRF())
	}
	if formulas < costs/10 {
		t.Errorf("only %d of %d costs are formulas", formulas, costs)
	}
}

// A huge weight shows any rounding by which a rewrite differs from the written cost, where that is about 0.
func TestRandomPairCostsThatMagnifyRounding(t *testing.T) {
	preferFormulas(t)
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 8))
		side := func(label string) string {
			return strings.ReplaceAll(oneOf(rng, "w[i] * L", "w[i] * L / 3", "0.1 * L * w[i]", "0.3 * w[i] * L", "w[i] / 10 * L", "(w[i] + 0.1 * L)"), "L", label)
		}
		gap := side("x[i]") + " - " + side("u[i]")
		cost := oneOf(rng, "inf", "1e18") + " * " + strings.ReplaceAll(oneOf(rng, "abs(D)", "(D)^2", "max(D, 0)"), "D", gap)
		c := compile(t, model("param w[30] = uniform(30)  var x[30], u[30] in 4  pairwise for i in 30: "+cost), nil)
		for pair := range int32(4 * 4) {
			labels := slices.Concat(slices.Repeat([]int32{pair / 4}, 30), slices.Repeat([]int32{pair % 4}, 30))
			written, err := c.Score(t.Context(), labels)
			if got := c.MRF().Energy(labels); err != nil || !near(got, written.Energy) {
				t.Errorf("%s costs %v at %d and %d, want %v; %v", cost, got, pair/4, pair%4, written.Energy, err)
			}
		}
	}
}

func TestOneOddEdgeKeepsAFormulaFromGoingByDifference(t *testing.T) {
	preferFormulas(t)
	const chain = "param y[600] = uniform(600)  var x[600] in 4  let d(p, q) = y[p] + 0.1 * x[p] - 0.1 * x[q]\n"
	for _, declarations := range []string{
		"table jump[i in 600] = i == 301  pairwise for p, q in grid4(x): if d(p, q) < 0.5 then d(p, q) else 0.5 + jump[p]",
		"table M[i in 600] = if i == 301 then 1e18 else 1\n" +
			"pairwise for p, q in grid4(x): abs(M[p] * (x[p] - (p > 301)) + y[p] - M[p] * (x[q] - (q > 301)))",
	} {
		m := compile(t, model(chain+declarations), nil).MRF()
		if len(m.Formulas()) != 1 || m.Formulas()[0].ByDifference {
			t.Errorf("%s has the formulas %+v", declarations, m.Formulas())
		}
	}
}

// At one edge and the labels 2 and 5, d is 0 as it is written, and 5e-17 as a function of the labels' difference.
func TestAFormulaKeepsTheRoundingThatItMagnifies(t *testing.T) {
	preferFormulas(t)
	const chain = `table y[i in 9000] = if i == 4301 then 0.3 else 0.31 + i / 1e7  table hard[i in 9000] = if i == 4301 then inf else 1
		var x[9000] in 12  let d(p, q) = 0.1 * x[q] - y[p] - 0.1 * x[p]  pairwise for p, q in grid4(x): `
	labels := slices.Concat(slices.Repeat([]int32{2}, 4302), slices.Repeat([]int32{5}, 4698))
	for _, cost := range []string{
		"inf * max(0, d(p, q))", "hard[p] * max(0, d(p, q))", "1e18 * max(0, d(p, q))", "abs(d(p, q))^0.1",
		"-log(abs(d(p, q)))", "1 / abs(d(p, q))", "1e3 * sqrt(abs(d(p, q)))", "abs(d(p, q)) / exp(-40 * (p == 4301))",
		"min(abs(d(p, q)) / (p != 4302), 2) + log(1e-30 + abs(d(p, q)))", "min(abs(hard[p] * (x[q] - x[p] - 3) + y[p]), 9)",
	} {
		c := compile(t, model(chain+cost), nil)
		written, err := c.Score(t.Context(), labels)
		if got := c.MRF().Energy(labels); err != nil || len(c.MRF().Formulas()) != 1 || !near(got, written.Energy) {
			t.Errorf("%s costs %v, want %v from a formula; %v", cost, got, written.Energy, err)
		}
	}
}

func TestAFormulaAllowsForTheGreatestOfNothing(t *testing.T) {
	preferFormulas(t)
	m := compile(t, model(pairParams+`var x[H, W] in N
		pairwise for p, q in grid4(x): max(max(abs(wide[x[p], p, k] - wide[x[q], p, k]) for k in C where k < mask[p]), -5)`), pairData()).MRF()
	if len(m.Formulas()) != 1 {
		t.Fatalf("there are %d formulas", len(m.Formulas()))
	}
	checkFormulaPromises(t, m)
}

func TestEdgesThatDifferByAWeightOrACostShareOneTable(t *testing.T) {
	for cost, kind := range map[string]mrf.TableKind{
		"min(y[p] * abs(d), 2 * y[p])":                               mrf.TruncatedLinear,
		"min(abs(y[p] * d), y[p] + y[p])":                            mrf.TruncatedLinear,
		"min(abs(d) * exp(-y[p]) / y[q], 2 / y[q] * exp(-y[p]))":     mrf.TruncatedLinear,
		"min(d^2 / (2 * y[p]), 3 / y[p])":                            mrf.TruncatedQuadratic,
		"min((y[p] * d)^2, 5 * y[p]^2)":                              mrf.TruncatedQuadratic,
		"max(-y[p] * abs(d), -2 * y[p])":                             mrf.General,
		"min(abs(d) + y[p], 2 + y[p])":                               mrf.TruncatedLinear,
		"min(y[q] * abs(d) + y[p], y[p] + 2 * y[q])":                 mrf.TruncatedLinear,
		"sqrt(y[p] * d^2 + y[p])":                                    mrf.General,
		"if abs(d) < 2 then y[p] * abs(d) else 2 * y[p]":             mrf.TruncatedLinear,
		"if abs(d) < 2 then y[p] * d^2 else y[p] * 4 * (abs(d) - 1)": mrf.General,
	} {
		text := model(pairParams + "var x[H, W] in 6  pairwise for p, q in grid4(x): " + strings.ReplaceAll(cost, "d", "(x[p] - x[q])"))
		c := compile(t, text, pairData())
		if tables := c.MRF().Tables(); len(tables) != 1 || tables[0].Kind != kind || len(c.MRF().Stencils()) != 1 {
			t.Errorf("%s has %d tables, and the first is %v", cost, len(tables), tables[0].Kind)
		}
		if err := disagreement(t, c, text, pairData(), 10); err != nil {
			t.Errorf("%s: %v", cost, err)
		}
	}
}

// At the labels 3 and 1, d is 0 without its weight, and with it only up to a rounding.
func TestAWeightStaysInsideASumWhoseRoundingIsMagnified(t *testing.T) {
	const head = `param w[30] = uniform(30)  table hard[i in 30] = if i > 0 then inf else 1  var x[30], u[30] in 4
		let d(i) = w[i] * x[i] / 3 - w[i] * u[i]  pairwise for i in 30`
	labels := slices.Concat(slices.Repeat([]int32{3}, 30), slices.Repeat([]int32{1}, 30))
	for _, cost := range []string{"inf * abs(d(i))", "inf * d(i)^2", "hard[i] * abs(d(i))", "1e18 * abs(d(i))", "min(1 / abs(d(i)), 1e20 / w[i])"} {
		c := compile(t, model(head+": "+cost), nil)
		written, err := c.Score(t.Context(), labels)
		if got := c.MRF().Energy(labels); err != nil || !near(got, written.Energy) {
			t.Errorf("%s costs %v, want %v; %v", cost, got, written.Energy, err)
		}
	}
}

func TestAWeightOfEitherSignStaysInsideAMinimum(t *testing.T) {
	text := model(pairParams + "var x[H, W] in 6  pairwise for p, q in grid4(x): min((y[p] - 0.5) * abs(x[p] - x[q]), 2 * (y[p] - 0.5))")
	if err := disagreement(t, compile(t, text, pairData()), text, pairData(), 20); err != nil {
		t.Error(err)
	}
}

func TestAnInvalidCostInAFormulaIsReported(t *testing.T) {
	text := model("param y[H, W]  var x[H, W] in 30  pairwise wrapped for p, q in grid4(x): abs(y[p] + x[p] - x[q])")
	given := args{"y": reals(rand.New(rand.NewPCG(1, 2)), 80, 80)}
	given["y"].Array.Data[80*41+3] = math.NaN()
	c, err := tryCompile(t, text, given)
	if err == nil {
		_, err = c.Score(t.Context(), make([]int32, 80*80))
	}
	if err == nil || !strings.Contains(err.Error(), "x[41, 3]") || !strings.Contains(err.Error(), "wrapped") {
		t.Errorf("the error is %v", err)
	}
}

func TestAFormulaDoesNotOutliveBorrowedData(t *testing.T) {
	preferFormulas(t)
	m, err := dsl.Check(parse(t, model(pairParams+"var x[H, W] in 4  pairwise for p, q in grid4(x): abs(y[p] + x[p] - x[q])")))
	if err != nil {
		t.Fatal(err)
	}
	lent, kept, labels := pairData(), pairData(), make([]int32, 30)
	first, err := m.Compile(t.Context(), lent, dsl.Options{Borrow: true})
	if err != nil {
		t.Fatal(err)
	}
	want := first.MRF().Energy(labels)
	second, err := m.Compile(t.Context(), kept, dsl.Options{Previous: first})
	if err != nil {
		t.Fatal(err)
	}
	clear(lent["y"].Array.Data)
	clear(kept["y"].Array.Data)
	if got := second.MRF().Energy(labels); got != want {
		t.Errorf("the energy is %v once the arrays are cleared, want %v", got, want)
	}
}

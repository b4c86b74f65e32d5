package dsl_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/quench-mrf/quench/solvers/maxflow"
	"github.com/quench-mrf/quench/solvers/mrf"
)

func oneOf[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// randomPairs returns a loop over the pairs of a grid, whose offsets may be long or repeated.
func randomPairs(rng *rand.Rand, shape []int, v string) string {
	wrap := oneOf(rng, "", "", ", wrap = true")
	switch rng.IntN(5) {
	case 0, 1:
		var offsets []string
		for range 1 + rng.IntN(4) {
			var offset []string
			zero := true
			for _, n := range shape {
				d := oneOf(rng, 0, 1, -1, 2, n-1, rng.IntN(2*n+1)-n)
				zero = zero && d == 0
				offset = append(offset, strconv.Itoa(d))
			}
			if zero {
				offset[0] = "1"
			}
			offsets = append(offsets, "["+strings.Join(offset, ", ")+"]")
		}
		if rng.IntN(3) == 0 {
			offsets = append(offsets, offsets[0])
		}
		return fmt.Sprintf("p, q, k in stencil(%s, [%s]%s)", v, strings.Join(offsets, ", "), wrap)
	case 2:
		return fmt.Sprintf("p, q in pairs(%s, radius = %v%s)", v, oneOf(rng, 1, 1.5, 2), wrap)
	}
	names := [][]string{1: {"grid4"}, 2: {"grid4", "grid8"}, 3: {"grid6", "grid26"}}[len(shape)]
	return fmt.Sprintf("p, q in %s(%s%s)", oneOf(rng, names...), v, wrap)
}

// randomGridModel returns a binary submodular model with several terms on a grid, and perhaps a mask or two variables.
func randomGridModel(rng *rand.Rand, shape []int) (string, args) {
	axes := []string{1: "W", 2: "H, W", 3: "D, H, W"}[len(shape)]
	const (
		whole = iota
		huge
		forbidding
		seeded
		sparse
		plain
	)
	mode := rng.IntN(plain + 1)
	draw := func(signed bool) func() float64 {
		return func() float64 {
			x := rng.Float64()
			if signed {
				x = 6 * (x - 0.5)
			}
			switch {
			case mode == whole:
				return math.Round(3 * x)
			case mode == huge && rng.IntN(9) == 0:
				return 1e18
			case mode == huge:
				return 1e-3 * x
			case mode == forbidding && signed && rng.IntN(12) == 0:
				return math.Inf(1)
			case mode == seeded && signed && rng.IntN(12) > 0:
				return 0
			case mode == seeded && signed:
				return 1e3 * x
			case mode == sparse && rng.IntN(3) == 0:
				return 0
			}
			return x
		}
	}
	given := args{
		"u": filled(draw(true), append(slices.Clone(shape), 2)...), "w": filled(draw(false), shape...),
		"a": wholes(rng, 6, shape...),
	}
	text := fmt.Sprintf("param u[%s, 2]\nparam w[%s]\nparam a[%s]\n", axes, axes, axes)
	mask := oneOf(rng, "", "", "", " where a > 0")
	vars := []string{"x"}
	if rng.IntN(7) == 0 {
		vars = oneOf(rng, []string{"y", "x"}, []string{"x", "y"})
	}
	for _, v := range vars {
		text += fmt.Sprintf("var %s[%s] in 2%s\nunary u%s for p in %s: u[p, %s[p]]\n", v, axes, mask, v, v, v)
	}
	if len(vars) == 2 {
		text += "pairwise tie for p in x: 0.5 * (x[p] != y[p])\n"
	}
	for term := range 1 + rng.IntN(3) {
		v := oneOf(rng, vars...)
		table := oneOf(rng, "(x[p] != x[q])", "(x[p] > x[q])", "(2 * (x[p] < x[q]) + abs(x[p] - x[q]) + x[q])", "(-(x[p] == x[q]))")
		weight := oneOf(rng, "0.3", "w[p]", "w[q]", "min(w[p], w[q])", "(a[p] == 2)", "0.1 * (1 + a[q])", "0")
		cost := weight + " * " + table
		if rng.IntN(10) == 0 {
			cost = oneOf(rng, "if x[p] > x[q] then inf else 0",
				"if x[p] < x[q] then inf else 0.25 * (x[p] - x[q])", "(a[p] - 2) * (x[p] - 2 * x[q])")
		}
		cost = strings.ReplaceAll(cost, "x[", v+"[")
		condition := oneOf(rng, "", "", "", " where a[p] != a[q]")
		text += fmt.Sprintf("pairwise e%d for %s%s: %s\n", term, randomPairs(rng, shape, v), condition, cost)
	}
	return model(text), given
}

// withListedEdges returns the same model with no stencil and no shape.
func withListedEdges(t *testing.T, m *mrf.Model) *mrf.Model {
	b := mrf.NewBuilder(m.LabelCounts())
	b.AddConstant(m.Constant())
	for v := range int32(m.NumVariables()) {
		b.AddUnary(v, m.Unary(v))
	}
	for i := range m.Tables() {
		table := &m.Tables()[i]
		var costs []float64
		for row := range table.Rows {
			for col := range table.Cols {
				costs = append(costs, table.At(row, col))
			}
		}
		b.AddTable(table.Rows, table.Cols, costs)
	}
	for e := range m.EachEdge() {
		b.AddEdge(e.U, e.V, e.Table, e.Weight)
	}
	list, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func leastEnergy(m *mrf.Model) float64 {
	best, labels := math.Inf(1), make([]int32, m.NumVariables())
	for {
		best = min(best, m.Energy(labels))
		v := 0
		for ; v < len(labels) && labels[v] == m.LabelCounts()[v]-1; v++ {
			labels[v] = 0
		}
		if v == len(labels) {
			return best
		}
		labels[v]++
	}
}

func TestOddGridsAreCutAsTheirEdgesAre(t *testing.T) {
	shapes := [][]int{{1, 1}, {1, 9}, {9, 1}, {3, 3}, {2, 2, 2}, {3, 1, 2}, {1, 97}, {65, 1}, {17, 15}, {2, 33}, {5, 6, 7}, {2, 17, 3}}
	cut := func(m *mrf.Model, threads int) *mrf.Result {
		result, err := maxflow.Solver{}.Solve(t.Context(), m, mrf.Settings{Threads: threads})
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	for seed := range 300 {
		rng, shape := rand.New(rand.NewPCG(uint64(seed), 1)), shapes[seed%len(shapes)]
		text, given := randomGridModel(rng, shape)
		m := compile(t, text, given).MRF()
		list := withListedEdges(t, m)
		got, want := cut(m, 1), cut(list, 1).Energy
		if m.NumVariables() <= 12 {
			want = leastEnergy(list)
		}
		if !near(got.Energy, want) {
			t.Errorf("seed %d, shape %v: the energy is %v, want %v\n%s", seed, shape, got.Energy, want, text)
		}
		if !slices.Equal(got.Labels, cut(m, 2).Labels) {
			t.Errorf("seed %d: a second solve, on two threads, has other labels", seed)
		}
	}
}

package dsl_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestGridsStayGrids(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 7))
	for _, c := range []struct {
		shape  []int
		set    string
		arrays int // of weights
	}{
		{[]int{5, 6}, "p, q in grid4(x)", 2},
		{[]int{5, 6}, "p, q in grid8(x, wrap = true)", 4},
		{[]int{2, 3}, "p, q in grid4(x, wrap = true)", 2},
		{[]int{3, 4, 5}, "p, q in grid6(x)", 3},
		{[]int{3, 4, 5}, "p, q in grid26(x, wrap = true)", 13},
		{[]int{5, 6}, "p, q, k in stencil(x, [[0, -2], [1, 1], [1, 1]], wrap = true)", 3},
		{[]int{5, 6}, "p, q in pairs(x, radius = 2) where a[p] != a[q]", 6},
	} {
		axes := []string{2: "H, W", 3: "D, H, W"}[len(c.shape)]
		for _, declaration := range []string{"var x[%s] in 3", "var y in 2\nvar x[%s] in 3", "var x[%s] in 3 where a > 0"} {
			text := model(fmt.Sprintf("param a[%s]\n"+declaration+"\npairwise e for %s: (1 + a[p] + 9 * a[q]) * (x[p] < x[q])", axes, axes, c.set))
			given := args{"a": wholes(rng, 9, c.shape...)}
			compiled := compile(t, text, given)
			m := compiled.MRF()
			if len(m.Stencils()) != 1 || m.ListedEdges().Len() > 0 {
				t.Fatalf("%s\nhas %d stencils and %d listed edges", text, len(m.Stencils()), m.ListedEdges().Len())
			}
			if s := m.Stencils()[0]; s.Bytes() > s.Sites()*(8*c.arrays+4) {
				t.Errorf("%s\ntakes %d bytes for %d sites", text, s.Bytes(), s.Sites())
			}
			if err := disagreement(t, compiled, text, given, 5); err != nil {
				t.Errorf("%s\n%v", text, err)
			}
		}
	}
}

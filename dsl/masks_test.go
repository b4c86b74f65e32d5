package dsl_test

// Masked sites, under each way to spell a read of them.

import (
	"strings"
	"testing"
)

const holed = "param g sets labels Move = [2, 2, 2] var x[2, 2], y[2, 2] in 2 where [[1, 0], [1, 1]] var z[2, 2] in 2\n"

func quarters() args { return args{"g": {Sets: [][]int{{0, 1, 2}, {3}}}} }

func TestCliquesLoseMaskedSitesUnderAnySpelling(t *testing.T) {
	reads := []string{"x[c]", "x[:, :][c]", "x[:][c]", "(1 - x)[:, :][c]", "f[c, 0]", "f[:, :][c, 0]", "f[:, :, 1][c]", "f[:, :, 1][:, :][c]", "gray(f)[c]"}
	for _, labels := range []string{"Move", "{Move[0], Move[1]}"} {
		for _, set := range []string{"g", "regions([[0, 0], [0, 1]])"} {
			for _, read := range reads {
				text := holed + "var f[2, 2] in " + labels + " where [[1, 0], [1, 1]] clique for c in " + set + ": size(c) + 0 * sum(" + read + ")"
				c, err := tryCompile(t, model(text), quarters())
				if err != nil {
					t.Errorf("with %s in %s: %v", read, labels, err)
				} else if got := c.MRF().Energy(make([]int32, 13)); got != 3 {
					t.Errorf("with %s in %s, the cliques of %s have %v members, want 3", read, labels, set, got)
				}
			}
		}
	}
}

func TestCliquesOfRowsKeepTheirMembers(t *testing.T) {
	for _, read := range []string{"x[c, 0]", "x[c, 1]", "x[:, :][c, 1]", "x[0, :][c]"} {
		c := compile(t, model(holed+"clique for c in g: size(c) + sum("+read+")"), args{"g": {Sets: [][]int{{0, 1}}}})
		if got := c.MRF().Energy(make([]int32, 10)); got != 2 {
			t.Errorf("with %s, the clique has %v members, want 2", read, got)
		}
	}
}

func TestCliquesOfARearrangedMaskedVariableAreRefused(t *testing.T) {
	for _, set := range []string{"g", "regions([[0, 0], [0, 1]])"} {
		for _, read := range []string{"x[0..1, 0..1][c]", "[x, y][0][c]", "[x, y][1, c]", "x[{1, 0}, :][c]"} {
			_, err := tryCompile(t, model(holed+"clique for c in "+set+": size(c) + sum("+read+")"), quarters())
			if err == nil || !strings.Contains(err.Error(), "ambiguous whether") {
				t.Errorf("%s over %s gives %v, want a refusal", read, set, err)
			}
		}
	}
}

func TestGrayLeavesOutMaskedSites(t *testing.T) {
	const colours = "var f[2, 2] in {[2, 2, 2], [0, 0, 9]} where [[1, 0], [1, 1]] var x[2, 3] in {5, 6} where [[1, 1, 1], [1, 0, 1]]\n"
	for term, want := range map[string]float64{
		"clique: sum(gray(f))":                       6,
		"unary: size(gray(f))":                       3,
		"unary for p in gray(f): 1 + gray(f)[p]":     9,
		"unary for i in 2 for j in 2: gray(f)[i, j]": 6,
		"unary for i in 2 for j in 2: gray(f[i, j])": 6,
		"clique for c in g: sum(gray(f[c]))":         6,
		"clique: cut(gray(f))":                       0,
		"clique: sum(gray(x))":                       5,
		"clique for i in 2: gray(x[i])":              5,
	} {
		c, err := tryCompile(t, model("param g sets "+colours+term), quarters())
		if err != nil {
			t.Errorf("%s: %v", term, err)
		} else if got := c.MRF().Energy(make([]int32, 8)); !near(got, want) {
			t.Errorf("%s is %v, want %v", term, got, want)
		}
	}
}

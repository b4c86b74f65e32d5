// Package submodulartest tests the exact solvers for submodular cliques, on random models with every kind of term.
package submodulartest

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/conformance"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Conform runs the conformance suite, and then compares with brute force on so many models of this package.
func Conform(t *testing.T, solver mrf.Solver, models uint64) {
	t.Helper()
	accepts := func(f conformance.Family) bool { return f.Submodular && f.Labels <= 2 && f.Rows == 0 }
	conformance.Test(t, solver, conformance.Promises{Exact: true, Seeds: 12, Accepts: accepts})
	if testing.Short() {
		models /= 10
	}
	for seed := range models {
		recipe := Recipe{Variables: 2 + int(seed%7), Cliques: 3, Largest: 12, Functions: true}
		if seed%40 == 0 {
			recipe.Variables = 12 // enough that a Go function is not tabulated
		}
		m := recipe.Model(seed)
		if err := solver.Accepts(m); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if err := conformance.Check(solver, m, seed, true); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

// Recipe describes random binary submodular models. The seed picks the scale, whether costs tie, and what forbids.
type Recipe struct {
	Variables, Cliques int
	Largest            int // members of a clique
	Functions          bool
}

type generator struct {
	Recipe
	rng           *rand.Rand
	b             *mrf.Builder
	counts        []int32
	whole         bool
	scale, forbid float64
	strength      float64 // of the cliques
	maps          [3]int32
}

// Model returns the recipe's model for a seed.
func (r Recipe) Model(seed uint64) *mrf.Model {
	rng := rand.New(rand.NewPCG(seed, 77))
	g := generator{Recipe: r, rng: rng, counts: make([]int32, r.Variables), whole: rng.IntN(2) == 0, strength: math.Ldexp(1, rng.IntN(6)-3)}
	g.scale = [...]float64{1, 1, 1e-9, 1e9}[rng.IntN(4)]
	g.forbid = [...]float64{0, 0, math.Inf(1), 1e21 * g.scale}[rng.IntN(4)]
	for v := range g.counts {
		g.counts[v] = 2 - int32(rng.IntN(30)/29)
	}
	g.b = mrf.NewBuilder(g.counts)
	for i, bins := range [][]int32{{0}, {0, 1}, {1, 0}} {
		g.maps[i] = g.b.AddLabelMap(mrf.LabelMap{Bin: bins})
	}
	bias := g.number() / 2
	for v := range int32(r.Variables) {
		costs := []float64{g.scale * (g.number() + bias), g.scale * g.number()}
		if g.forbids(4 * r.Variables) {
			costs[rng.IntN(2)] = g.forbid
		}
		g.b.AddUnary(v, costs[:g.counts[v]])
		g.addTable(g.members(2))
	}
	for range r.Cliques {
		switch kind := rng.IntN(5); {
		case kind < 2:
			g.addTable(g.members(3 + rng.IntN(4)))
		case kind == 4 && r.Functions:
			members := g.members(r.Largest)
			g.b.AddClique(mrf.Clique{Members: members, Weight: g.scale, Potential: g.b.AddPotential(mrf.Potential{Kind: mrf.Custom, Promised: true, Func: g.coverage(len(members))})})
		default:
			g.addSum(g.members(2+rng.IntN(r.Largest-1)), kind == 3)
		}
	}
	m, err := g.b.Build()
	if err != nil {
		panic(err)
	}
	return m
}

func (g *generator) number() float64 {
	if g.whole {
		return float64(g.rng.IntN(5) - 2)
	}
	return g.rng.NormFloat64()
}

func (g *generator) forbids(odds int) bool { return g.forbid != 0 && g.rng.IntN(odds) < 4 }

// members returns distinct variables that lie near each other.
func (g *generator) members(n int) []int32 {
	window := min(4*n, g.Variables)
	first := g.rng.IntN(g.Variables - window + 1)
	members := make([]int32, min(n, window))
	for i, v := range g.rng.Perm(window)[:len(members)] {
		members[i] = int32(first + v)
	}
	return members
}

// coverage returns a submodular function with no symmetry.
func (g *generator) coverage(n int) func(on []bool) float64 {
	weights := make([][3]float64, n)
	for i := range weights {
		weights[i] = [3]float64{math.Abs(g.number()), math.Abs(g.number()), math.Abs(g.number())}
	}
	return func(on []bool) float64 {
		var in, out, largest float64
		for i, isOn := range on {
			if isOn {
				in, largest = in+weights[i][0], max(largest, weights[i][2])
			} else {
				out += weights[i][1]
			}
		}
		return g.strength * (min(in, out, 3) + largest/2)
	}
}

// addTable may forbid the sets that hold one member without another, and those that hold one member.
func (g *generator) addTable(members []int32) {
	n := len(members)
	cost, on := g.coverage(n), make([]bool, n)
	implies, excludes := g.forbids(24), g.forbids(16*g.Variables)
	var values []float64
	for set := range 1 << n {
		exists := true
		for i, v := range members {
			on[i] = set>>(n-1-i)&1 == 1
			exists = exists && (!on[i] || g.counts[v] == 2)
		}
		switch {
		case !exists:
		case implies && on[0] && !on[1] && excludes && on[n-1]:
			values = append(values, 2*g.forbid)
		case implies && on[0] && !on[1] || excludes && on[n-1]:
			values = append(values, g.forbid)
		default:
			values = append(values, g.scale*cost(on))
		}
	}
	g.b.AddFactor(members, values)
}

// addSum adds concave curves of counts or weighted sums, with the maps, repeats and offsets that moves and contraction make.
func (g *generator) addSum(members []int32, weighted bool) {
	clique := mrf.Clique{Members: members, Weight: g.scale * g.strength}
	total := float64(len(members))
	if g.rng.IntN(2) == 0 {
		clique.Members, clique.Offsets, total = append(members, members[0]), []float64{1, 0}, total+2
		flip := int32(g.rng.IntN(2))
		for _, v := range clique.Members {
			clique.Maps = append(clique.Maps, g.maps[(g.counts[v]-1)*(1+flip)])
		}
	}
	for range clique.Members {
		if weighted {
			clique.Scales = append(clique.Scales, math.Abs(g.number()))
			total += clique.Scales[len(clique.Scales)-1]
		}
	}
	curves := make([]mrf.Curve, 2)
	for bin := range curves {
		limit := float64(1 + g.rng.IntN(len(members)))
		curve := [...]func(float64) float64{
			math.Sqrt,
			func(sum float64) float64 { return min(sum, limit) / 4 },
			func(sum float64) float64 { return sum * (total - sum) / total },
			func(sum float64) float64 { return min(sum, 1) },
		}[g.rng.IntN(4)]
		if curves[bin] = (mrf.Curve{Scale: 1, Func: curve, Concave: true, High: total}); !weighted {
			values := make([]float64, int(total)+1)
			for k := range values {
				values[k] = curve(float64(k))
			}
			curves[bin] = mrf.CountCurve(values)
		}
	}
	if !weighted && g.forbids(8*g.Cliques) {
		curves[0] = mrf.CountCurve([]float64{0, g.forbid / g.scale})
	}
	clique.Potential = g.b.AddPotential(mrf.Potential{Kind: mrf.Summed, Curves: curves})
	g.b.AddClique(clique)
}

package auto

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/conformance"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

func TestProvesEverySmallModel(t *testing.T) {
	conformance.Test(t, Solver{}, conformance.Promises{Exact: true, Seeds: 10, Accepts: func(conformance.Family) bool { return true }})
}

// planted returns a model whose terms all reach their least cost, 0, at one hidden labeling. The term of a pair is
// given the hidden labels of its ends.
func planted(n int, labels int32, degree int, term func(b *mrf.Builder, u, v, hiddenU, hiddenV int32)) *mrf.Builder {
	rng := rand.New(rand.NewPCG(uint64(n), 5))
	b, hidden := mrf.NewBuilder(slices.Repeat([]int32{labels}, n)), make([]int32, n)
	for v := range hidden {
		hidden[v] = rng.Int32N(labels)
	}
	for range n * degree / 2 {
		if u, v := rng.Int32N(int32(n)), rng.Int32N(int32(n)); u != v {
			term(b, u, v, hidden[u], hidden[v])
		}
	}
	return b
}

func TestEachPlanFindsAPlantedOptimum(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow under the race detector")
	}
	signed := func(labels int32) func(b *mrf.Builder, u, v, hu, hv int32) {
		return func(b *mrf.Builder, u, v, hu, hv int32) {
			if hu == hv {
				b.AddEdge(u, v, b.AddPotts(labels, labels, 0, 1), 1)
			} else {
				b.AddEdge(u, v, b.AddPotts(labels, labels, 1, 0), 1)
			}
		}
	}
	differ := func(b *mrf.Builder, u, v, hu, hv int32) {
		if hu != hv {
			b.AddEdge(u, v, b.AddPotts(4, 4, math.Inf(1), 0), 1)
		}
	}
	shifted := func(b *mrf.Builder, u, v, hu, hv int32) {
		costs := slices.Repeat([]float64{1}, 9)
		for shift := range int32(3) {
			costs[(hu+shift)%3*3+(hv+shift)%3] = 0
		}
		b.AddFactor([]int32{u, v}, costs)
	}
	for structure, b := range map[string]*mrf.Builder{
		"frustrated and sparse":  planted(500, 2, 5, signed(2)),
		"frustrated and dense":   planted(200, 2, 30, signed(2)),
		"labels must differ":     planted(3500, 4, 6, differ),
		"are interchangeable":    planted(300, 5, 40, signed(5)),
		"no structure that":      planted(150, 3, 12, shifted),
		"one solver is made for": planted(3500, 3, 12, shifted),
	} {
		m := conformance.Build(t, b)
		r, err := Solver{}.Solve(t.Context(), m, mrf.Settings{})
		if err != nil || r.Energy != 0 || !strings.Contains(strings.Join(r.Notes, "; "), structure) {
			t.Errorf("%s: energy %v, notes %q, error %v", structure, r.Energy, r.Notes, err)
		}
	}
}

// Closing a facility moves all its customers at once, which no search over single variables does.
func TestLabelCostsGetExpansionMoves(t *testing.T) {
	const customers, places = 300, 12
	b := mrf.NewBuilder(slices.Repeat([]int32{places}, customers))
	var members []int32
	for v := range int32(customers) {
		costs := slices.Repeat([]float64{1}, places)
		costs[v%places] = 0
		b.AddUnary(v, costs)
		members = append(members, v)
	}
	opening := b.AddPotential(mrf.Potential{Kind: mrf.Summed, Curves: slices.Repeat([]mrf.Curve{mrf.CountCurve([]float64{0, 100})}, places)})
	b.AddClique(mrf.Clique{Members: members, Weight: 1, Potential: opening})
	m, _ := b.Build()
	if r, err := (Solver{}).Solve(t.Context(), m, mrf.Settings{Steps: 6}); err != nil || r.Energy != 100+customers-customers/places {
		t.Errorf("energy %v, error %v; one facility is best", r.Energy, err)
	}
}

// The notes name what ran and what was left out, and the portfolio knows the finder by its name.
func TestAThinPuzzleIsLeftToPresolve(t *testing.T) {
	const variables, labels = 2000, 4
	b := mrf.NewBuilder(slices.Repeat([]int32{labels}, variables))
	differ := b.AddPotts(labels, labels, math.Inf(1), 0)
	for v := range int32(variables - 2) {
		b.AddEdge(v, v+1, differ, 1)
		b.AddEdge(v, v+2, differ, 1)
		if v%8 == 0 {
			b.AddUnary(v, []float64{0, 1, 2, 3})
		}
	}
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	if result := conformance.Solve(t, Solver{}, m, mrf.Settings{Steps: 3}); result.Energy != 0 || result.Bound != 0 {
		t.Errorf("energy %v and bound %v, with the notes %q", result.Energy, result.Bound, result.Notes)
	}
}

func TestSearchesHaveDistinctNames(t *testing.T) {
	m := conformance.Family{Variables: 12, Labels: 3, Tables: true, Rows: 2}.Model(1)
	for _, s := range []structure{constraints, clustering, smoothing, unstructured} {
		seen := map[string]bool{}
		for _, c := range candidates(newTraits(search.NewSetup(m, 0, 1), mrf.DefaultWorkers, s)) {
			if seen[c.Name] {
				t.Errorf("where %s, two searches are called %s", s, c.Name)
			}
			seen[c.Name] = true
			c.Source.Close()
		}
	}
}

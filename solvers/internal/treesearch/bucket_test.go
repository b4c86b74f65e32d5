package treesearch

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/conformance"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/tables"
)

func near(a, b float64) bool { return a == b || math.Abs(a-b) <= 1e-11*math.Abs(min(a, b)) }

func TestEliminationMatchesBruteForce(t *testing.T) {
	meter, rng := &search.Meter{}, rand.New(rand.NewPCG(1, 1))
	for _, family := range conformance.Families() {
		if family.Sums || family.Joined || family.Custom {
			family.Sums, family.Joined, family.Custom, family.Tables = false, false, false, true
		}
		family.Rows = 0 // a network has only tables
		m := family.Model(1)
		n, _ := tables.FromModel(m, meter)
		got := n.Energy(Eliminate(n, FindOrder(n, hopeless, rng, meter).Sequence, meter))
		if want := n.Energy(conformance.BruteForce(m)); !near(got, want) {
			t.Errorf("%s: %v, want %v", family.Name, got, want)
		}
	}
}

func TestSearchWithSmallTablesMatchesElimination(t *testing.T) {
	meter, rng := &search.Meter{}, rand.New(rand.NewPCG(1, 1))
	for _, family := range conformance.MediumFamilies() {
		for seed := range uint64(4) {
			n, _ := tables.FromModel(family.Model(seed+1), meter)
			optimum := n.Energy(Eliminate(n, FindOrder(n, hopeless, rng, meter).Sequence, meter))
			best := tables.NewIncumbent(math.Inf(1), n.Grain())
			n.SolveParts(best.Goal(n), func(part tables.Part, goal tables.Goal) bool {
				e := plan(part.Network, LeastFill(part.Network, hopeless, 3, rng, meter).Sequence, 8<<seed, meter)
				if e.fill(meter); e.bound > optimum && !near(e.bound, optimum) {
					t.Errorf("%s, seed %d: the bound %v is above the optimum %v", family.Name, seed, e.bound, optimum)
				}
				return e.search(goal, 1e10, meter)
			})
			if !near(best.Energy, optimum) {
				t.Errorf("%s, seed %d: %v, want %v", family.Name, seed, best.Energy, optimum)
			}
		}
	}
}

func TestThinKeepsTablesSmall(t *testing.T) {
	meter, rng := &search.Meter{}, rand.New(rand.NewPCG(1, 1))
	n, _ := tables.FromModel(conformance.Family{Variables: 100, Density: 0.1}.Model(1), meter)
	region := Thin(n, 5, rng, meter)
	part, sequence := tables.NewConditioner(n, meter).Condition(region, make([]int32, len(n.Counts))), make([]int32, len(region))
	for i := range sequence {
		sequence[i] = int32(i)
	}
	if e := plan(part.Network, sequence, 1<<5, meter); !e.exact || 2*len(region) < len(n.Counts) {
		t.Errorf("%d of %d variables, and exact is %v", len(region), len(n.Counts), e.exact)
	}
}

package solvers

import (
	"flag"
	"math"
	"slices"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/conformance"
	"github.com/quench-mrf/quench/solvers/mrf"
)

var soak = flag.Int("soak", 0, "models of each family for a long run, in place of the usual few")

func defaults(t *testing.T, entry Entry) mrf.Solver {
	t.Helper()
	solver, err := entry.New(nil)
	if err != nil || solver.Name() != entry.Name {
		t.Fatalf("%s is %v: %v", entry.Name, solver, err)
	}
	return solver
}

func TestEverySolverConforms(t *testing.T) {
	for _, entry := range All() {
		t.Run(entry.Name, func(t *testing.T) {
			t.Parallel()
			conformance.Test(t, defaults(t, entry), conformance.Promises{Seeds: max(*soak, 2)})
			conformance.TestStopping(t, defaults(t, entry))
		})
	}
}

// Beyond brute force, the solvers check each other: no bound may pass any solver's energy.
func TestSolversAgreeOnLargerModels(t *testing.T) {
	for i, family := range conformance.Families() {
		if *soak == 0 && (i%5 != 0 || testing.Short() && i%15 != 0) {
			continue
		}
		t.Run(family.Name, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(max(*soak/10, 1)) {
				family.Variables = 30 + 20*int(seed%4)
				family.Density = math.Copysign(float64(3+seed%3)/float64(family.Variables), family.Density)
				crossCheck(t, family.Model(1+seed), seed)
			}
		})
	}
}

func crossCheck(t *testing.T, m *mrf.Model, seed uint64) {
	results := map[string]*mrf.Result{}
	for _, entry := range All() {
		solver := defaults(t, entry)
		if solver.Accepts(m) != nil {
			continue
		}
		for threads := 1; threads <= 2; threads++ {
			result, err := solver.Solve(t.Context(), m, mrf.Settings{Seed: seed, Steps: 12, Threads: threads})
			if err != nil {
				t.Fatalf("seed %d, %s: %v", seed, entry.Name, err)
			}
			if first := results[entry.Name]; first != nil && !slices.Equal(first.Labels, result.Labels) {
				t.Errorf("seed %d: %s gives another labeling on two threads", seed, entry.Name)
			}
			results[entry.Name] = result
		}
	}
	for finder, found := range results {
		_, magnitude := m.Score(found.Labels)
		for prover, proved := range results {
			if proved.Bound > found.Energy+1e-10*magnitude {
				t.Errorf("seed %d: %s has the bound %v, but %s finds %v", seed, prover, proved.Bound, finder, found.Energy)
			}
		}
	}
}

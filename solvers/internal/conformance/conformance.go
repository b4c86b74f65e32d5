// Package conformance tests a solver against brute force on seeded random models.
package conformance

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// Promises are what a solver guarantees beyond the rules for all.
type Promises struct {
	Exact   bool              // it proves every model that it accepts optimal or infeasible
	Accepts func(Family) bool // the families that it must not refuse; nil means none in particular
	Seeds   int               // models of each family; 0 means a few
}

// Test runs the solver on every family.
func Test(t *testing.T, solver mrf.Solver, promises Promises) {
	t.Helper()
	seeds := cmp.Or(promises.Seeds, 4)
	if testing.Short() {
		seeds = 2
	}
	for i, family := range Families() {
		// The race detector slows a search thirtyfold. Five is prime to the six variants, so each still comes up.
		if testing.Short() && i%5 != 0 {
			continue
		}
		for seed := range uint64(seeds) {
			m := family.Model(seed)
			refusal := solver.Accepts(m)
			if refusal != nil && promises.Accepts != nil && promises.Accepts(family) {
				t.Fatalf("%s, seed %d: refused: %v", family.Name, seed, refusal)
			}
			if err := Check(solver, m, seed, promises.Exact); err != nil {
				t.Fatalf("%s, seed %d: %v", family.Name, seed, err)
			}
		}
	}
}

// Check solves one small model in several ways, and returns the first broken rule.
func Check(solver mrf.Solver, m *mrf.Model, seed uint64, exact bool) error {
	ctx := context.Background()
	settings := mrf.Settings{Seed: seed, Threads: 2}
	if seed%2 == 1 {
		settings.Start = RandomLabels(m, seed)
	}
	result, err := solver.Solve(ctx, m, settings)
	if refusal := solver.Accepts(m); (refusal == nil) != (err == nil) {
		return fmt.Errorf("the refusal is %q, but the error of Solve is %q", fmt.Sprint(refusal), fmt.Sprint(err))
	} else if refusal != nil {
		return nil
	}
	best := BruteForce(m)
	if err := checkResult(m, result, settings.Start, best); err != nil {
		return err
	}
	if exact && result.Status != mrf.Optimal && result.Status != mrf.Infeasible {
		return fmt.Errorf("status %s with energy %v and bound %v, from an exact solver", result.Status, result.Energy, result.Bound)
	}

	replay := settings
	replay.Steps, replay.Threads = result.Steps, 1
	if again, err := solver.Solve(ctx, m, replay); err != nil || !slices.Equal(again.Labels, result.Labels) {
		return fmt.Errorf("%d steps on one thread do not repeat the labeling %v: %+v, %s", result.Steps, result.Labels, again, fmt.Sprint(err))
	}

	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	if result, err = solver.Solve(cancelled, m, settings); err != nil {
		return fmt.Errorf("cancelled: %w", err)
	}
	return checkResult(m, result, settings.Start, best)
}

func checkResult(m *mrf.Model, r *mrf.Result, start, best []int32) error {
	if err := m.CheckLabels(r.Labels); err != nil {
		return err
	}
	optimum, magnitude := m.Score(best)
	ceiling := optimum + 1e-10*magnitude
	finite := r.Energy < math.Inf(1)
	switch {
	case r.Energy != m.Energy(r.Labels):
		return fmt.Errorf("energy %v, but the labeling has %v", r.Energy, m.Energy(r.Labels))
	case start != nil && r.Energy > m.Energy(start):
		return fmt.Errorf("energy %v is worse than the start's %v", r.Energy, m.Energy(start))
	case r.Bound > ceiling || math.IsNaN(r.Bound):
		return fmt.Errorf("bound %v is above the optimum %v (status %s, energy %v)", r.Bound, optimum, r.Status, r.Energy)
	case finite != (r.Status == mrf.Optimal || r.Status == mrf.Feasible):
		return fmt.Errorf("status %s with energy %v", r.Status, r.Energy)
	case len(r.Trace) == 0 || r.Trace[len(r.Trace)-1].Energy != r.Energy:
		return fmt.Errorf("the trace %v does not end at the energy %v", r.Trace, r.Energy)
	}
	return nil
}

// BruteForce returns an optimal labeling by trying every one.
func BruteForce(m *mrf.Model) []int32 {
	counts := m.LabelCounts()
	labels := make([]int32, len(counts))
	best, least := slices.Clone(labels), m.Energy(labels)
	for v := 0; v < len(labels); {
		labels[v]++
		if labels[v] == counts[v] {
			labels[v] = 0
			v++
			continue
		}
		if math.IsInf(m.Unary(int32(v))[labels[v]], 1) {
			continue
		}
		v = 0
		if energy := m.Energy(labels); energy < least {
			least = energy
			copy(best, labels)
		}
	}
	return best
}

// RandomLabels returns a seeded random labeling.
func RandomLabels(m *mrf.Model, seed uint64) []int32 {
	rng := rand.New(rand.NewPCG(seed, 1))
	labels := make([]int32, m.NumVariables())
	for v, count := range m.LabelCounts() {
		labels[v] = rng.Int32N(count)
	}
	return labels
}

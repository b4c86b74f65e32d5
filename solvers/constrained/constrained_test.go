package constrained_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/quench-mrf/quench/solvers/auto"
	"github.com/quench-mrf/quench/solvers/constrained"
	"github.com/quench-mrf/quench/solvers/internal/linear"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

var models = flag.Int("models", 40, "how many random models to compare with brute force")

// randomModel has rows of every sense, whole and real, forbidden pairs and labels, and for some seeds edges. Some are infeasible.
func randomModel(t *testing.T, seed uint64) *mrf.Model {
	rng := rand.New(rand.NewPCG(seed, 16))
	labels := 2 + rng.Int32N(3)
	counts := make([]int32, [...]int{2: 13, 3: 8, 4: 7}[labels])
	for v := range counts {
		counts[v] = labels
	}
	unit := []float64{1, 1, 0.01, 1e-9, 1e7, math.Pi}[rng.IntN(6)]
	b := mrf.NewBuilder(counts)
	planted := make([]int32, len(counts))
	for v := range counts {
		planted[v] = rng.Int32N(labels)
		for label := range b.Unary(int32(v)) {
			b.Unary(int32(v))[label] = unit * float64(rng.IntN(41)-20)
		}
		if rng.IntN(12) == 0 {
			b.Unary(int32(v))[(planted[v]+1)%labels] = math.Inf(1)
		}
	}
	for range []int{1, 1, 2, 3, 5, 9}[rng.IntN(6)] {
		addRandomRow(b, rng, planted, labels)
	}
	differ, attract := b.AddPotts(labels, labels, math.Inf(1), 0), int32(-1)
	if seed%3 == 0 {
		attract = b.AddPotts(labels, labels, 0, 1)
	}
	for u := range int32(len(counts)) {
		for v := range u {
			if planted[u] != planted[v] && rng.IntN(40) == 0 && attract < 0 {
				b.AddEdge(u, v, differ, 1)
			} else if attract >= 0 && rng.IntN(4) == 0 {
				b.AddEdge(u, v, attract, unit*float64(1+rng.IntN(6)))
			}
		}
	}
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func addRandomRow(b *mrf.Builder, rng *rand.Rand, planted []int32, labels int32) {
	style, activity := rng.IntN(4), 0.0
	var literals []mrf.Literal
	for v, own := range planted {
		for label := range labels {
			if rng.Int32N(labels+1) > 0 || style == 0 && label != 1 {
				continue
			}
			amount := [...]float64{1, float64(1 + rng.IntN(30)), float64(rng.IntN(21) - 10), rng.Float64()}[style]
			literals = append(literals, mrf.Literal{Variable: int32(v), Label: label, Amount: amount})
			if label == own {
				activity += amount
			}
		}
	}
	allowed := mrf.Span{Low: activity, High: activity}
	if rng.IntN(4) == 0 {
		allowed.Low, allowed.High = activity+3, activity+3
	}
	if style == 3 {
		allowed.Low, allowed.High = allowed.Low-0.01, allowed.High+0.01
	}
	switch rng.IntN(4) {
	case 0:
		allowed.Low = math.Inf(-1)
	case 1:
		allowed.High = math.Inf(1)
	case 2:
		allowed.Low -= 2
	}
	b.AddConstraint("row", literals, allowed)
}

func bruteForce(m *mrf.Model) float64 {
	labels, least := make([]int32, m.NumVariables()), math.Inf(1)
	for v := 0; v < len(labels); {
		least = min(least, m.Energy(labels))
		for v = 0; v < len(labels); v++ {
			labels[v] = (labels[v] + 1) % m.LabelCounts()[v]
			if labels[v] > 0 {
				break
			}
		}
	}
	return least
}

func isAbout(a, b float64) bool {
	return a == b || math.Abs(a-b) <= 1e-9*min(math.Abs(a), math.Abs(b))+1e-20
}

func TestRandomModelsAgainstBruteForce(t *testing.T) {
	count, infeasible := *models, 0
	if testing.Short() {
		count /= 8
	}
	for seed := range uint64(count) {
		m := randomModel(t, seed)
		want, system := bruteForce(m), linear.Of(m)
		if math.IsInf(want, 1) {
			infeasible++
		}
		check := func(name string, result *mrf.Result, err error, proves bool) {
			switch {
			case err != nil:
				t.Errorf("seed %d, %s: %v", seed, name, err)
			case result.Bound > want && !isAbout(result.Bound, want), proves && !isAbout(result.Bound, want):
				t.Errorf("seed %d: %s is %s at %v with the bound %v, and the optimum is %v", seed, name, result.Status, result.Energy, result.Bound, want)
			}
		}
		if system.IsSeparable() {
			for name, construct := range map[string]search.Constructor{"the proof": linear.Prove, "the neighbourhoods": linear.Improve} {
				result, err := search.Solve(t.Context(), constrained.Solver{}, m, mrf.Settings{Steps: 300}, construct)
				check(name, result, err, name == "the proof")
			}
		}
		for _, solver := range []mrf.Solver{constrained.Solver{}, auto.Solver{}} {
			result, err := solver.Solve(t.Context(), m, mrf.Settings{Steps: 6, Seed: seed})
			check(solver.Name(), result, err, false)
		}
	}
	if infeasible == 0 && !testing.Short() || infeasible > count/2 {
		t.Errorf("%d of %d models are infeasible", infeasible, count)
	}
}

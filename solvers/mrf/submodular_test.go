package mrf_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/quench-mrf/quench/solvers/mrf"
)

func binaryBuilder(n int) (*mrf.Builder, []int32) {
	counts, all := make([]int32, n), make([]int32, n)
	for v := range counts {
		counts[v], all[v] = 2, int32(v)
	}
	return mrf.NewBuilder(counts), all
}

// checkWitness recomputes a witness on a model of one term.
func checkWitness(t *testing.T, m *mrf.Model, err error) {
	t.Helper()
	var w *mrf.Violation
	if !errors.As(err, &w) {
		t.Fatalf("no witness: %v", err)
	}
	energy := func(pick func(a, b int32) int32) float64 {
		labels := make([]int32, m.NumVariables())
		for i, v := range w.Variables {
			labels[v] = pick(w.A[i], w.B[i])
		}
		return m.Energy(labels)
	}
	apart := energy(func(a, _ int32) int32 { return a }) + energy(func(_, b int32) int32 { return b })
	if together := energy(func(a, b int32) int32 { return a & b }) + energy(func(a, b int32) int32 { return a | b }); apart >= together {
		t.Fatalf("false witness: %v", w)
	}
}

func TestTablesAreCheckedAsByDefinition(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	passed := 0
	for trial := range 4000 {
		n, forbid := 2+trial%3, []float64{math.Inf(1), 1e18}[trial/3%2]
		values := make([]float64, 1<<n)
		for set := range values {
			if values[set] = float64(rng.IntN(3)); rng.IntN(8) < trial%7 {
				values[set] = forbid
			}
		}
		want := true
		for a := range values {
			for b := range values {
				want = want && values[a]+values[b] >= values[a&b]+values[a|b]
			}
		}
		b, all := binaryBuilder(n)
		b.AddFactor(all, values)
		m, _ := b.Build()
		if err := m.CheckSubmodular(); (err == nil) != want {
			t.Fatalf("%v: submodular is %v, but the check says %v", values, want, err)
		} else if want {
			passed++
		} else {
			checkWitness(t, m, err)
		}
	}
	if passed < 400 {
		t.Errorf("only %d tables were submodular", passed)
	}
}

func TestLargeCliquesAreChecked(t *testing.T) {
	const n = 200
	counts := func(g func(k float64) float64) mrf.Curve {
		values := make([]float64, n+1)
		for k := range values {
			values[k] = g(float64(k))
		}
		return mrf.CountCurve(values)
	}
	summed := func(curves ...mrf.Curve) mrf.Potential { return mrf.Potential{Kind: mrf.Summed, Curves: curves} }
	custom := func(power float64) mrf.Potential {
		return mrf.Potential{Kind: mrf.Custom, Func: func(on []bool) (sum float64) {
			for i, isOn := range on {
				if isOn {
					sum += float64(i + 1)
				}
			}
			return math.Pow(sum, power)
		}}
	}
	square := func(k float64) float64 { return k * k }
	for name, c := range map[string]struct {
		potential      mrf.Potential
		weighted, want bool
	}{
		"root":            {summed(counts(math.Sqrt)), false, true},
		"line":            {summed(counts(func(k float64) float64 { return 0.1*k - 7.3 })), false, true},
		"hard":            {summed(counts(func(k float64) float64 { return mrf.Times(math.Inf(1), k*(n-k)) })), false, true},
		"bins cancel":     {summed(counts(square), counts(func(k float64) float64 { return -2 * k * k })), false, true},
		"one dent":        {summed(counts(func(k float64) float64 { return min(math.Abs(k-77), 1) })), false, false},
		"flat tail":       {summed(counts(func(k float64) float64 { return max(-k, -50) })), false, false},
		"weighted root":   {summed(mrf.Curve{Scale: 1, Func: math.Sqrt, Concave: true, High: 1e9}), true, true},
		"weighted square": {summed(mrf.Curve{Scale: 1, Func: square, High: 1e9}), true, false},
		"function":        {custom(0.5), false, true},
		"convex function": {custom(1.1), false, false},
	} {
		b, all := binaryBuilder(n)
		c.potential.Name = "patch"
		clique := mrf.Clique{Members: all, Weight: 2, Potential: b.AddPotential(c.potential)}
		for v := 0; c.weighted && v < n; v++ {
			clique.Scales = append(clique.Scales, 1+math.Sin(float64(v)))
		}
		b.AddClique(clique)
		m, _ := b.Build()
		if err := m.CheckSubmodular(); (err == nil) != c.want {
			t.Errorf("%s: %v", name, err)
		} else if err != nil {
			checkWitness(t, m, err)
			if text := err.Error(); !strings.HasPrefix(text, "term patch is not submodular") || len(text) > 600 {
				t.Errorf("%s: %s", name, text)
			}
		}
	}
}

func TestCurveIsConcaveOnARange(t *testing.T) {
	curve := mrf.CountCurve([]float64{0, 2, 3, 1})
	if !curve.IsConcave(0, 3) || curve.IsConcave(0, 4) {
		t.Error("a falling curve is concave up to its last value, and not into its flat tail")
	}
}

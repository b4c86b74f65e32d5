package mrf

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// cloudTerm has points in clumps of unlike sizes, one far from all others, and labels that mostly follow the clumps.
func cloudTerm(points, axes int, spread float64) (DenseTerm, []int32) {
	rng := rand.New(rand.NewPCG(uint64(axes), 1))
	t := DenseTerm{Name: "cloud", Points: points, Axes: axes, Table: Table{Rows: 3, Cols: 3, Values: []float64{0, 1, 2, 0.5, 0, 1, 3, 1, 0}}}
	var labels []int32
	for range points {
		clump := int(5 * rng.Float64() * rng.Float64())
		for axis := range axes {
			t.Features = append(t.Features, float64(3*(clump>>(axis%3)&1))+spread*float64(1+clump)*rng.NormFloat64())
		}
		labels = append(labels, int32(clump+rng.IntN(10)/9)%3)
		t.Left, t.Right = append(t.Left, rng.Float64()), append(t.Right, float64(rng.IntN(3)))
	}
	if axes > 0 {
		t.Features[0] = 1e9
	}
	return t, labels
}

func mustDense(t *testing.T, term DenseTerm) *DenseTerm {
	t.Helper()
	made, err := NewDenseTerm(term)
	if err != nil {
		t.Fatal(err)
	}
	return made
}

func TestDenseEstimateIsUnbiasedAndItsErrorHonest(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector takes minutes over so many samples")
	}
	const seeds = 24
	for _, c := range []struct {
		axes   int
		spread float64
		heavy  int // so many points have factors that outweigh all the others'
	}{{0, 0, 0}, {2, 8, 0}, {5, 0.7, 0}, {10, 0.3, 0}, {2, 0.3, 8}} {
		term, labels := cloudTerm(2000, c.axes, c.spread)
		for i := 1; i <= c.heavy; i++ {
			term.Left[i], term.Right[i] = 1e4, 1e4
		}
		exact, _, _ := mustDense(t, term).ExactScore(0, labels)
		var sum, squares float64 // of the errors, in stated standard errors
		for term.Seed = range uint64(seeds) {
			energy, _, variance := mustDense(t, term).sampled(0).score(0, &term.Table, labels)
			if variance > 0.1*0.1*exact*exact {
				t.Fatalf("%d axes: an error of %v in %v is too large to test anything", c.axes, math.Sqrt(variance), exact)
			}
			sum, squares = sum+(energy-exact)/math.Sqrt(variance), squares+(energy-exact)*(energy-exact)/variance
		}
		bias, spread := sum/math.Sqrt(seeds), math.Sqrt(squares/seeds)
		if !(math.Abs(bias) < 3.5 && spread > 0.6 && spread < 1.4) {
			t.Errorf("%d axes: the mean is off by %.2f of its errors, and an estimate by %.2f", c.axes, bias, spread)
		}
	}
}

func TestDenseErrorAllowsForNearPairsThatNoDrawMeets(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector takes long over so many features")
	}
	// The points are corners of a cube, too far apart to have a weight, but for two that coincide.
	const points, axes = 20000, 96
	rng, features := rand.New(rand.NewPCG(1, 1)), make([]float64, points*axes)
	for i := range features {
		features[i] = 1.9 * float64(rng.IntN(2))
	}
	copy(features[:axes], features[axes:])
	term := mustDense(t, DenseTerm{Points: points, Axes: axes, Features: features, Table: Table{Rows: 1, Cols: 1, Values: []float64{1}}})
	if energy, _, variance := term.Score(0, make([]int32, points)); math.Abs(energy-1) > 3*math.Sqrt(variance) {
		t.Errorf("the energy is 1, and its estimate %v ± %v", energy, math.Sqrt(variance))
	}
}

func TestDenseTermEqualsItsListedPairs(t *testing.T) {
	term, labels := cloudTerm(150, 3, 0.5)
	term.First, labels = 1, slices.Insert(labels, 0, 0)
	b := NewBuilder(slices.Repeat([]int32{3}, len(labels)))
	b.AddDenseTerm(mustDense(t, term))
	b.AddEdge(0, 7, b.AddPotts(3, 3, 1, 2), 1)
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	listed, err := m.Listed(0)
	if err != nil || listed.RefuseDense() != nil || m.RefuseDense() == nil {
		t.Fatalf("listing gives %v", err)
	}
	rebuilt, _ := m.Rebuild().Build()
	near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-12*math.Abs(b) }
	want := listed.Energy(labels)
	if !near(m.Energy(labels), want) || !near(m.Parts(labels).Pairwise, want) || !near(rebuilt.Energy(labels), want) || m.EnergyError(labels) != 0 {
		t.Errorf("the energy is %v, and %v when listed", m.Energy(labels), want)
	}
	if got, want := m.Conditional(labels, 7), listed.Conditional(labels, 7); !slices.EqualFunc(got, want, near) {
		t.Errorf("the conditional costs are %v, and %v when listed", got, want)
	}
}

package spin

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// denseModel has so many edges between every pair. Its size is no multiple of a vector's.
func denseModel(repeats int, weight func(*rand.Rand) float64) *mrf.Model {
	const n = 77
	rng, b := rand.New(rand.NewPCG(4, 5)), mrf.NewBuilder(slices.Repeat([]int32{2}, n))
	table := b.AddTable(2, 2, []float64{1, 0, 2, 3})
	for u := range int32(n) {
		b.AddUnary(u, []float64{0, weight(rng)})
		for v := range u * int32(repeats) {
			b.AddEdge(u, v%u, table, weight(rng))
		}
	}
	m, _ := b.Build()
	return m
}

func TestMatrixGivesTheCostsOfFlips(t *testing.T) {
	whole := func(most int) func(*rand.Rand) float64 {
		return func(rng *rand.Rand) float64 { return float64(rng.IntN(2*most+1) - most) }
	}
	for name, c := range map[string]struct {
		model     *mrf.Model
		isNarrow  bool
		tolerance float64
	}{
		"8 bits":           {denseModel(1, whole(100)), true, 1e-12},
		"sums past 8 bits": {denseModel(3, whole(100)), false, 1e-12},
		"16 bits":          {denseModel(1, whole(30000)), false, 1e-12},
		"rounded":          {denseModel(1, (*rand.Rand).NormFloat64), false, 1e-3},
		"rounded sums":     {denseModel(4, (*rand.Rand).NormFloat64), false, 1e-3},
	} {
		m, rng := c.model, rand.New(rand.NewPCG(1, 1))
		if !FitsMatrix(m) {
			t.Fatalf("%s: the model does not fit", name)
		}
		x, labels, sums := NewMatrix(m), make([]int32, m.NumVariables()), make([]int32, m.NumVariables())
		var got, want []float64
		for range 300 {
			v, before := rng.IntN(len(labels)), m.Energy(labels)
			sign := 1 - 2*labels[v]
			got = append(got, float64(sign)*(x.Bias[v]+float64(sums[v])))
			x.AddRow(sums, v, sign)
			labels[v] ^= 1
			want = append(want, m.Energy(labels)-before)
		}
		for i := range got { // the two have different units
			if math.Abs(got[i]/slices.Max(got)-want[i]/slices.Max(want)) > c.tolerance {
				t.Fatalf("%s: flip %d costs %v of the most, want %v", name, i, got[i]/slices.Max(got), want[i]/slices.Max(want))
			}
		}
		if (x.narrow != nil) != c.isNarrow {
			t.Errorf("%s: in 8 bits: %v", name, x.narrow != nil)
		}
	}
}

func TestMatrixBoundIsTightWithoutFrustration(t *testing.T) {
	const n = 20
	b := mrf.NewBuilder(slices.Repeat([]int32{2}, n))
	table := b.AddPotts(2, 2, 0.5, 2)
	for u := range int32(n) {
		b.AddUnary(u, []float64{-1, 0})
		for v := range u {
			b.AddEdge(u, v, table, float64(1+v%3))
		}
	}
	m, _ := b.Build()
	if bound, optimum := NewMatrix(m).Bound, m.Energy(make([]int32, n)); bound > optimum || bound < optimum-1e-5 {
		t.Errorf("bound %v, optimum %v", bound, optimum)
	}
}

func TestOneHugeCouplingRulesOutAMatrix(t *testing.T) {
	outlier := func(rng *rand.Rand) float64 {
		if rng.IntN(1000) == 0 {
			return 1e6
		}
		return rng.NormFloat64()
	}
	if FitsMatrix(denseModel(1, outlier)) {
		t.Error("the other couplings would be rounded to nothing")
	}
}

func TestCullCopiesTheBestOverTheWorst(t *testing.T) {
	p := Population{0b0000_0000_1000_0011, 0b1111_0000_0000_0100}
	p.cull([Replicas]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})
	if want := (Population{0b1100_0000_1000_0011, 0b0010_0000_0000_0100}); !slices.Equal(p, want) {
		t.Errorf("got %b, want %b", p, want)
	}
}

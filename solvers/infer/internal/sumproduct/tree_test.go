package sumproduct

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/conformance"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

func goOn(float64) bool { return true }

// glass returns a grid with random tables, of which a few entries are forbidden.
func glass(rows, columns int, labels int32, scale float64) *mrf.Model {
	rng := rand.New(rand.NewPCG(1, 2))
	b := mrf.NewBuilder(slices.Repeat([]int32{labels}, rows*columns))
	for v := range int32(rows * columns) {
		for _, u := range []int32{v + 1, v + int32(columns)} {
			if int(u) >= rows*columns {
				continue
			}
			costs := make([]float64, labels*labels)
			for i := range costs {
				costs[i] = scale * rng.NormFloat64()
			}
			if rng.IntN(8) == 0 {
				costs[1] = math.Inf(1)
			}
			b.AddFactor([]int32{v, u}, costs)
		}
	}
	m, _ := b.Build()
	return m
}

// sum returns log Z and the marginals of all a tree's slices.
func sum(t *Tree) (logZ float64, marginals []float64) {
	logSums := make([]float64, t.Slices())
	for slice := range logSums {
		t.Hold(slice)
		logSums[slice], _ = t.Up(goOn)
	}
	top, total, sums := slices.Max(logSums), 0.0, NewMarginals(t.Network)
	for slice, logSum := range logSums {
		if share := math.Exp(logSum - top); share > 0 {
			t.Hold(slice)
			t.Up(goOn)
			t.Down(sums, share, goOn)
			total += share
		}
	}
	sums.Scale(1 / total)
	return t.LogScale + top + math.Log(total), sums.OfLabels()
}

func TestEveryWayOfSummingAgrees(t *testing.T) {
	var meter search.Meter
	models := []*mrf.Model{glass(14, 14, 2, 1), glass(12, 13, 2, 200), glass(6, 6, 5, 1), glass(4, 4, 11, 60)}
	if testing.Short() {
		models = models[1:2]
	}
	for _, m := range models {
		n, err := NewNetwork(m, 1, nil, 1<<20, &meter)
		if err != nil {
			t.Fatal(err)
		}
		order := QuickOrder(n, math.MaxFloat64, &meter)
		plain := func() *Tree { return NewTree(n, order.Sequence, nil, Unsplit, &meter) }
		wantLogZ, want := sum(plain())
		cut := plain()
		cut.isKept, _, _ = cut.cut(cut.entries / 8)
		other := annealed(n.shape(nil), Order{Entries: math.MaxFloat64, Sequence: order.Sequence}, 20, 1, goOn)
		small := Condition(n, order.Sequence, Limits{Bytes: plain().Bytes - 6*plain().entries, Work: 1e12}, &meter)
		for name, tree := range map[string]*Tree{"checkpoints": cut, "another order": NewTree(n, other.Sequence, nil, Unsplit, &meter), "conditioning": small} {
			logZ, got := sum(tree)
			if math.Abs(logZ-wantLogZ) > 1e-9 || !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
				t.Errorf("%s: log Z is %v for %v, or the marginals differ", name, logZ, wantLogZ)
			}
		}
		if len(small.Held) == 0 || len(cut.segments) == len(cut.buckets) {
			t.Error("nothing was held, or nothing computed twice")
		}

		hadVectors, alone := hasVectors, plain()
		hasVectors, alone.Threads = false, 1
		logZ, got := sum(alone)
		hasVectors = hadVectors
		if logZ != wantLogZ || !slices.Equal(got, want) {
			t.Error("the threads or the vector unit change the bits")
		}
	}
}

// The weights of a split tree's draws stay under its bound, and average to Z.
func TestSplitTreesBoundAndPropose(t *testing.T) {
	const draws = 4000
	var meter search.Meter
	models := []*mrf.Model{glass(6, 6, 2, 1), glass(4, 4, 3, 1)}
	for _, family := range conformance.Families() {
		if family.Scale == 0 && family.Forbid != 1e18 {
			models = append(models, family.Model(5))
		}
	}
	for i, m := range models {
		n, err := NewNetwork(m, 2, nil, 1<<20, &meter)
		if err != nil || math.IsInf(n.LogScale, -1) {
			continue
		}
		sequence := QuickOrder(n, math.MaxFloat64, &meter).Sequence
		want, _ := NewTree(n, sequence, nil, Unsplit, &meter).Up(goOn)
		loose, _ := NewTree(n, sequence, nil, 8, &meter).Up(goOn)
		tree := NewTree(n, sequence, nil, 8, &meter)
		bound, _ := tree.Tighten(5, goOn, func() bool { return true })
		if bound < want-1e-9 || bound > loose {
			t.Errorf("model %d: the bound went from %v to %v, and log Z is %v", i, loose, bound, want)
		}
		if math.IsInf(want, -1) {
			continue
		}
		drawer, rng := tree.NewDrawer(), rand.New(rand.NewPCG(3, 4))
		total, squares := 0.0, 0.0
		for range draws {
			if logChance, ok := drawer.Draw(rng); ok {
				logWeight := n.LogWeight(drawer.Labels) - logChance
				if logWeight > bound+1e-9 {
					t.Fatalf("model %d: a weight of %v is above the bound %v", i, logWeight, bound)
				}
				total, squares = total+math.Exp(logWeight-want), squares+math.Exp(2*(logWeight-want))
			}
		}
		if spread := math.Sqrt(squares) / draws; math.Abs(total/draws-1) > 5*spread {
			t.Errorf("model %d: the draws give %v ± %v times Z", i, total/draws, spread)
		}
	}
}

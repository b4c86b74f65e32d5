package auto

import (
	"flag"
	"math"
	"slices"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/conformance"
	"github.com/quench-mrf/quench/solvers/internal/portfolio"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// picture returns a grid of noisy unary costs with this table between neighbours.
func picture(side int, labels int32, cost func(a, b int32) float64) *mrf.Model {
	rng, b := search.NewSetup(nil, 1, 1).Rng(), mrf.NewBuilder(slices.Repeat([]int32{labels}, side*side))
	b.SetShape(side, side)
	values := make([]float64, labels*labels)
	for i := range labels * labels {
		values[i] = cost(i/labels, i%labels)
	}
	table := b.AddTable(labels, labels, values)
	for v := range int32(side * side) {
		for label := range labels {
			b.Unary(v)[label] = 2.5 * rng.Float64()
		}
		if int(v)%side > 0 {
			b.AddEdge(v-1, v, table, 1)
		}
		if int(v) >= side {
			b.AddEdge(v-int32(side), v, table, 1)
		}
	}
	m, _ := b.Build()
	return m
}

func modelsByStructure() map[structure]*mrf.Model {
	colouring, _ := planted(200, 4, 9, func(b *mrf.Builder, u, v, _, _ int32) { b.AddEdge(u, v, b.AddPotts(4, 4, math.Inf(1), 0), 1) }).Build()
	return map[structure]*mrf.Model{
		sparseSpins:  conformance.Family{Variables: 700, Density: 0.01}.Model(1),
		denseSpins:   conformance.Family{Variables: 300, Density: 0.3}.Model(1),
		constraints:  conformance.Family{Variables: 100, Density: 0.1, Limit: true}.Model(1),
		matching:     colouring,
		clustering:   conformance.Family{Variables: 120, Labels: 8, Potts: true, Density: 0.1}.Model(1),
		image:        picture(32, 4, func(a, b int32) float64 { return math.Min(math.Abs(float64(a-b)), 1) }),
		smoothing:    picture(12, 6, func(a, b int32) float64 { return math.Min(float64((a-b)*(a-b)), 6) / 2 }),
		unstructured: conformance.Family{Variables: 100, Labels: 4, Density: 0.1, Tables: true}.Model(1),
	}
}

// runPortfolio does some rounds, and returns the best labeling, the workers' loads, and the summed lengths of the rounds.
func runPortfolio(t *testing.T, m *mrf.Model, workers, threads, rounds int) (labels []int32, loads []int64, length int64) {
	setup := search.NewSetup(m, 0, threads)
	p := portfolio.New(setup, workers, candidates(newTraits(setup, workers, structureOf(m)))...)
	defer p.Close()
	for range rounds {
		round := p.Advance(t.Context())
		length += round.Work
		if round.Labels != nil {
			labels = slices.Clone(round.Labels)
		}
	}
	return labels, p.Loads, length
}

func TestSixteenWorkersShareTheWorkOnAnyThreads(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow under the race detector")
	}
	const workers = 16
	for want, m := range modelsByStructure() {
		if got := structureOf(m); got != want {
			t.Fatalf("%s, but it was made so that %s", got, want)
		}
		one, _, _ := runPortfolio(t, m, workers, 1, *rounds)
		two, loads, length := runPortfolio(t, m, workers, 2, *rounds)
		total := 0.0
		for _, load := range loads {
			total += float64(load)
		}
		longest := float64(slices.Max(loads)) / total
		t.Logf("%s: of %.2g work, the longest worker has %.1f%%, and the rounds' longest slices %.1f%%", want, total, 100*longest, 100*float64(length)/total)
		if longest >= 0.1 || !slices.Equal(one, two) {
			t.Errorf("%s: the longest worker has %.2f of the work; the energy is %v on one thread, and %v on two", want, longest, m.Energy(one), m.Energy(two))
		}
	}
}

var rounds = flag.Int("rounds", 15, "the length of the runs with sixteen workers")

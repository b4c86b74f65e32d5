package constrained

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quench-mrf/quench/internal/vec"
	"github.com/quench-mrf/quench/solvers/internal/conformance"
	"github.com/quench-mrf/quench/solvers/internal/linear"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// addCountCost charges for how many of the members have each label.
func addCountCost(b *mrf.Builder, members []int32, labels int, weight float64, cost func(label, count int) float64) {
	curves := make([]mrf.Curve, labels)
	for label := range curves {
		values := make([]float64, len(members)+1)
		for count := range values {
			values[count] = cost(label, count)
		}
		curves[label] = mrf.CountCurve(values)
	}
	b.AddClique(mrf.Clique{Members: members, Weight: weight, Potential: b.AddPotential(mrf.Potential{Kind: mrf.Summed, Curves: curves})})
}

// penalised returns a chain with penalties of every shape on its counts, and on a weighted sum.
func penalised(t *testing.T, seed uint64) *mrf.Model {
	rng := rand.New(rand.NewPCG(seed, 5))
	labels := 2 + rng.IntN(2)
	variables := []int{12, 8}[labels-2]
	b := mrf.NewBuilder(slices.Repeat([]int32{int32(labels)}, variables))
	potts, all := b.AddPotts(int32(labels), int32(labels), 0, 1), vec.Iota[int32](variables)
	for _, v := range all {
		for label := range labels {
			b.Unary(v)[label] = rng.NormFloat64()
		}
		if v > 0 {
			b.AddEdge(v-1, v, potts, rng.Float64()-0.1)
		}
	}
	shapes := []func(off float64) float64{
		func(off float64) float64 { return off * off },
		math.Abs,
		func(off float64) float64 { return min(off*off, 3) },
		func(off float64) float64 { return 1e15 * max(off, 0) },
		func(float64) float64 { return rng.NormFloat64() },
		func(off float64) float64 { return off*off + mrf.Times(math.Inf(1), max(off-2, 0)) },
	}
	for range 1 + rng.IntN(3) {
		first, shape, target := rng.IntN(4), shapes[rng.IntN(len(shapes))], 2+rng.IntN(3)
		addCountCost(b, all[first:], labels, 0.1+rng.Float64(), func(_, count int) float64 { return shape(float64(count - target)) })
	}
	weighted := mrf.Clique{Members: all, Weight: 0.3, Offsets: []float64{-2}}
	for range all {
		weighted.Maps = append(weighted.Maps, b.Indicator(int32(labels), 1))
		weighted.Scales = append(weighted.Scales, float64(rng.IntN(7)-2)+float64(seed%2)*rng.Float64())
	}
	square := mrf.Curve{Scale: 1, Func: shapes[0], Low: -100, High: 100, HasLeast: true}
	weighted.Potential = b.AddPotential(mrf.Potential{Kind: mrf.Summed, Curves: []mrf.Curve{square}})
	b.AddClique(weighted)
	if seed%3 == 0 {
		b.AddConstraint("", []mrf.Literal{{Variable: 0, Amount: 1}, {Variable: 2, Amount: 1}, {Variable: 4, Amount: 1}}, mrf.Span{Low: 1, High: 1})
	}
	if labels == 2 {
		b.AddFactor([]int32{1, 3, 5}, []float64{1, 0, 0, 1, 0, 1, 1, 4})
	}
	return conformance.Build(t, b)
}

func runMultipliers(t *testing.T, m *mrf.Model) (energy, bound float64) {
	s := multipliersFor(m)(search.NewSetup(m, 0, 1))
	defer search.Close(s)
	energy = math.Inf(1)
	for {
		round := s.Advance(t.Context())
		if round.Labels != nil {
			energy = m.Energy(round.Labels)
		}
		if round.Exhausted {
			return energy, round.Bound
		}
	}
}

func TestPenaltiesAreBoundedSoundly(t *testing.T) {
	models, bounded := 60, 0
	if testing.Short() {
		models = 12
	}
	for seed := range uint64(models) {
		m := penalised(t, seed)
		if !linear.Price(m, linear.Of(m)).HasPenalties() {
			t.Fatalf("seed %d: no penalty is found", seed)
		}
		want := m.Energy(conformance.BruteForce(m))
		_, bound := runMultipliers(t, m)
		if bound > want+1e-12*math.Abs(want) {
			t.Errorf("seed %d: the bound is %v, and the optimum %v", seed, bound, want)
		}
		bounded += vec.Bit(bound > search.NoBound())
	}
	if bounded != models/2 { // those with whole weights
		t.Errorf("%d of %d models have a bound", bounded, models)
	}
}

// With no edges, the best labeling of each area has the cheapest variables on.
func TestAPenaltyOnAnAreaIsBoundedAndMet(t *testing.T) {
	const variables, target = 3000, 700
	rng := rand.New(rand.NewPCG(1, 2))
	b, costs := mrf.NewBuilder(slices.Repeat([]int32{2}, variables)), make([]float64, variables)
	for v := range costs {
		costs[v] = rng.NormFloat64()
		b.Unary(int32(v))[1] = costs[v]
	}
	penalty := func(on, count int) float64 { return float64(on*(count-target)*(count-target)) / 100 }
	addCountCost(b, vec.Iota[int32](variables), 2, 1, penalty)
	slices.Sort(costs)
	vec.Accumulate(costs)
	want := math.Inf(1)
	for last, cost := range costs {
		want = min(want, cost+penalty(1, last+1))
	}
	if energy, bound := runMultipliers(t, conformance.Build(t, b)); energy > want+1e-9 || bound < want-1e-3 {
		t.Errorf("the energy is %v and the bound %v, and the optimum is %v", energy, bound, want)
	}
}

func TestARingIsRebuiltFromItsProjections(t *testing.T) {
	const side = 24
	b := mrf.NewBuilder(slices.Repeat([]int32{2}, side*side))
	potts, ring, rays := b.AddPotts(2, 2, 0, 1), make([]int32, side*side), map[[2]int][]int32{}
	for v := range int32(side * side) {
		i, j := int(v)/side, int(v)%side
		radius := math.Hypot(float64(i-10), float64(j-13))
		ring[v] = int32(vec.Bit(3 < radius && radius < 9))
		if i > 0 {
			b.AddEdge(v-side, v, potts, 0.3)
		}
		if j > 0 {
			b.AddEdge(v-1, v, potts, 0.3)
		}
		for direction, place := range []int{i, j, i + j} {
			rays[[2]int{direction, place}] = append(rays[[2]int{direction, place}], v)
		}
	}
	for direction := range 3 {
		for place := range 2 * side {
			if ray := rays[[2]int{direction, place}]; ray != nil {
				measured := int(vec.Sum(vec.Pick(ring, ray)))
				addCountCost(b, ray, 2, 1, func(on, count int) float64 { return float64(on * (count - measured) * (count - measured)) })
			}
		}
	}
	m := conformance.Build(t, b)
	if energy, _ := runMultipliers(t, m); energy > m.Energy(ring)+1e-9 {
		t.Errorf("the energy is %v, and the ring's %v", energy, m.Energy(ring))
	}
}

// leastSquares returns squares of sums with whole weights, which are all 0 where no variable is on. It counts each cost that is read.
func leastSquares(t *testing.T, sums int, reads *int) *mrf.Model {
	const variables, heaviest = 200, 100
	rng := rand.New(rand.NewPCG(3, 4))
	b := mrf.NewBuilder(slices.Repeat([]int32{2}, variables))
	square := mrf.Curve{Scale: 1, High: variables * heaviest, HasLeast: true, Func: func(sum float64) float64 {
		*reads++
		return sum * sum
	}}
	potential := b.AddPotential(mrf.Potential{Kind: mrf.Summed, Curves: []mrf.Curve{square}})
	for range sums {
		clique := mrf.Clique{Members: vec.Iota[int32](variables), Weight: 1, Potential: potential}
		for range variables {
			clique.Maps = append(clique.Maps, b.Indicator(2, 1))
			clique.Scales = append(clique.Scales, float64(1+rng.IntN(heaviest)))
		}
		b.AddClique(clique)
	}
	return conformance.Build(t, b)
}

// No clock stops the pricing, and listing these ten million costs would take seconds and gigabytes.
func TestManyWideSumsAreOnlySampled(t *testing.T) {
	const sums, mostReadsEach = 1000, 500
	reads := 0
	m := leastSquares(t, sums, &reads)
	if reads = 0; !linear.Price(m, nil).HasPenalties() || reads > sums*mostReadsEach {
		t.Errorf("pricing %d sums reads %d costs", sums, reads)
	}
	if energy, bound := runMultipliers(t, leastSquares(t, 3, &reads)); energy != 0 || bound > 0 || bound < -1e-6 {
		t.Errorf("with a few sums, the energy is %v and the bound %v, and the optimum is 0", energy, bound)
	}
}

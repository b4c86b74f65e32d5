package constrained_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quench-mrf/quench/solvers/constrained"
	"github.com/quench-mrf/quench/solvers/internal/conformance"
	"github.com/quench-mrf/quench/solvers/internal/linear"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

var seeds = flag.Uint64("seeds", 10, "how many random models of each family to compare with brute force")

var families = []conformance.Family{
	{Name: "binary", Variables: 13, Density: -1, Rows: 9},
	{Name: "whole", Variables: 13, Density: -1, Rows: 9, Whole: true, Forbid: math.Inf(1)},
	{Name: "tiny", Variables: 8, Labels: 3, Density: -1, Rows: 5, Scale: 1e-9},
	{Name: "huge", Variables: 7, Labels: 4, Mixed: true, Density: -1, Rows: 5, Whole: true, Scale: 1e7},
	{Name: "cents", Variables: 8, Labels: 3, Density: -1, Rows: 5, Whole: true, Scale: 0.01},
	{Name: "cuts", Variables: 12, Density: 0.25, Submodular: true, Rows: 3},
	{Name: "tables", Variables: 8, Labels: 3, Tables: true, Rows: 3, Forbid: math.Inf(1)},
}

func isAbout(a, b float64) bool {
	return a == b || math.Abs(a-b) <= 1e-9*min(math.Abs(a), math.Abs(b))+1e-14
}

// The conformance suite sees only the best of the searches. Here each must be right on its own.
func TestEachSearchAgainstBruteForce(t *testing.T) {
	infeasible := 0
	for _, family := range families {
		for seed := range *seeds {
			m := family.Model(1 + seed)
			want := m.Energy(conformance.BruteForce(m))
			if math.IsInf(want, 1) {
				infeasible++
			}
			run := func(name string, construct search.Constructor, steps int, holds func(*mrf.Result) bool) {
				result, err := search.Solve(t.Context(), constrained.Solver{}, m, mrf.Settings{Steps: steps}, construct)
				if err != nil {
					t.Fatal(err)
				}
				if result.Bound > want && !isAbout(result.Bound, want) || !holds(result) {
					t.Errorf("%s, seed %d: %s ends at %v with the bound %v, and the optimum is %v", family.Name, seed, name, result.Energy, result.Bound, want)
				}
			}
			always := func(*mrf.Result) bool { return true }
			run("repair", linear.Repair, 6, always)
			run("clause learning", linear.Satisfy, 300, func(r *mrf.Result) bool { return r.Energy < math.Inf(1) || r.Bound == want })
			if linear.Of(m).IsSeparable() {
				run("the proof", linear.Prove, 300, func(r *mrf.Result) bool { return isAbout(r.Bound, want) })
				run("the neighbourhoods", linear.Improve, 100, always)
			}
		}
	}
	if all := len(families) * int(*seeds); infeasible == 0 || infeasible > all/2 {
		t.Errorf("%d of %d models are infeasible", infeasible, all)
	}
}

// chain returns a Potts chain with these costs of being on, of which exactly so many are on.
func chain(t *testing.T, costs []float64, on int) *mrf.Model {
	counts := slices.Repeat([]int32{2}, len(costs))
	b := mrf.NewBuilder(counts)
	potts := b.AddPotts(2, 2, 0, 1)
	var all []mrf.Literal
	for v := range int32(len(costs)) {
		b.Unary(v)[1], all = costs[v], append(all, mrf.Literal{Variable: v, Label: 1, Amount: 1})
		if v > 0 {
			b.AddEdge(v-1, v, potts, 1)
		}
	}
	b.AddConstraint("area", all, mrf.Span{Low: float64(on), High: float64(on)})
	return conformance.Build(t, b)
}

// chainOptimum is dynamic programming over the last label and the count.
func chainOptimum(costs []float64, on int) float64 {
	inf := math.Inf(1)
	least := make([][2]float64, on+1)
	for count := 1; count <= on; count++ {
		least[count] = [2]float64{inf, inf}
	}
	for _, cost := range costs {
		for count := on; count >= 0; count-- {
			next := [2]float64{min(least[count][0], least[count][1]+1), inf}
			if count > 0 {
				next[1] = cost + min(least[count-1][0]+1, least[count-1][1])
			}
			least[count] = next
		}
	}
	return min(least[on][0], least[on][1])
}

func TestAnAreaLimitIsBoundedAndNearlyMet(t *testing.T) {
	if testing.Short() {
		t.Skip("a long search, whose goroutines the other tests run too")
	}
	const variables, on, gap = 2000, 500, 0.5
	rng := rand.New(rand.NewPCG(1, 2))
	costs := make([]float64, variables)
	for v := range costs {
		costs[v] = rng.NormFloat64()
	}
	want := chainOptimum(costs, on)
	result := conformance.Solve(t, constrained.Solver{}, chain(t, costs, on), mrf.Settings{})
	if result.Bound > want+1e-9 || result.Bound < want-gap || result.Energy > want+gap {
		t.Errorf("the energy is %v and the bound %v, and the optimum is %v", result.Energy, result.Bound, want)
	}
}

// Single moves leave a long chain in many pieces.
func TestHalvesAreFoundFromCoarseToFine(t *testing.T) {
	const variables = 4000
	result, err := search.Solve(t.Context(), constrained.Solver{}, chain(t, make([]float64, variables), variables/2), mrf.Settings{Steps: 300}, linear.Repair)
	if err != nil {
		t.Fatal(err)
	}
	if result.Energy > 2 {
		t.Errorf("the halves of a chain meet in %v places", result.Energy)
	}
}

// Clause learning alone would not end on this, and an edge keeps the model from the linear branch and bound.
func TestTooFewPlacesAreInfeasibleBesideEdges(t *testing.T) {
	const jobs, places = 31, 10
	b := mrf.NewBuilder(slices.Repeat([]int32{places}, jobs))
	potts := b.AddPotts(places, places, 0, 1)
	for v := range int32(jobs - 1) {
		b.AddEdge(v, v+1, potts, 1)
	}
	for place := range int32(places) {
		var taken []mrf.Literal
		for v := range int32(jobs) {
			taken = append(taken, mrf.Literal{Variable: v, Label: place, Amount: 1})
		}
		b.AddConstraint("capacity", taken, mrf.Span{Low: math.Inf(-1), High: jobs / places})
	}
	m := conformance.Build(t, b)
	result, err := constrained.Solver{}.Solve(t.Context(), m, mrf.Settings{Steps: 100})
	if err != nil || result.Status != mrf.Infeasible {
		t.Fatalf("the result is %+v, and the error %v", result, err)
	}
	taken := make([]int, places)
	for _, place := range result.Labels {
		taken[place]++
	}
	if slices.Min(taken) != jobs/places {
		t.Errorf("the places take %v, where one job too many is enough", taken)
	}
}

// stepped returns a model of random unary costs, capacities, soft clauses, and curves of whole sums that rise, fall or do neither.
func stepped(t *testing.T, rng *rand.Rand) *mrf.Model {
	const variables = 6
	labels := 2 + rng.Int32N(2)
	b := mrf.NewBuilder(slices.Repeat([]int32{labels}, variables))
	all := []int32{0, 1, 2, 3, 4, 5}
	for v := range int32(variables) {
		for label := range labels {
			b.Unary(v)[label] = float64(rng.IntN(9))
		}
	}
	for range 1 + rng.IntN(2) {
		curves := make([]mrf.Curve, labels)
		for bin := range curves {
			values := [][]float64{{0, 7}, {5, 5, 2, 0}, {0, 0, 1, 4, 9}, {4, 1, 0, 1, 4, 9, 16}, {3, 3, math.Inf(1), 0, 0, 2}, {2}}[rng.IntN(6)]
			curves[bin] = mrf.CountCurve(values)
		}
		c := mrf.Clique{Members: all[rng.IntN(3):], Weight: 0.5, Potential: b.AddPotential(mrf.Potential{Kind: mrf.Summed, Curves: curves})}
		for range c.Members {
			c.Scales = append(c.Scales, float64(1+rng.IntN(2)))
		}
		b.AddClique(c)
	}
	for range rng.IntN(3) {
		size := 2 + rng.IntN(2)
		costs := slices.Repeat([]float64{-1}, int(math.Pow(float64(labels), float64(size))))
		costs[rng.IntN(len(costs))] = math.Inf(1)
		costs[rng.IntN(len(costs))] = 6
		b.AddFactor(all[rng.IntN(3):][:size], costs)
	}
	for label := range rng.Int32N(labels + 1) {
		var taken []mrf.Literal
		for _, v := range all[rng.IntN(3):] {
			taken = append(taken, mrf.Literal{Variable: v, Label: label, Amount: float64(1 + rng.IntN(4))})
		}
		b.AddConstraint("capacity", taken, mrf.Span{Low: math.Inf(-1), High: float64(3 + rng.IntN(5))})
	}
	return conformance.Build(t, b)
}

func TestHelpersKeepEveryEnergyAndTheOptimum(t *testing.T) {
	for seed := range 30 * *seeds {
		rng := rand.New(rand.NewPCG(seed, 4))
		m := stepped(t, rng)
		extension := linear.Linearise(m)
		if extension == nil {
			continue // every curve is constant
		}
		labels := make([]int32, m.NumVariables())
		for range 20 {
			for v := range labels {
				labels[v] = rng.Int32N(m.LabelCounts()[v])
			}
			if got, want := extension.Model.Energy(extension.Project(labels)), m.Energy(labels); got != want {
				t.Fatalf("seed %d: %v costs %v with helpers, and %v without", seed, labels, got, want)
			}
		}
		want := m.Energy(conformance.BruteForce(m))
		result, err := search.Solve(t.Context(), constrained.Solver{}, extension.Model, mrf.Settings{Steps: 300}, linear.Prove)
		if err != nil {
			t.Fatal(seed, err)
		}
		if result.Bound != want || want < math.Inf(1) && m.Energy(extension.Lift(result.Labels)) != want {
			t.Errorf("seed %d: the proof ends at %v with the bound %v, and the optimum is %v", seed, result.Energy, result.Bound, want)
		}
	}
}

func TestConstraintsThatFixEveryVariable(t *testing.T) {
	inf := math.Inf(1)
	b := mrf.NewBuilder([]int32{2, 2})
	copy(b.Unary(0), []float64{1, inf})
	copy(b.Unary(1), []float64{inf, 0})
	b.AddEdge(0, 1, b.AddPotts(2, 2, inf, 0), 1)
	m := conformance.Build(t, b)
	result, err := search.Solve(t.Context(), constrained.Solver{}, m, mrf.Settings{Start: []int32{1, 1}}, linear.Improve)
	if err != nil || result.Status != mrf.Optimal || result.Energy != 1 {
		t.Errorf("got %+v and %v, want the optimum 1", result, err)
	}
}

// With a row for each start alone, the relaxation starts both jobs half early and half late.
func TestPrecedenceIsBoundedTightly(t *testing.T) {
	const times = 12
	b := mrf.NewBuilder([]int32{times, times})
	costs := make([]float64, times*times)
	for first := range times {
		b.Unary(0)[first], b.Unary(1)[first] = float64(-first), float64(first)
		for second := range min(first+3, times) {
			costs[first*times+second] = math.Inf(1)
		}
	}
	b.AddFactor([]int32{0, 1}, costs)
	m := conformance.Build(t, b)
	result, err := search.Solve(t.Context(), constrained.Solver{}, m, mrf.Settings{}, linear.SolveRoot)
	if err != nil || result.Bound != 3 {
		t.Errorf("the relaxation gives %+v and the error %v, want the bound 3", result, err)
	}
}

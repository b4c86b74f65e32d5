package linear

// Lagrangian relaxation for a system whose rest has edges or cliques. Each row is priced into the unary costs, and a solver
// bounds what is left: exactly by a cut, where that is submodular. The multipliers climb by searches along a line, each of
// which intersects the two best tangents (Eisner and Severance). With one row that is the parametric cut, and finds the best bound
// in about ten cuts. The labelings on the way, which are near to feasible, are fused (fuse.go) and mended by a cold anneal.

import (
	"context"
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Oracle minimises, or bounds, the rest of a system under other unary costs.
type Oracle struct {
	Solver mrf.Solver
	Steps  int   // or 0
	Work   int64 // of one solve
	// Search is set where the solver is one search, which may count much more work than that: on large tables, say.
	Search search.Constructor
	// Chooser solves the separable systems of fusions.
	Chooser mrf.Solver
}

// solve also returns the work that it took.
func (o Oracle) solve(ctx context.Context, m *mrf.Model) (result *mrf.Result, work int64, err error) {
	settings := mrf.Settings{Steps: o.Steps, Threads: 1}
	if o.Search == nil {
		result, err = o.Solver.Solve(ctx, m, settings)
		return result, o.Work, err
	}
	var counted metered
	result, err = search.Solve(ctx, o.Solver, m, settings, func(setup search.Setup) search.Search {
		counted.Search = o.Search(setup)
		return &counted
	})
	return result, max(o.Work, counted.work), err
}

// metered adds up the work of a search.
type metered struct {
	search.Search
	work int64
}

func (m *metered) Advance(ctx context.Context) search.Round {
	round := m.Search.Advance(ctx)
	m.work += round.Work
	return round
}

func (m *metered) Close() { search.Close(m.Search) }

// tangent is the Lagrangian function at some multipliers, as far as one labeling shows it.
type tangent struct {
	multipliers []float64
	labels      []int32
	activity    []float64
	value       float64 // of the labeling
	bound       float64
}

type relaxation struct {
	*repairer
	oracle Oracle
	prices []float64
}

// Relax returns the search that bounds a system that is not separable.
func Relax(oracle Oracle) search.Constructor {
	return func(setup search.Setup) search.Search {
		return search.New(setup, search.Finite, func(c *search.Coroutine) {
			r := &relaxation{repairer: newRepairer(c, Shared(setup)), oracle: oracle}
			r.climb()
		})
	}
}

func (r *relaxation) evaluate(multipliers []float64) *tangent {
	r.prices = append(r.prices[:0], r.Costs...)
	var offset mrf.Sum
	for row, multiplier := range multipliers {
		if multiplier == 0 {
			continue
		}
		literals, amounts := r.Row(int32(row))
		for i, literal := range literals {
			r.prices[literal] += multiplier * amounts[i]
		}
		offset.Add(-multiplier * r.limitFor(row, multiplier))
	}
	priced := r.Rest.WithUnaries(r.prices)
	result, work, err := r.oracle.solve(r.c.Context(), priced)
	if err != nil {
		return nil
	}
	t := &tangent{multipliers: multipliers, labels: result.Labels, activity: make([]float64, r.Len()), value: result.Energy + offset.Value()}
	// Prices that cancel against the offset leave their rounding behind.
	const rounding = 2 * mrf.ProofTolerance
	t.bound = result.Bound + offset.Value() - rounding*math.Abs(offset.Value())
	for v, label := range t.labels {
		for _, e := range r.columns.of(r.First[v] + label) {
			t.activity[e.row] += e.amount
		}
	}
	r.c.Bound(t.bound)
	r.c.Report(t.labels)
	r.c.Spend(work + int64(4*r.Size()))
	return t
}

// gradient returns the direction in which a tangent rises, within the signs that the rows allow, in units of each row's weight.
func (r *relaxation) gradient(t *tangent) []float64 {
	gradient := make([]float64, r.Len())
	for row, activity := range t.activity {
		sign := t.multipliers[row]
		if sign == 0 && r.violation(int32(row), activity) > 0 {
			sign = activity - r.High[row]
		}
		if sign != 0 {
			gradient[row] = (activity - r.limitFor(row, sign)) * r.units[row] / r.heat
		}
	}
	return gradient
}

// along evaluates the multipliers at a distance in a direction. One that would change to a sign that its row lacks stops at 0.
func (r *relaxation) along(from *tangent, direction []float64, distance float64) *tangent {
	multipliers := slices.Clone(from.multipliers)
	for row, by := range direction {
		multipliers[row] += distance * by * r.units[row]
		if multipliers[row] != 0 && math.IsInf(r.limitFor(row, multipliers[row]), 0) {
			multipliers[row] = 0
		}
	}
	return r.evaluate(multipliers)
}

func (r *relaxation) climb() {
	const mostSearches, mostFailures = 200, 4
	best := r.evaluate(make([]float64, r.Len()))
	if best == nil || math.IsInf(best.value, 0) {
		return
	}
	direction, reach := r.gradient(best), 0.1
	for search, failures := 0, 0; search < mostSearches && failures < mostFailures; search++ {
		length := math.Sqrt(dot(direction, direction))
		if length < feasibility {
			break
		}
		scale(direction, 1/length)
		before := best.value
		low, high, distance := r.searchLine(best, direction, reach)
		if high == nil {
			return
		}
		for _, t := range []*tangent{low, high} {
			if t.value > best.value {
				best = t
			}
		}
		if search&(search+1) == 0 { // after ever more searches
			r.mendFrom(low, shortMending)
			r.mendFrom(high, shortMending)
		}
		if r.Len() == 1 {
			break
		}
		failures++
		if best.value > before+1e-5*math.Abs(before) {
			failures = 0
		}
		// On a ridge the way up lies between its two sides: the shortest mixture of their gradients (Wolfe).
		a, b := r.gradient(low), r.gradient(high)
		addScaled(b, -1, a)
		addScaled(a, min(max(-dot(a, b)/max(dot(b, b), feasibility), 0), 1), b)
		direction, reach = a, max(distance, reach/8)
	}
	r.fuseAround(best)
	r.mendFrom(best, longMending)
}

// searchLine returns tangents on both sides of the top of a line, and about how far that is. High is nil if the oracle fails.
func (r *relaxation) searchLine(from *tangent, direction []float64, reach float64) (low, high *tangent, distance float64) {
	const mostDoublings, widening = 40, 3
	refinements := 3
	if r.Len() == 1 {
		refinements = 40
	}
	slope := func(t *tangent) float64 { return r.heat * dot(r.gradient(t), direction) }
	low, near, far := from, 0.0, reach
	for range mostDoublings {
		high = r.along(from, direction, far)
		if high == nil || slope(high) <= 0 {
			break
		}
		low, near, far = high, far, widening*far
	}
	for ; high != nil && refinements > 0 && slope(low) > 0 && slope(high) < 0; refinements-- {
		rise, fall := slope(low), slope(high)
		distance = (high.value - low.value + rise*near - fall*far) / (rise - fall)
		if !(near < distance && distance < far) {
			distance = (near + far) / 2
		}
		middle := r.along(from, direction, distance)
		if middle == nil {
			return low, nil, 0
		}
		isTop := middle.value >= low.value+rise*(distance-near)-1e-9*math.Abs(middle.value)
		if slope(middle) > 0 {
			low, near = middle, distance
		} else {
			high, far = middle, distance
		}
		if isTop {
			break
		}
	}
	return low, high, (near + far) / 2
}

// The sweeps of an anneal that mends a labeling.
const shortMending, longMending = 3, 30

// mendFrom anneals the labeling of a tangent, so cold that it keeps its regions.
func (r *relaxation) mendFrom(t *tangent, sweeps int) {
	const cold = 0.1
	r.price(t.multipliers, cold*r.heat)
	r.anneal(slices.Clone(t.labels), cold*r.heat, sweeps)
}

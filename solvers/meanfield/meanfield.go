// Package meanfield keeps a belief, a distribution over its labels, for each variable. It sets each to the Boltzmann
// distribution of the costs that it expects under the others' beliefs, and answers with the likeliest labels.
//
// Dense terms send all their messages at once, by filtering the beliefs on a lattice: Krähenbühl and Koltun, "Efficient
// Inference in Fully Connected CRFs with Gaussian Edge Potentials". Edges and cliques are swept in order, which cannot cycle.
//
// Invariant: the threads change no bit of a belief. Cost: an update is linear in the variables, edges and cliques.
package meanfield

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Solver takes any model. A step is one update of all the beliefs.
type Solver struct {
	// Iterations is the number of updates, all at a temperature of 1. With 0, the updates go on until the labels settle,
	// and then cool, so that the labeling ends near a local minimum.
	Iterations int
}

// Name returns "meanfield".
func (Solver) Name() string { return "meanfield" }

// TakesDenseTerms implements mrf.DenseSolver.
func (Solver) TakesDenseTerms() {}

// Accepts refuses only dense terms whose sums a float32 cannot hold.
func (Solver) Accepts(m *mrf.Model) error {
	for _, t := range m.DenseTerms() {
		if size := largestCost(t) * float64(t.Points); !(size < hugeCost) {
			return fmt.Errorf("the costs of the term %s may sum to %.3g for one variable, and the limit is %g; scale them down", t.Name, size, hugeCost)
		}
	}
	return nil
}

// Footprint implements mrf.Estimator. A lattice's corners, which only building it can count, are checked then.
func (Solver) Footprint(m *mrf.Model) mrf.Footprint { return mrf.Fixed(leastBytes(m)) }

// Solve starts from the beliefs of the unary costs alone, or from certainty in the start.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	began, estimated := time.Now(), m.Estimated()
	result, err := s.descend(ctx, estimated, settings)
	if err != nil || estimated == m {
		return result, err
	}
	// An exact energy takes as long as a hundred updates, so only the result has one.
	result.Energy, _ = m.ScoreOn(settings.Threads, result.Labels)
	if settings.Start != nil {
		if energy, _ := m.ScoreOn(settings.Threads, settings.Start); energy < result.Energy {
			result.Labels, result.Energy = slices.Clone(settings.Start), energy
		}
	}
	result.EnergyError, result.Seconds = m.EnergyError(result.Labels), time.Since(began).Seconds()
	result.Trace[len(result.Trace)-1].Energy = result.Energy
	return result, nil
}

func (s Solver) descend(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	run, err := search.Begin(ctx, s, m, settings)
	if err != nil {
		return nil, err
	}
	if !run.Continues() {
		return run.Result(), nil
	}
	b, err := newBeliefs(run.Context(), m, settings.Start, 1, settings.Threads)
	if err != nil && !run.Halted() {
		run.Result()
		return nil, fmt.Errorf("%s cannot solve this model: %w", s.Name(), err)
	}
	d := descent{beliefs: b, run: run}
	switch {
	case err != nil:
	case s.Iterations > 0:
		for i := 0; i < s.Iterations && run.Continues(); i++ {
			d.isLast = i == s.Iterations-1
			d.step(1)
		}
	default:
		d.cool()
	}
	return run.Result(), nil
}

// descent is a solve in progress.
type descent struct {
	*beliefs
	run    *search.Run
	energy float64 // of the latest labels
}

// step makes one update, and slows the later ones down if it has overshot.
func (d *descent) step(temperature float64) {
	const slowest = 64
	d.update(d.run.Context(), temperature)
	energy, worse := d.run.StepEstimated(d.labels)
	stillRises := d.every > 1 && energy > d.energy
	if worse && (stillRises || d.swings()) {
		d.every = min(2*d.every, slowest)
	}
	d.energy = energy
}

// cool updates at falling temperatures, at each until the labels settle.
func (d *descent) cool() {
	const (
		coldest      = 1.0 / 64
		cooling      = 4
		mostUpdates  = 20   // at one temperature
		settledShare = 1e-3 // of the labels, which may still change
	)
	for temperature := 1.0; temperature >= coldest; temperature /= cooling {
		for range mostUpdates {
			if !d.run.Continues() {
				return
			}
			d.step(temperature)
			if float64(d.every*differences(d.labels, d.earlier[0])) <= settledShare*float64(len(d.labels)) {
				break
			}
		}
	}
}

// Marginals returns the mean-field marginals of the distribution exp(-energy / temperature): each variable's, end to end.
// It makes so many updates or, for 0, as many as it takes the beliefs to settle. It also returns how many it made.
// The model may have dense terms. A clique of over 1,024 configurations sees the likeliest labels of its other members,
// not their beliefs. If the context ends, the marginals are those so far.
func Marginals(ctx context.Context, m *mrf.Model, temperature float64, iterations, threads int) (marginals []float64, updates int, err error) {
	if !(temperature > 0) || math.IsInf(temperature, 1) {
		return nil, 0, fmt.Errorf("the temperature must be above 0 and finite, not %v", temperature)
	}
	if err = (Solver{}).Accepts(m); err != nil {
		return nil, 0, err
	}
	b, err := newBeliefs(ctx, m, nil, temperature, threads)
	if err != nil {
		return nil, 0, err
	}
	if iterations == 0 {
		updates = settle(ctx, b, temperature)
	}
	for ; updates < iterations && ctx.Err() == nil; updates++ {
		b.update(ctx, temperature)
	}
	marginals = make([]float64, 0, mrf.SizeOf(m).Labels)
	for v := range int32(m.NumVariables()) {
		belief, total := b.of(v), 0.0
		for _, share := range belief {
			total += float64(share)
		}
		for _, share := range belief {
			marginals = append(marginals, float64(share)/total)
		}
	}
	return marginals, updates, nil
}

// settle updates until the beliefs hardly change, and returns how often it did.
func settle(ctx context.Context, b *beliefs, temperature float64) (updates int) {
	const (
		mostUpdates = 200
		tolerance   = 1e-6 // of the mean change in a variable's belief
		// A lattice is off by far more than this.
		denseTolerance = 1e-4
	)
	limit := tolerance
	if len(b.dense) > 0 {
		limit = denseTolerance
	}
	before, steps := slices.Clone(b.shares), make([]float32, len(b.shares))
	for pace := float32(1); updates < mostUpdates && ctx.Err() == nil; {
		b.update(ctx, temperature)
		updates++
		var change, squares, alongLast float64
		for i, share := range b.shares {
			step := share - before[i]
			change, squares, alongLast = change+math.Abs(float64(step)), squares+float64(step*step), alongLast+float64(step*steps[i])
			if pace < 1 {
				b.shares[i], b.isShared = before[i]+float32(pace*step), false
			}
			before[i], steps[i] = b.shares[i], step
		}
		if change <= limit*float64(len(b.labels)) {
			break
		}
		// Dense terms can make the beliefs swing. Later updates then go only part of the way.
		if len(b.dense) > 0 && alongLast < -squares/2 {
			pace /= 2
		}
	}
	return updates
}

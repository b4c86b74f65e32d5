package auto

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/quench-mrf/quench/solvers/expand"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const restartPatience = 6 // attempts in a row that gain nothing

// restarts paints a region of the best labeling with one label, and runs expansion from there. That leaves minima which
// no single expansion can, such as a junction of three labels in the wrong place.
type restarts struct {
	model    *mrf.Model
	rng      *rand.Rand
	attempt  search.Search
	current  []int32
	best     []int32
	energy   float64
	failures int
}

func newRestarts(m *mrf.Model, seed uint64) search.Search {
	return &restarts{model: m, rng: rand.New(rand.NewPCG(seed, 0xe4)), energy: math.Inf(1)}
}

func (r *restarts) Offer(labels []int32, energy float64) {
	if r.best == nil || energy < r.energy {
		r.best, r.energy = append(r.best[:0], labels...), energy
	}
}

func (r *restarts) Advance(ctx context.Context) search.Round {
	setUp := int64(0)
	if r.attempt == nil {
		if r.best == nil {
			r.best = r.model.CheapestLabels()
		}
		if r.current == nil { // the first attempt takes the labeling as it is
			r.current = slices.Clone(r.best)
		} else {
			r.paint()
		}
		r.attempt, setUp = expand.Solver{}.NewSearch(r.model, r.rng.Uint64(), 1), int64(passWork(r.model)/4)
		r.attempt.Offer(r.current, math.Inf(1))
	}
	inner := r.attempt.Advance(ctx)
	copy(r.current, inner.Labels)
	round := search.Round{Bound: search.NoBound(), Work: setUp + inner.Work}
	if inner.Exhausted {
		r.attempt, r.failures = nil, r.failures+1
		if energy := r.model.Energy(r.current); energy < r.energy {
			r.Offer(r.current, energy)
			round.Labels, r.failures = r.best, 0
		}
	}
	round.Stalled = r.failures >= restartPatience
	return round
}

// paint gives one label to the variables nearest a random one: all of them, or down to a sixty-fourth.
func (r *restarts) paint() {
	n, counts := len(r.best), r.model.LabelCounts()
	copy(r.current, r.best)
	label, size := r.best[r.rng.IntN(n)], 1+n>>r.rng.IntN(7)
	if r.rng.IntN(2) == 0 {
		label = r.rng.Int32N(int32(r.model.MaxLabels()))
	}
	seen := make([]bool, n)
	var queue []int32
	visit := func(v int32) {
		if !seen[v] {
			seen[v], queue = true, append(queue, v)
		}
	}
	for head, next := 0, r.rng.IntN(n); head < min(size, n); head++ {
		for ; head == len(queue); next = (next + 1) % n {
			visit(int32(next))
		}
		v := queue[head]
		if label < counts[v] {
			r.current[v] = label
		}
		for _, arc := range r.model.Adjacency().Of(v) {
			visit(arc.To)
		}
	}
}

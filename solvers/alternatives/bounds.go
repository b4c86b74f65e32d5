package alternatives

// A lower bound for each label, by the first method that suits the model: a pass each way on a forest, flow, elimination,
// the linear relaxation, or message passing. Dominance may raise those that are not exact.

import (
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/dual"
	"github.com/quench-mrf/quench/solvers/internal/linear"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/submodular"
	"github.com/quench-mrf/quench/solvers/internal/tables"
	"github.com/quench-mrf/quench/solvers/internal/treesearch"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// bounds has, for each literal, an energy that no labeling with it is below. The zero value knows nothing.
type bounds struct {
	values  []float64
	isExact bool    // they are the min-marginals
	isFinal bool    // more effort on the same method would not raise them
	optimum []int32 // a best labeling, where the method gives one
	source  string
}

// findBounds takes the best labeling known, and a bound on the model.
func (q *query) findBounds(m *mrf.Model, labels []int32, floor float64) bounds {
	energy, magnitude := m.ScoreOn(q.settings.Threads, labels)
	isOptimal := energy-floor <= 2*mrf.ProofTolerance*max(magnitude, q.magnitude) && !math.IsInf(energy, 1)
	b := q.boundsByStructure(m, labels, isOptimal)
	if b.isFinal || b.values == nil {
		return b
	}
	for literal, value := range q.dominanceBounds(m, labels, floor).values {
		b.values[literal] = max(b.values[literal], value)
	}
	return b
}

func (q *query) boundsByStructure(m *mrf.Model, labels []int32, isOptimal bool) bounds {
	if b := q.forestBounds(m); b.isExact {
		return b
	}
	isSubmodular := m.IsBinary() && submodular.Accepts(m) == nil
	if isSubmodular && !isOptimal && q.round == quickRound {
		return bounds{} // the proof is near, and flow needs it
	}
	byFlow := isSubmodular && isOptimal
	if byFlow && m.NumCliques() == 0 {
		if b := q.flowBounds(m, labels); b.values != nil {
			return b
		}
	}
	if b := q.eliminationBounds(m); b.isExact {
		return b
	}
	if byFlow && m.NumCliques() > 0 {
		if b := q.flowBounds(m, labels); b.values != nil {
			return b
		}
	}
	if setup := search.NewSetup(m, 0, q.settings.Threads); linear.IsProgram(setup) {
		return q.boundsFrom(func(*search.Meter) bounds {
			return bounds{values: linear.LiteralBounds(q.ctx, setup), source: "the linear relaxation"}
		})
	}
	return q.messageBounds(m)
}

// boundsFrom runs a method as a stage.
func (q *query) boundsFrom(method func(*search.Meter) bounds) bounds {
	var found bounds
	if !q.stage(func(meter *search.Meter) { found = method(meter) }) {
		return bounds{}
	}
	return found
}

// takeBounds keeps the better of each bound on the whole model, and what they prove.
func (q *query) takeBounds(b bounds) {
	if b.values == nil {
		return
	}
	if b.optimum != nil {
		q.offer(b.optimum)
		q.raise(q.energy)
	}
	if !b.isExact {
		for literal, earlier := range q.bounds.values {
			b.values[literal] = max(b.values[literal], earlier)
		}
	}
	q.bounds = b
	bound, rest := search.NoBound(), b.values
	for _, count := range q.model.LabelCounts() {
		bound, rest = max(bound, slices.Min(rest[:count])), rest[count:]
	}
	q.raise(bound)
}

// eliminate runs use on a model's elimination as a stage, and reports whether the model was thin enough for that.
func (q *query) eliminate(m *mrf.Model, use func(*treesearch.Eliminated)) bool {
	most := q.effort.eliminated
	if isWideGrid(m, most) {
		return false
	}
	var e *treesearch.Eliminated
	var err error
	ended := q.stage(func(meter *search.Meter) {
		e, err = treesearch.EliminateModel(m, most, meter)
		if e != nil {
			use(e)
		}
	})
	if ended && err != nil {
		q.err = err
	}
	return ended && e != nil
}

// isWideGrid spares a picture the search for an order, which would take longer than a solve to fail.
func isWideGrid(m *mrf.Model, most int) bool {
	if len(m.Shape()) < 2 || m.NumVariables() == 0 || 2*m.NumEdges() < 3*m.NumVariables() || len(m.Stencils()) < 1 {
		return false
	}
	width := m.NumVariables() / slices.Max(m.Shape())
	return math.Exp2(float64(width)) > float64(most)
}

func (q *query) eliminationBounds(m *mrf.Model) bounds {
	b := &bounds{isExact: true, isFinal: true, source: "elimination"}
	isThin := q.eliminate(m, func(e *treesearch.Eliminated) {
		b.values = append([]float64{}, e.MinMarginals()...)
		for labels := range e.Ranked(1) {
			b.optimum = labels
		}
	})
	if !isThin {
		return bounds{}
	}
	return *b
}

// messageBounds reads the beliefs of message passing. When a sweep comes by a variable, each labeling costs at least the
// bound so far plus the belief in its label there.
func (q *query) messageBounds(m *mrf.Model) bounds {
	const (
		largestTable = 1 << 12
		stalled      = 1e-6 // of all that the sweeps have gained
		fewest       = 4    // sweeps, since beliefs go on spreading after the bound has stopped
	)
	sweeps, threads := q.effort.sweeps, q.settings.Threads
	return q.boundsFrom(func(meter *search.Meter) bounds {
		lowering := tables.NewLowering(m, largestTable)
		if !lowering.Bounded {
			return bounds{}
		}
		lowered, err := lowering.Build(meter)
		if err != nil || dual.Size(lowered) > math.MaxInt32 || !mrf.Affords(m, 8*dual.Size(lowered)) {
			return bounds{}
		}
		g := dual.FromModel(lowered, meter)
		meter.Spend(g.Sweep(q.ctx, true, threads))
		first, before := g.Bound(), g.Bound()
		for sweep := range sweeps {
			meter.Spend(g.Sweep(q.ctx, false, threads))
			previous := before
			before = g.Bound()
			meter.Spend(g.Sweep(q.ctx, true, threads))
			if sweep >= fewest && !(before-previous > stalled*(before-first)) {
				break
			}
		}
		values := make([]float64, 0, mrf.SizeOf(m).Labels)
		for v := range int32(m.NumVariables()) {
			for _, belief := range g.Belief(v) {
				values = append(values, before+belief)
			}
		}
		return bounds{values: values, source: "message passing"}
	})
}

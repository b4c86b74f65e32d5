package learn

// A structured SVM with the Hamming loss (Tsochantaridis, Joachims, Hofmann and Altun, "Large Margin Methods for Structured
// and Interdependent Output Variables"). The loss of an example is
//
//	max_x Hamming(x) − gain · (E(x) − E(truth)).
//
// A pass solves every example once, from the labeling that it had in the pass before, and each labeling found becomes a plane
// under that maximum. Block-coordinate Frank-Wolfe then finds the next weights from all the planes so far (frankwolfe.go). It is
// held near the best weights by a proximal term, as in a bundle method, since with few large examples it would otherwise
// swing widely, and try models that are slow to solve.
//
// The gain is one more weight, that of the fixed part, so the others are stored times the gain. Without it, the units of
// the fixed part would set the margin, and bias the fit. It is at least 1 over the fixed part's usual cost.
//
// Unlabelled variables take their best labels under the weights being tried, and keep them if those weights are better
// (Yu and Joachims, "Learning Structural SVMs with Latent Variables").
//
// Invariant: the objective of the best weights never rises, unless a heuristic solver had missed a labeling.

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	// The fit ends when no step can gain this share of the objective, or stalledPasses have together gained no more than stalledShare.
	svmTolerance  = 1e-4
	stalledPasses = 6
	stalledShare  = 2e-3
	// A step that gains this share of what the planes promised lets the next be longer by the factor.
	trustedShare, lengthening = 0.3, 3
	// After so many failures in a row, steps get shorter by the factor.
	failuresBorne, shortening = 3, 2
	// The planes get about as much work as the solves, each of which costs this much for each variable, and this much in all.
	workPerVariable, workPerSolve, leastWork = 300, 4e4, 1e7
)

// svm works in scaled coordinates: weight j times the gain and its scale, and last the gain times the fixed part's scale.
type svm struct {
	*learner
	bundle
	fixedScale float64
	hasMoved   bool
	states     []svmState
}

// svmState is what one example keeps from pass to pass.
type svmState struct {
	truth completion // under the best weights
	tried completion // under those of the latest pass
	worst []int32    // the labeling that then broke the margin most
}

// completion is a truth with labels for its unlabelled variables.
type completion struct {
	labels   []int32
	features sparse
}

func (l *learner) fitSVM() error {
	s := &svm{learner: l, states: make([]svmState, len(l.examples))}
	if err := s.begin(); err != nil {
		return err
	}
	if err := s.addPlanes(s.best, 0, len(s.examples)); err != nil {
		return err
	}
	s.keepCompletions(0, len(s.examples))
	if !l.endPass(s.objective(s.best)) {
		return nil
	}
	if err := s.warmUp(); err != nil {
		return err
	}
	// The first step is a fair share of the way so far, or else of length 1.
	const firstShare = 0.25
	s.proximity = s.slope() / max(1, firstShare*floats.Distance(s.best, s.prior, 2))
	for failures := 0; l.Stopped == mrf.Converged; {
		trial, canGain := s.propose(l.ctx, svmTolerance)
		promised := s.objective(s.best) - s.objective(trial)
		if !canGain || s.hasStalled(promised) {
			break
		}
		gained, err := s.try(trial)
		switch {
		case err != nil:
			return err
		case gained > 0 && gained >= trustedShare*promised:
			s.proximity, failures = s.proximity/lengthening, 0
		case gained > 0:
			failures = 0
		case failures+1 < failuresBorne || !s.hasMoved:
			failures++
		default:
			s.proximity, failures = s.proximity*shortening, 0
		}
	}
	return nil
}

// try makes a pass at a point, keeps the point if it is the best, and returns what it gains.
func (s *svm) try(point []float64) (gained float64, err error) {
	if err := s.addPlanes(point, 0, len(s.examples)); err != nil {
		return 0, err
	}
	gained = s.objective(s.best) - s.objectiveAsTried(point)
	if gained > 0 {
		s.best, s.Weights, s.hasMoved = point, s.weights(point), true
		s.keepCompletions(0, len(s.examples))
	}
	s.endPass(s.objective(s.best))
	return gained, nil
}

// warmUp takes a step after each batch of examples, and tries the mean of the points so met, while that gains much.
// With many examples and many weights, one such pass does the work of dozens at one point.
func (s *svm) warmUp() error {
	const fewestBatches, mostBatches, leastBatch, worthwhile = 4, 32, 8, 0.1
	count := len(s.examples)
	batches := min(count/leastBatch, mostBatches)
	if batches < fewestBatches {
		return nil
	}
	s.placePoint()
	for round := 0; s.Stopped == mrf.Converged; round++ {
		mean := make([]float64, len(s.best))
		for batch := range batches {
			from, to := batch*count/batches, (batch+1)*count/batches
			if err := s.addPlanes(s.point, from, to); err != nil {
				return err
			}
			if s.keepCompletions(from, to) {
				s.placePoint()
			}
			for _, planes := range s.blocks[from:to] {
				s.step(planes)
			}
			floats.AddScaled(mean, 1/float64(batches), s.point)
		}
		gained, err := s.try(s.clipped(mean))
		if err != nil || round > 0 && gained < worthwhile*s.objective(s.best) {
			return err
		}
	}
	return nil
}

// hasStalled is never true at the start, which may be a corner where all labelings tie, and which many passes take to leave.
func (s *svm) hasStalled(promised float64) bool {
	last := len(s.Trace) - 1
	if last < stalledPasses || !s.hasMoved {
		return false
	}
	return max(promised, math.Abs(s.Trace[last-stalledPasses]-s.Trace[last])) <= stalledShare*s.Trace[last]
}

func (s *svm) begin() error {
	err := s.each(func(i, threads int) (err error) {
		s.states[i].truth.labels, err = s.completed(&s.examples[i], threads)
		return err
	})
	if err != nil {
		return err
	}
	magnitude, variables := 0.0, 0
	for i, example := range s.examples {
		_, own := example.Energy.Fixed().Score(s.states[i].truth.labels)
		magnitude, variables = magnitude+own, variables+len(example.Truth)
	}
	s.fixedScale = 1
	if magnitude > 0 {
		s.fixedScale = magnitude / float64(variables)
	}
	for j, scale := range s.scales {
		low, high := s.Signs[j].bounds()
		s.low, s.high = append(s.low, low), append(s.high, high)
		s.prior, s.best = append(s.prior, s.Start[j]*scale/s.fixedScale), append(s.best, s.Weights[j]*scale/s.fixedScale)
	}
	s.low, s.high, s.prior, s.best = append(s.low, 1), append(s.high, math.Inf(1)), append(s.prior, 1), append(s.best, 1)
	s.regularisation, s.blocks = s.Regularisation, newBlocks(len(s.examples))
	s.work = max(leastWork, workPerVariable*float64(variables)+workPerSolve*float64(len(s.examples)))
	return s.each(func(i, _ int) (err error) {
		s.states[i].truth.features, err = s.features(i, s.states[i].truth.labels)
		return err
	})
}

func (s *svm) gain(point []float64) float64 { return point[len(point)-1] / s.fixedScale }

func (s *svm) weights(point []float64) []float64 {
	weights := make([]float64, len(s.scales))
	for j, scale := range s.scales {
		weights[j] = point[j] / (scale * s.gain(point))
	}
	return weights
}

// features returns the vector whose product with a point is the gain times a labeling's energy.
func (s *svm) features(example int, labels []int32) (sparse, error) {
	sum, energy := s.accumulator(), s.examples[example].Energy
	defer s.accumulators.Put(sum)
	err := energy.Features(s.ctx, labels, func(j int32, amount, _ float64) { sum.add(j, amount) })
	sum.add(int32(len(s.scales)), energy.Fixed().Energy(labels)/s.fixedScale)
	features := sum.appendTo(sparse{})
	for i, j := range features.at {
		if int(j) < len(s.scales) {
			features.values[i] /= s.scales[j]
		}
	}
	return features, err
}

// addPlanes finds the labeling that breaks the margin most at a point, for the examples from..to-1.
func (s *svm) addPlanes(point []float64, from, to int) error {
	weights, margin := s.weights(point), 1/s.gain(point)
	return s.eachOf(from, to, func(i, threads int) error {
		example, state := &s.examples[i], &s.states[i]
		m, err := example.Energy.Model(s.ctx, weights, threads)
		if err != nil {
			return err
		}
		if state.tried, err = s.complete(i, m, threads); err != nil {
			return err
		}
		m = withUnaries(m, func(v int32, costs []float64) {
			if label := example.Truth[v]; label != Unlabelled {
				costs[label] += margin
			}
		})
		if state.worst, err = s.solve(m, lower(m, state.tried.labels, state.worst), threads); err != nil {
			return err
		}
		features, err := s.features(i, state.worst)
		if err == nil {
			s.blocks[i].add(float64(example.mistakes(state.worst)), state.truth.features.minus(features, sparse{}))
		}
		return err
	})
}

// lower returns the labeling with the lower energy. The second may be nil.
func lower(m *mrf.Model, first, second []int32) []int32 {
	if second != nil && m.Energy(second) < m.Energy(first) {
		return second
	}
	return first
}

// complete gives an example's unlabelled variables their best labels in a model.
func (s *svm) complete(i int, m *mrf.Model, threads int) (best completion, err error) {
	example, earlier := &s.examples[i], s.states[i].truth
	if !example.isPartial() {
		return earlier, nil
	}
	if best.labels, err = s.solve(example.clamped(m), earlier.labels, threads); err != nil {
		return best, err
	}
	best.features, err = s.features(i, best.labels)
	return best, err
}

// objectiveAsTried returns the objective at the point of the latest pass, with the truths as they are completed there.
func (s *svm) objectiveAsTried(point []float64) float64 {
	objective := s.objective(point)
	for _, state := range s.states {
		objective -= state.truth.features.dot(point) - state.tried.features.dot(point)
	}
	return objective
}

// keepCompletions makes the latest pass's completions the truths of some examples, and reports whether any has changed.
func (s *svm) keepCompletions(from, to int) (changed bool) {
	for i := from; i < to; i++ {
		state := &s.states[i]
		if !slices.Equal(state.truth.labels, state.tried.labels) {
			s.blocks[i].shift(state.truth.features.minus(state.tried.features, sparse{}))
			state.truth, changed = state.tried, true
		}
	}
	return changed
}

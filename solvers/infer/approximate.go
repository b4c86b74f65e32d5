package infer

import (
	"errors"
	"fmt"
	"math"

	"github.com/quench-mrf/quench/solvers/infer/internal/belief"
	"github.com/quench-mrf/quench/solvers/infer/internal/chain"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// mostListedPairs is the most pairs of dense terms that Auto lists as edges. Past that, a sweep is too slow to be of use.
const mostListedPairs = 1 << 21

// run chooses the method.
func (j *job) run() (*Result, error) {
	isDense := j.model.DensePairs() > mostListedPairs
	if j.Method == MeanField || j.Method == Auto && isDense {
		if j.Method == Auto {
			j.note("the model has dense terms over %d pairs, which only mean field can afford", j.model.DensePairs())
		}
		return j.withDraws(j.meanField())
	}
	var err error
	if j.model, err = j.model.Listed(j.Threads); err != nil {
		return nil, err
	}
	switch j.Method {
	case Gibbs, Tempering:
		return j.sample()
	case BP:
		return j.withDraws(j.onlyPropagate())
	}
	e, err := j.prepare()
	if err == nil && j.Method == Importance {
		return e.onlyImportance()
	}
	if err == nil {
		var result *Result
		if result, err = e.solve(); err == nil {
			return result, nil
		}
	}
	if _, isTooWide := errors.AsType[tooWide](err); !isTooWide || j.Method != Auto {
		return nil, err
	}
	j.note("%v", err)
	return j.approximate(e)
}

// approximate tries the methods that suit a model, which may have no elimination, and returns the best of their answers.
func (j *job) approximate(e *elimination) (*Result, error) {
	var weighted *Result
	if e != nil {
		var suffices bool
		var err error
		if weighted, suffices, err = e.tryImportance(); suffices || err != nil {
			return weighted, err
		}
	}
	if !mrf.Affords(j.model, chain.Bytes(j.model, fewestChains)) {
		j.note("there is no room for a sampler")
		return j.withDraws(j.meanField())
	}
	var propagated *Result
	if belief.Accepts(j.model) == nil && mrf.Affords(j.model, belief.Bytes(j.model)+chain.Bytes(j.model, fewestChains)) {
		propagated = j.propagate(propagationShare)
	}
	sampled, err := j.sample()
	switch {
	case err != nil && isUsable(weighted):
		return weighted, nil
	case err != nil:
		return nil, err
	case weighted != nil:
		sampled = betterOf(weighted, sampled)
	}
	if propagated != nil && propagated.Stopped == mrf.Converged && sampled.isNoisierThan(propagated) {
		return combine(propagated, sampled), nil
	}
	return sampled, nil
}

// isUsable reports whether importance sampling has drawn enough that its errors mean something.
func isUsable(weighted *Result) bool {
	const fewest = 5
	return weighted != nil && weighted.Mixing != nil && weighted.Mixing.EffectiveSamples >= fewest
}

// betterOf takes the marginals and log Z each from the sampler with the smaller error, and the bounds of both.
func betterOf(weighted, chained *Result) *Result {
	best, logZ := chained, chained.LogZ
	if isUsable(weighted) && !(chained.LogZ.Error <= weighted.LogZ.Error) {
		logZ = weighted.LogZ
	}
	if isUsable(weighted) && (weighted.MarginalError < chained.MarginalError || weighted.Mixing.Mixed && !chained.Mixing.Mixed) {
		best = weighted
	}
	if logZ != best.LogZ && isUsable(weighted) {
		best.Notes = append(best.Notes, fmt.Sprintf("both importance sampling and %s ran, and log Z is from the other", chained.Method))
	}
	best.LogZ, best.Bounds = logZ, intersect(weighted.Bounds, chained.Bounds)
	return best
}

// isNoisierThan reports whether a sampler's marginals are likely further from the truth than some that chance has no part
// in. The squared distance between the two is about the sum of their squared errors, of which the sampler knows its own.
func (r *Result) isNoisierThan(steady *Result) bool {
	const allowed = 4 // standard errors by which a log Z that is to be believed may fall short
	distance := 0.0
	for i, p := range r.Marginals {
		distance += (p - steady.Marginals[i]) * (p - steady.Marginals[i])
	}
	return distance < 2*r.squaredError && steady.LogZ.Value >= max(r.LogZ.Value-allowed*r.LogZ.Error, r.Bounds.Low)
}

// combine gives belief propagation's marginals what only a sampler has.
func combine(propagated, sampled *Result) *Result {
	const consistent = 2 // standard errors
	r := *sampled
	r.Method, r.Marginals = propagated.Method, propagated.Marginals
	source := "log Z, the expectations and the samples"
	if apart := math.Abs(propagated.LogZ.Value - r.LogZ.Value); apart <= consistent*r.LogZ.Error {
		r.LogZ, source = Estimate{propagated.LogZ.Value, math.Hypot(apart, r.LogZ.Error)}, "the errors, the expectations and the samples"
	}
	r.Notes = append(r.Notes, fmt.Sprintf("belief propagation agrees with %s within the latter's noise, and gave the marginals; %s are from %[1]s",
		sampled.Method, source))
	return &r
}

// withDraws completes marginals with what needs whole labelings. Those come from chains, or else site by site.
func (j *job) withDraws(r *Result, err error) (*Result, error) {
	if err != nil || j.Statistics == nil && j.Samples == 0 && len(j.Scopes) == 0 {
		return r, err
	}
	if j.model.DensePairs() > 0 || !mrf.Affords(j.model, chain.Bytes(j.model, fewestChains)) {
		j.drawSiteBySite(r)
		return r, nil
	}
	sampled, err := j.sample()
	if err != nil {
		return nil, err
	}
	r.Samples, r.Expectations, r.Joints, r.Mixing, r.Energy = sampled.Samples, sampled.Expectations, sampled.Joints, sampled.Mixing, sampled.Energy
	r.Bounds = intersect(r.Bounds, sampled.Bounds)
	r.Notes = append(append(r.Notes, sampled.Notes...), "the expectations and the samples are from "+sampled.Method)
	return r, nil
}

package alternatives

// A query keeps what is known, and counts the steps. As in package search, a stage that the clock or an interrupt cuts
// short is dropped whole, and a solve keeps its finished steps. So the number of steps repeats any run.

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// The work of a solve is estimated from its steps and the size of its model, in units of about a nanosecond.
const workPerStep, workPerNumber = 500_000, 200

type query struct {
	Solver
	ctx      context.Context
	model    *mrf.Model
	settings mrf.Settings
	began    time.Time

	round    int
	effort   effort
	steps    int
	work     int64
	cutShort bool // the round's effort ended something that more would have carried on
	err      error

	labels            []int32 // the best; never changed in place
	energy, magnitude float64
	claim             float64 // the best bound, before the model's precision is allowed for
	trace             []mrf.Point
	notes             []string // of the latest solve of the whole model

	list     list
	flipped  []int32 // the labeling whose neighbours the list has seen
	wasShort bool    // small changes could not fill the list
	bounds   bounds
	enough   float64 // a bound need be no higher than this, where it serves only the list

	// What tighten keeps from round to round.
	uppers        []float64 // for each label, the least energy that it has seen with it
	raisedBy      string    // its latest kind of solve
	marginsAreMet bool      // the least bound of each variable's other labels is exact
}

func newQuery(ctx context.Context, s Solver, m *mrf.Model, settings mrf.Settings, began time.Time) (*query, error) {
	q := &query{Solver: s, ctx: ctx, model: m, settings: settings, began: began, steps: 1, claim: search.NoBound(), enough: math.Inf(1)}
	q.list = list{length: max(s.Solutions, 1), apart: max(s.Apart, 1)}
	if settings.Start == nil {
		q.labels = m.CheapestLabelsOn(settings.Threads)
	} else if err := m.CheckLabels(settings.Start); err != nil {
		return nil, fmt.Errorf("start: %w", err)
	} else {
		q.labels = slices.Clone(settings.Start)
	}
	q.energy, q.magnitude = m.ScoreOn(settings.Threads, q.labels)
	q.list.add(mrf.Solution{Labels: q.labels, Energy: q.energy})
	q.record(mrf.Point{Energy: q.energy, Bound: q.claim}, q.steps, q.labels)
	return q, nil
}

func (q *query) halted() bool { return q.ctx.Err() != nil }

func (q *query) outOfSteps() bool { return q.settings.Steps > 0 && q.steps >= q.settings.Steps }

func (q *query) continues() bool { return q.err == nil && !q.outOfSteps() && !q.halted() }

// stage runs a step that is no solve, and reports whether it ended. If not, the body may be running still, so it must
// write only what is then dropped.
func (q *query) stage(body func(*search.Meter)) bool {
	if !q.continues() || !search.RunTask(q.ctx, body) {
		return false
	}
	q.steps++
	return true
}

// solve minimises a model with the round's effort. It returns nil if the query has ended.
func (q *query) solve(m *mrf.Model, start []int32, progress func(mrf.Progress)) *mrf.Result {
	if !q.continues() {
		return nil
	}
	settings := mrf.Settings{
		Start: start, Seed: q.settings.Seed, Threads: q.settings.Threads, Workers: q.settings.WorkerCount(),
		Steps: q.effort.steps, EndsWhenStalled: q.round <= fullRound, Progress: progress,
	}
	if left := q.settings.Steps - q.steps; left > 0 && (settings.Steps == 0 || left < settings.Steps) {
		settings.Steps = left
	}
	solver := q.Finder
	if q.round > fullRound {
		settings.Seed += uint64(q.round)
		if q.Prover != nil && q.Prover.Accepts(m) == nil {
			solver = q.Prover
		}
	}
	result, err := solver.Solve(q.ctx, m, settings)
	if err != nil {
		q.err = err
		return nil
	}
	q.steps += result.Steps
	q.work += workPerStep*int64(result.Steps) + workPerNumber*int64(sizeOf(m))
	q.cutShort = q.cutShort || result.Stopped == mrf.StepsDone
	return result
}

// solveWhole works on the best labeling.
func (q *query) solveWhole() {
	start, before := q.labels, q.steps
	if q.round == quickRound {
		start = q.settings.Start // solvers take none for a sign to make their own
	}
	result := q.solve(q.model, start, func(p mrf.Progress) {
		if last := q.trace[len(q.trace)-1]; p.Energy < last.Energy || p.Energy == last.Energy && p.Bound > last.Bound {
			q.record(mrf.Point{Energy: p.Energy, Bound: max(p.Bound, last.Bound)}, before+p.Steps, p.Labels)
		}
	})
	if result == nil {
		return
	}
	if math.IsInf(q.energy, 1) {
		q.labels = result.Labels // the latest attempt says more than the first
	}
	q.notes = result.Notes
	q.offer(result.Labels)
	q.raise(result.Bound)
}

// offer scores a labeling, and keeps it if it belongs in the list. The caller must not change it afterwards.
func (q *query) offer(labels []int32) (energy float64) {
	energy, magnitude := q.model.ScoreOn(q.settings.Threads, labels)
	if energy < q.energy && q.list.settled == 0 {
		q.labels, q.energy, q.magnitude = labels, energy, magnitude
		q.raise(min(q.claim, energy))
	}
	q.list.add(mrf.Solution{Labels: labels, Energy: energy})
	return energy
}

// raise takes a bound on the whole model, and records any gain.
func (q *query) raise(bound float64) {
	q.claim = max(q.claim, bound)
	if q.claim >= q.below(q.energy) {
		q.claim = q.energy
	}
	sound, _ := q.model.SoundBound(q.claim)
	if last := q.trace[len(q.trace)-1]; q.energy < last.Energy || sound > last.Bound {
		q.record(mrf.Point{Energy: min(q.energy, last.Energy), Bound: sound}, q.steps, q.labels)
	}
}

// below returns the energy that a labeling must be under to beat one of this energy by more than rounding.
func (q *query) below(energy float64) float64 {
	if math.IsInf(energy, 0) {
		return energy
	}
	return energy - mrf.ProofTolerance*(q.magnitude+math.Abs(energy-q.energy))
}

func (q *query) record(point mrf.Point, steps int, labels []int32) {
	point.Seconds = time.Since(q.began).Seconds()
	q.trace = append(q.trace, point)
	if q.settings.Progress != nil {
		q.settings.Progress(mrf.Progress{Point: point, Steps: steps, Labels: labels})
	}
}

func (q *query) result() *mrf.Result {
	// The run may have ended soon after a better labeling. A notebook's functions cannot be called after an interrupt.
	isOpen := q.Solutions > 1 && q.Apart <= 1 && !q.isListProved() && !math.IsInf(q.energy, 1)
	if isOpen && q.steps > 1 && !q.model.CallsFunctions() {
		q.offerFlips()
	}
	r := &mrf.Result{Labels: q.labels, Energy: q.energy, Steps: q.steps, Trace: q.trace, Notes: q.notes, Stopped: q.stopped()}
	bound, reason := q.model.SoundBound(q.claim)
	if reason != "" && !slices.Contains(r.Notes, reason) {
		r.Notes = append(r.Notes, reason)
	}
	r.Bound, r.Status = bound, mrf.StatusOf(q.energy, bound)
	if q.Solutions > 0 {
		_, doubt := q.model.SoundBound(q.list.limit())
		r.Solutions, r.Proved = append([]mrf.Solution{}, q.list.chosen...), q.isListProved() && reason == "" && doubt == ""
	}
	if q.MinMarginals {
		r.MinMarginals, r.Exact = q.minMarginals(bound)
		r.Notes = append(r.Notes, q.notesOnMinMarginals(r)...)
	}
	r.Seconds = time.Since(q.began).Seconds()
	return r
}

func (q *query) stopped() mrf.Stopped {
	switch {
	case q.isComplete():
		return mrf.Converged
	case q.outOfSteps():
		return mrf.StepsDone
	case !q.halted() && math.IsInf(q.energy, 1):
		return mrf.Stalled
	}
	return mrf.StoppedBy(q.ctx)
}

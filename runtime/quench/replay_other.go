package quench

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/quench-mrf/quench/internal/record"
)

// Another build takes other steps, so its runs cannot be repeated. What they claim can still be checked.

// estimateErrors is how many standard errors an estimated energy may be off. Another build may sample other pairs.
const estimateErrors = 5

// confirm checks a result that this build need not repeat.
func (r replay) confirm(instance *Instance, options []Option) (*Result, error) {
	if r.stored.Labels != nil && (!math.IsInf(r.stored.Energy, 1) || r.Solver == "") {
		return r.rescore(instance, options)
	}
	return r.solveAnew(instance, options)
}

// rescore checks that the stored labeling has the stored energy. That says nothing of the stored bound, so the result has none.
func (r replay) rescore(instance *Instance, options []Option) (*Result, error) {
	var asked request
	if err := asked.apply(options); err != nil {
		return nil, err
	}
	if hashLabels(r.stored.Labels) != r.Labels {
		return nil, errEditedLabels
	}
	result, err := instance.Evaluate(r.stored)
	if err != nil {
		return nil, fmt.Errorf("the stored labeling does not fit the model: %w", err)
	}
	size := result.termSize()
	noise := estimateErrors * (result.EnergyError + r.stored.EnergyError)
	if record.Exceeds(result.Energy-noise, r.stored.Energy, size) || record.Exceeds(r.stored.Energy-noise, result.Energy, size) {
		return nil, fmt.Errorf("the stored labeling has the energy %v, but %s stored %v", result.Energy, r.author(), r.stored.Energy)
	}
	result.Replayed = fmt.Sprintf("rescored the labeling that %s stored: it has the stored energy", r.author())
	if noise > 0 {
		result.Replayed += ", within the error of the estimate"
	}
	if !math.IsInf(r.stored.Bound, -1) {
		result.Notes = append(result.Notes, fmt.Sprintf("the stored status %s and bound %v were not checked", r.stored.Status, r.stored.Bound))
	}
	for _, name := range slices.Sorted(maps.Keys(r.stored.Reports)) {
		was, now := r.stored.Reports[name], result.Reports[name]
		if !isNotFinite(was) && !record.Near(was, now, record.BetweenBuilds) {
			result.Notes = append(result.Notes, fmt.Sprintf("the report %s was stored as %v", name, was))
		}
	}
	if err := r.rescoreSolutions(instance, result); err != nil {
		return nil, err
	}
	// The labeling keeps its history.
	result.Solver, result.Seed, result.Steps, result.Stopped = r.stored.Solver, r.stored.Seed, r.stored.Steps, r.stored.Stopped
	result.Seconds.Solve, result.origin.Evidence = r.stored.Seconds.Solve, r.evidence
	result.origin.Fixed = r.Fixed
	result.origin.read(asked.reads...)
	if err := result.origin.spare(resolve(r.host.Dir, asked.savedAs)); err != nil {
		return nil, err
	}
	return result, nil
}

// solveAnew holds a new run against the stored one. It has the stored limit of time, or of steps if those ended the run.
func (r replay) solveAnew(instance *Instance, options []Option) (*Result, error) {
	if r.Time > 0 {
		options = append(options, Time(time.Duration(r.Time*float64(time.Second))))
	} else if r.stored.Stopped != "converged" && r.stored.Stopped != "stalled" {
		options = append(options, Steps(r.stored.Steps))
	}
	solver := r.Solver
	if CheckSolver(solver, options...) != nil { // an option is gone, or it was a solver in Go
		solver = DefaultSolver
	}
	result, err := instance.Solve(solver, options...)
	if err != nil {
		return nil, err
	}
	if result.Stopped == "interrupted" {
		return nil, context.Canceled
	}
	stored, found := record.Outcome{Energy: r.stored.Energy, Bound: r.stored.Bound}, record.Outcome{Energy: result.Energy, Bound: result.Bound}
	stored.Energy, found.Energy = stored.Energy+estimateErrors*r.stored.EnergyError, found.Energy+estimateErrors*result.EnergyError
	if contradiction := record.Contradiction(stored, found, result.termSize()); contradiction != "" {
		return nil, fmt.Errorf("the result of %s is wrong: %s", r.author(), contradiction)
	}
	result.Replayed = fmt.Sprintf("checked the energy %v that %s stored against a new run's bound %v: they agree", r.stored.Energy, r.author(), found.Bound)
	if math.IsInf(found.Bound, -1) {
		result.Replayed = fmt.Sprintf("the energy %v that %s stored could not be checked: there is no labeling to rescore, and a new run gives no bound",
			r.stored.Energy, r.author())
	}
	return result, nil
}

func (r replay) author() string {
	if r.Build == running() {
		return "this build"
	}
	return r.Beside(running())
}

// termSize is the scale of the rounding in the energy.
func (r *Result) termSize() (size float64) {
	for _, name := range slices.Sorted(maps.Keys(r.Terms)) {
		if energy := r.Terms[name]; !isNotFinite(energy) {
			size += math.Abs(energy)
		}
	}
	return size
}

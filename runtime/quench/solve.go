package quench

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/solvers/mrf"
)

func (in *Instance) solve(p *plan) (result *Result, err error) {
	defer recoverInto(&err)
	host, settings := in.model.host, p.settings
	if p.quiet {
		host = &Host{Dir: host.Dir}
	}
	if err := in.checkSavable(p.savedAs); err != nil {
		return nil, err
	}
	origin := in.provenance()
	origin.Solver, origin.Time = p.full, settings.Time.Seconds()
	origin.read(slices.Concat(p.reads, fileOfLabeling(p.start, host.Dir))...)
	model, err := in.observed(host, p.request, origin)
	if err != nil {
		return nil, err
	}
	if p.start != nil {
		if settings.Start, err = in.labeling(p.start); err != nil {
			return nil, fmt.Errorf("start: %w", err)
		}
		origin.Start = slices.Clone(settings.Start)
	}
	if err := origin.spare(resolve(host.Dir, p.savedAs)); err != nil {
		return nil, err
	}
	settings, solved := in.announce(host, p, origin, settings)
	found, err := in.watched(p, model, settings)
	if err != nil {
		return nil, err
	}
	listed, claimed := in.listLabels(found.Labels), mrf.Point{Energy: found.Energy, Bound: found.Bound}
	// An interrupted solve still deserves its figures.
	score, err := in.scoreResult(context.WithoutCancel(p.ctx), found)
	switch {
	case isInterrupt(err):
		score = dsl.Score{}
		found.Notes = append(found.Notes, "the interrupt ended a Go function, so terms and reports are missing")
	case err != nil:
		return nil, err
	default:
		in.compiled.Confirm(found, score)
	}
	result = newResult(found, in.limit())
	result.Notes = append(in.fileNotes(origin), result.Notes...)
	result.Solver, result.Seed, result.origin = publishText(origin.Directory, p.text), int(settings.Seed), origin
	result.Workers = settings.Workers
	in.describe(result, score, listed())
	if err := in.listViolations(context.WithoutCancel(p.ctx), result, model, score); err != nil {
		return nil, err
	}
	confirmed := mrf.Point{Energy: found.Energy, Bound: found.Bound}
	if err := in.addAlternatives(context.WithoutCancel(p.ctx), result, found.Alternatives, claimed, confirmed); err != nil {
		return nil, err
	}
	if found.Status == mrf.Infeasible {
		result.Conflict = in.findConflict(p.ctx, model, found, settings)
	}
	solved(result)
	return result, nil
}

// limit returns the energy from which the model's file counts a labeling as infeasible.
func (in *Instance) limit() float64 {
	if in.model.flat == nil {
		return math.Inf(1)
	}
	return in.model.flat.Limit
}

func newResult(found *mrf.Result, limit float64) *Result {
	r := &Result{
		Energy: found.Energy, EnergyError: found.EnergyError, Bound: found.Bound, Status: string(found.Status), Stopped: string(found.Stopped),
		Steps: found.Steps, Seconds: Seconds{Solve: found.Seconds}, Trace: found.Trace, Notes: found.Notes, Levels: found.Levels,
	}
	if r.Energy >= limit && !math.IsInf(r.Energy, 1) {
		r.Notes = append(r.Notes, fmt.Sprintf("the best labeling costs %v, and the file forbids %v or more", r.Energy, limit))
		r.Energy, r.Status = math.Inf(1), string(mrf.Unknown)
		if r.Bound >= limit {
			r.Bound, r.Status = math.Inf(1), string(mrf.Infeasible)
		} else if found.Stopped == mrf.Converged {
			r.Stopped = string(mrf.Stalled)
		}
	}
	return r
}

func (in *Instance) score(ctx context.Context, labels []int32) (score dsl.Score, err error) {
	defer recoverInto(&err)
	return in.compiled.Score(ctx, labels)
}

func (in *Instance) scoreResult(ctx context.Context, found *mrf.Result) (score dsl.Score, err error) {
	defer recoverInto(&err)
	return in.compiled.ScoreResult(ctx, found)
}

// listedLabels is a labeling as solvers see it and as a result holds it, with the hash of the latter.
type listedLabels struct {
	positions []int32
	values    []int
	hash      string
}

// listLabels starts on a valid labeling, so that it can be scored meanwhile, and returns a function that waits.
func (in *Instance) listLabels(positions []int32) func() listedLabels {
	return alongside(len(positions), func() listedLabels {
		values := make([]int, 0, len(positions))
		for _, variable := range in.compiled.Values(positions) {
			for _, value := range variable.Data {
				values = append(values, int(value))
			}
		}
		return listedLabels{positions, values, hashLabels(values)}
	})
}

// describe fills in what the model says about a labeling.
func (in *Instance) describe(r *Result, score dsl.Score, labels listedLabels) {
	r.EnergyError = max(r.EnergyError, score.EnergyError)
	r.Model, r.dir = in.model.Name(), in.model.host.Dir
	r.Seconds.Load, r.Seconds.Compile = in.seconds.Load, in.seconds.Compile
	r.Terms, r.Reports, r.Params = map[string]float64{}, map[string]float64{}, in.params(r.origin)
	for _, term := range score.Terms {
		r.Terms[term.Name], r.order = term.Value, append(r.order, term.Name)
	}
	for _, report := range score.Reports {
		r.Reports[report.Name], r.order = report.Value, append(r.order, report.Name)
	}
	r.variables, r.Labels, r.positions, r.origin.Labels = in.compiled.Variables(), labels.values, labels.positions, labels.hash
	r.layouts, r.namedByFile = in.layouts(r.variables), in.namedByFile(labels.positions)
	for i, note := range r.Notes {
		r.Notes[i] = publishText(r.origin.Directory, note)
	}
}

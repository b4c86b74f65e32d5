package quench

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/solvers/infer"
)

// Infer binds the params, and describes the distribution exp(-energy / T) / Z: its marginals, log Z, samples, and the
// expectations of the reports. The text names a method, as after `with`: "exact", "gibbs(temperature = 2, time = 5s)".
// The empty text means auto, which is exact wherever that fits. The options are Temperature, Samples, Time, Steps, Seed,
// Threads, Evidence, Fix and Context.
func (m *Model) Infer(args Args, method string, options ...Option) (*Distribution, error) {
	plan, err := m.planInferenceText(method, options)
	if err != nil {
		return nil, err
	}
	instance, err := m.bind(args, plan.request)
	if err != nil {
		return nil, err
	}
	return instance.infer(plan)
}

// Infer describes the distribution, as Model.Infer does.
func (in *Instance) Infer(method string, options ...Option) (*Distribution, error) {
	plan, err := in.model.planInferenceText(method, options)
	if err != nil {
		return nil, err
	}
	if in, err = in.current(); err != nil {
		return nil, err
	}
	return in.infer(plan)
}

func (in *Instance) infer(p *plan) (d *Distribution, err error) {
	defer recoverInto(&err)
	host, origin := in.model.host, in.provenance()
	origin.Solver, origin.Time = p.full, p.settings.Time.Seconds()
	origin.read(p.reads...)
	model, err := in.observed(host, p.request, origin)
	if err != nil {
		return nil, err
	}
	for _, path := range p.outputs {
		if err := checkDistributionFits(resolve(host.Dir, path), origin, in.compiled.Variables()); err != nil {
			return nil, err
		}
	}
	ctx, fail := context.WithCancelCause(p.ctx)
	defer fail(nil)
	query := infer.Query{
		Temperature: p.temperature, Method: p.method, Samples: p.samples,
		Seed: p.settings.Seed, Time: p.settings.Time, Steps: p.settings.Steps, Threads: p.settings.Threads,
	}
	compiled, hasTerms := in.compiled.(*dsl.Compiled)
	var reports []string
	if hasTerms {
		reports = compiled.ReportNames()
	}
	if len(reports) > 0 {
		if query.Statistics, err = reportStatistics(compiled, len(reports), fail); err != nil {
			return nil, err
		}
	}
	found, err := infer.Run(ctx, model, query)
	switch {
	case hasTerms && compiled.Err() != nil:
		return nil, compiled.Err()
	case ctx.Err() != nil && p.ctx.Err() == nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, err
	}
	d = in.newDistribution(found, p, origin)
	d.order = reports
	for i, name := range reports {
		d.Reports[name], d.ReportErrors[name] = found.Expectations[i].Value, found.Expectations[i].Error
	}
	return d, nil
}

// reportStatistics measures the reports. One that fails ends the inference with its error.
func reportStatistics(compiled *dsl.Compiled, count int, fail func(error)) (*infer.Statistics, error) {
	// An interrupt ends the inference between two labelings, so that what has been measured can be kept.
	newReporter := func() (*dsl.Reporter, error) { return compiled.NewReporter(context.Background()) }
	first, err := newReporter()
	if err != nil {
		return nil, err
	}
	var idle sync.Pool
	idle.Put(first)
	measure := func(labels []int32, values []float64) {
		var err error
		reporter, isIdle := idle.Get().(*dsl.Reporter)
		if !isIdle {
			reporter, err = newReporter()
		}
		if err == nil {
			err = reporter.Evaluate(labels, values)
		}
		if err != nil {
			fail(err)
			return
		}
		idle.Put(reporter)
	}
	return &infer.Statistics{Count: count, Work: first.Work, Measure: measure}, nil
}

func (in *Instance) newDistribution(found *infer.Result, p *plan, origin *provenance) *Distribution {
	d := &Distribution{
		Exact: found.Exact, Method: found.Method, Temperature: p.temperature,
		LogZ: found.LogZ.Value, LogZError: found.LogZ.Error, LogZLower: found.Bounds.Low, LogZUpper: found.Bounds.High,
		Energy: found.Energy.Value, EnergyError: found.Energy.Error, MarginalError: found.MarginalError, Mixing: found.Mixing,
		Reports: map[string]float64{}, ReportErrors: map[string]float64{}, Params: in.params(origin),
		Model: in.model.Name(), Seed: int(p.settings.Seed), Stopped: string(found.Stopped),
		Seconds: Seconds{Load: in.seconds.Load, Compile: in.seconds.Compile, Solve: found.Seconds},
		Notes:   slices.Concat(in.fileNotes(origin), found.Notes),

		variables: in.compiled.Variables(), marginals: in.byLabel(found.Marginals, 0), dir: in.model.host.Dir, origin: origin,
	}
	d.layouts, d.samples = in.layouts(d.variables), in.sampleValues(found.Samples)
	if file := in.model.flat; file != nil {
		d.fileNames = file.Names
		if counts := file.Model.LabelCounts(); len(counts) > 0 && int(slices.Min(counts)) < file.Model.MaxLabels() {
			d.counts = counts
		}
		if !math.IsInf(file.Limit, 1) && file.Model.Ceiling() >= file.Limit {
			d.Notes = append(d.Notes, fmt.Sprintf("the file forbids an energy of %v or more, and here only a single cost of that size forbids a labeling", file.Limit))
		}
	}
	return d
}

// params returns each param that is a number, and the path of each that came from a file.
func (in *Instance) params(origin *provenance) map[string]any {
	params := map[string]any{}
	for name, source := range origin.Data {
		if source.Path != "" {
			params[name] = source.Path
		}
	}
	maps.Copy(params, mapValues(in.compiled.Numbers(), func(number float64) any { return number }))
	return params
}

// sampleValues returns the label values of each variable, with the samples along a first axis.
func (in *Instance) sampleValues(samples [][]int32) (arrays []Array) {
	for i, sample := range samples {
		for k, values := range in.compiled.Values(sample) {
			if i == 0 {
				arrays = append(arrays, array.New(append([]int{len(samples)}, values.Shape...)...))
			}
			copy(arrays[k].Data[i*len(values.Data):], values.Data)
		}
	}
	return arrays
}

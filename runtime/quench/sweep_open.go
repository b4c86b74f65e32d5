package quench

import (
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/quench-mrf/quench/dsl"
	"github.com/quench-mrf/quench/solvers/format"
)

// A sweep opens its models and problems in two stages. The first is just enough to tell which runs the journal has.
// The second, which parses a large file or compiles, happens only if one is missing.

type openSource struct {
	key     string
	outline *Model // has the params and the default solver
	model   func() (*Model, error)
	solvers []plannedSolver
}

type plannedSolver struct {
	plan *plan
	key  string
	err  error
}

type openProblem struct {
	key      string
	solvers  []plannedSolver
	instance func() (*Instance, error)
}

func (s *sweep) openSource(source modelSource) (*openSource, error) {
	open, err := s.outline(source)
	if err != nil {
		return nil, err
	}
	for _, text := range s.solvers {
		var solver plannedSolver
		if solver.plan, solver.err = open.outline.planText(text, s.options); solver.err == nil {
			solver.key = s.keys.solver(solver.plan, open.outline.host.Dir)
		}
		open.solvers = append(open.solvers, solver)
	}
	return open, nil
}

func (s *sweep) outline(source modelSource) (open *openSource, err error) {
	model := source.model
	if path := resolve(s.host.Dir, source.name); model == nil && format.Known(path) {
		return s.outlineFlat(path), nil
	} else if model == nil {
		if model, err = s.host.load(path, ""); err != nil {
			return nil, err
		}
	}
	return &openSource{key: s.keys.model(model, source.namesake), outline: model, model: func() (*Model, error) { return model, nil }}, nil
}

func (s *sweep) outlineFlat(path string) *openSource {
	outline := &Model{host: s.host, origin: modelOrigin{Name: filepath.Base(path), Path: path, Hash: hashFile(path)}}
	return &openSource{key: s.keys.model(outline, 0), outline: outline, model: sync.OnceValues(func() (*Model, error) {
		model, err := s.host.loadFlat(path)
		if err == nil && model.origin.Hash != outline.origin.Hash {
			return nil, fmt.Errorf("%s changed while the sweep read it", path)
		}
		return model, err
	})}
}

func (s *sweep) openProblem(source *openSource, args Args) (*openProblem, error) {
	began, r := time.Now(), request{ctx: s.ctx}
	r.settings.Threads = s.cores
	values, err := source.outline.values(args, r)
	if err != nil {
		return nil, err
	}
	loading := time.Since(began)
	compile := func() (instance *Instance, err error) {
		defer recoverInto(&err)
		model, err := source.model()
		if err != nil {
			return nil, err
		}
		if instance, err = model.bind(mapValues(values, func(value dsl.Value) any { return value }), r); err == nil {
			instance.seconds.Load += loading.Seconds()
		}
		return instance, err
	}
	return &openProblem{key: source.key + s.keys.data(values), solvers: source.solvers, instance: sync.OnceValues(compile)}, nil
}

package solvers

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Func makes a solver of a function that improves a labeling. It is called once in a solve, never by two solves at
// once, and may change its argument. A worse labeling is ignored.
func Func(name string, improve func(m *mrf.Model, labels []int32, seed uint64) []int32) mrf.Solver {
	return &funcSolver{name: name, improve: improve}
}

type funcSolver struct {
	name    string
	improve func(m *mrf.Model, labels []int32, seed uint64) []int32
	turn    sync.Mutex
}

func (s *funcSolver) Name() string           { return s.name }
func (*funcSolver) Accepts(*mrf.Model) error { return nil }

func (s *funcSolver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	run, err := search.Begin(ctx, s, m, settings)
	if err != nil {
		return nil, err
	}
	if !run.Continues() {
		return run.Result(), nil
	}
	s.turn.Lock()
	defer s.turn.Unlock()
	labels := s.improve(m, slices.Clone(run.Best()), settings.Seed)
	if err = m.CheckLabels(labels); err != nil {
		run.Result()
		return nil, fmt.Errorf("the solver %s returned a bad labeling: %w", s.name, err)
	}
	run.Step(labels, search.NoBound())
	return run.Result(), nil
}

// WithSteps returns the solver with a fixed number of steps for each solve, as an inner solver may have.
func WithSteps(solver mrf.Solver, steps int) mrf.Solver { return steppedSolver{solver, steps} }

type steppedSolver struct {
	mrf.Solver
	steps int
}

func (s steppedSolver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	settings.Steps = s.steps
	return s.Solver.Solve(ctx, m, settings)
}

func (s steppedSolver) Footprint(m *mrf.Model) mrf.Footprint { return mrf.FootprintOf(s.Solver, m) }

package solvers

import (
	"context"
	"slices"
	"testing"

	"github.com/quench-mrf/quench/solvers/icm"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// deaf takes one good step, is interrupted, and then does not notice until it is released.
type deaf struct {
	icm.Solver
	interrupt context.CancelFunc
	release   chan struct{}
}

func (d deaf) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	run, err := search.Begin(ctx, d, m, settings)
	if err != nil {
		return nil, err
	}
	run.Step(m.CheapestLabels(), -1)
	d.interrupt()
	<-d.release
	return run.Result(), nil
}

func TestASolverThatMissesAnInterruptIsNotWaitedFor(t *testing.T) {
	const n = 200_000
	b := mrf.NewBuilder(slices.Repeat([]int32{2}, n))
	for v := range int32(n) {
		b.AddUnary(v, []float64{1, 0})
	}
	m, _ := b.Build()
	ctx, interrupt := context.WithCancel(t.Context())
	solver := deaf{interrupt: interrupt, release: make(chan struct{})}
	defer close(solver.release)
	r, err := WithDeadline(solver).Solve(ctx, m, mrf.Settings{Start: make([]int32, n)})
	if err != nil || r.Energy != 0 || m.Energy(r.Labels) != 0 || r.Bound != -1 || r.Steps != 2 || r.Stopped != mrf.Interrupted || r.Status != mrf.Feasible {
		t.Errorf("energy %v, bound %v, %d steps, %s, %s: %v", r.Energy, r.Bound, r.Steps, r.Stopped, r.Status, err)
	}
}

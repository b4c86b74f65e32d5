package solvers

import (
	"context"
	"sync"
	"time"

	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	// grace is how long a solver may take to notice that its time is up.
	grace = 15 * time.Millisecond
	// slowBytes is the size of model from which one pass over it may take longer than that.
	slowBytes = 4 << 20
)

// WithDeadline returns the solver with its time limit and interrupts kept on a model of any size. A solver that is deep in
// one pass when they come is not waited for: its step would be dropped anyway, so the result is that of its last gain,
// and the pass ends in the background. Users' own functions must not run then, so give it no solver that calls one.
func WithDeadline(solver mrf.Solver) mrf.Solver {
	if findsAlternatives(solver) {
		return solver // its last gain is not all of its result, so it keeps the deadline itself
	}
	return withDeadline{solver}
}

type withDeadline struct{ mrf.Solver }

func (p withDeadline) Footprint(m *mrf.Model) mrf.Footprint { return mrf.FootprintOf(p.Solver, m) }

type outcome struct {
	result *mrf.Result
	err    error
	panic  any
}

func (p withDeadline) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	if m.Bytes() < slowBytes || m.CallsFunctions() {
		return p.Solver.Solve(ctx, m, settings)
	}
	began, log, ended := time.Now(), newGainLog(settings.Progress), make(chan outcome, 1)
	if settings.Time > 0 {
		var release context.CancelFunc
		ctx, release = context.WithTimeout(ctx, settings.Time)
		defer release()
	}
	settings.Progress = log.record
	go func() {
		var o outcome
		defer func() {
			o.panic = recover()
			ended <- o
		}()
		o.result, o.err = p.Solver.Solve(ctx, m, settings)
	}()

	o, done := await(ended, log.begun)
	if !done {
		o, done = await(ended, ctx.Done())
	}
	if !done {
		o, done = await(ended, time.After(grace))
	}
	switch {
	case !done:
		return log.result(ctx, time.Since(began)), nil
	case o.panic != nil:
		panic(o.panic)
	}
	return o.result, o.err
}

func await[T any](ended <-chan outcome, other <-chan T) (o outcome, done bool) {
	select {
	case o = <-ended:
		return o, true
	case <-other:
		return o, false
	}
}

// gainLog keeps the state of a solve as of its last gain.
type gainLog struct {
	next  func(mrf.Progress)
	begun chan struct{}

	mu     sync.Mutex
	latest mrf.Result
	closed bool
}

func newGainLog(next func(mrf.Progress)) *gainLog {
	return &gainLog{next: next, begun: make(chan struct{})}
}

func (g *gainLog) record(progress mrf.Progress) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return
	}
	r := &g.latest
	r.Labels, r.Trace = append(r.Labels[:0], progress.Labels...), append(r.Trace, progress.Point)
	r.Energy, r.Bound, r.Steps = progress.Energy, progress.Bound, progress.Steps
	if len(r.Trace) == 1 {
		close(g.begun)
	}
	if g.next != nil {
		g.next(progress)
	}
}

func (g *gainLog) result(ctx context.Context, elapsed time.Duration) *mrf.Result {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
	r := g.latest
	r.Seconds, r.Status, r.Stopped = elapsed.Seconds(), mrf.StatusOf(r.Energy, r.Bound), mrf.StoppedBy(ctx)
	return &r
}

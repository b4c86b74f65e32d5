package solvers

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/quench-mrf/quench/internal/memory"
	"github.com/quench-mrf/quench/solvers/auto"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// watchEvery is how often a solve's memory is looked at. No solver fills the margin above the limit in that time.
const watchEvery = 20 * time.Millisecond

var errOutOfMemory = errors.New("the memory limit was reached")

// PeakBytes estimates the most memory that a model and a long solve by the default solver take together.
func PeakBytes(m *mrf.Model) int { return m.Bytes() + auto.PeakBytes(m) }

// WithinMemory returns the solver under the memory limit. It refuses a model on which the solver's footprint is too
// large. Footprints are estimates, so a solve that outgrows the limit all the same ends early, with its best labeling.
// A solver that does not take dense terms gets their pairs as edges, where those fit.
func WithinMemory(solver mrf.Solver) mrf.Solver { return withinMemory{solver} }

type withinMemory struct{ mrf.Solver }

func (w withinMemory) Footprint(m *mrf.Model) mrf.Footprint { return mrf.FootprintOf(w.Solver, m) }

func (w withinMemory) Accepts(m *mrf.Model) error {
	if needsListing(w.Solver, m) {
		return w.acceptsListed(m)
	}
	if err := w.Solver.Accepts(m); err != nil {
		return err
	}
	return refusal(w.Footprint(m).Least, m)
}

// refusal says why there is no room for so many more bytes beside the model, or returns nil.
func refusal(need int, m *mrf.Model) error {
	if need < memory.Small {
		return nil
	}
	limit, held, holder := memory.Limit(), m.Bytes(), "the model takes"
	if need+held <= limit {
		if memory.IsWithin(limit - need) {
			return nil
		}
		held, holder = memory.InUse(), "the model and all else in this process take"
	}
	return fmt.Errorf("it would take about %s of memory, while %s %s of the limit of %s",
		memory.Format(need), holder, memory.Format(held), memory.Format(limit))
}

func (w withinMemory) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	if needsListing(w.Solver, m) {
		return m.SolveListed(ctx, w, settings)
	}
	// Where the solver has a reason of its own to refuse, it gives that below.
	if err := refusal(w.Footprint(m).Least, m); err != nil && w.Solver.Accepts(m) == nil {
		return nil, fmt.Errorf("%s cannot solve this model: %w", w.Name(), err)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	watch := time.AfterFunc(watchEvery, func() { watchMemory(ctx, stop) })
	defer watch.Stop()

	result, err := w.Solver.Solve(ctx, m, settings)
	if err == nil && math.IsInf(result.Energy, -1) {
		// The rewards of a function show only once a solver has read them.
		if err := m.CheckRange(); err != nil {
			return nil, fmt.Errorf("%s cannot solve this model: %w", w.Name(), err)
		}
	}
	if err == nil && result.Stopped == mrf.Interrupted && errors.Is(context.Cause(ctx), errOutOfMemory) {
		result.Stopped = mrf.OutOfMemory
		result.Notes = append(result.Notes, "the solve ended early, at the memory limit of "+memory.Format(memory.Limit()))
	}
	return result, err
}

// watchMemory stops a solve that passes the limit. A process that is over the limit already may still grow a little.
func watchMemory(ctx context.Context, stop context.CancelCauseFunc) {
	ceiling := max(memory.Limit(), memory.InUse()+memory.Small)
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	for memory.IsWithin(ceiling) {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
	stop(errOutOfMemory)
}

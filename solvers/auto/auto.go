// Package auto minimises any model by reading its structure.
//
// A submodular binary model goes to the one solver that is exact for it. Any other is presolved, and then a team of
// searches that suit what is left share the cores and their best labeling, until one has a proof or all have stalled.
//
// Invariant: every choice depends on the model's numbers and on counted work, never on a name or the clock.
package auto

import (
	"context"
	"fmt"
	"strings"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/hybrid"
	"github.com/quench-mrf/quench/solvers/icm"
	"github.com/quench-mrf/quench/solvers/internal/portfolio"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/spin"
	"github.com/quench-mrf/quench/solvers/internal/tables"
	"github.com/quench-mrf/quench/solvers/maxflow"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Solver is the solver `auto`. It takes any model.
type Solver struct{}

// Name implements mrf.Solver.
func (Solver) Name() string { return "auto" }

// Accepts implements mrf.Solver.
func (Solver) Accepts(*mrf.Model) error { return nil }

// Solve implements mrf.Solver.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	if cutter := exactCutter(m); cutter != nil {
		result, err := cutter.Solve(ctx, m, settings)
		if err == nil {
			result.Notes = append(result.Notes, fmt.Sprintf("the model is binary and submodular, so %s ran, which is exact for it", cutter.Name()))
		}
		return result, err
	}
	run, err := search.Begin(ctx, s, m, settings)
	if err != nil {
		return nil, err
	}
	if run.Continues() {
		solve(run, m, settings)
	}
	return run.Result(), nil
}

// exactCutter returns the solver that takes the model in polynomial time, or nil.
func exactCutter(m *mrf.Model) mrf.Solver {
	for _, solver := range []mrf.Solver{maxflow.Solver{}, hybrid.Solver{}} {
		if m.IsBinary() && solver.Accepts(m) == nil {
			return solver
		}
	}
	return nil
}

func solve(run *search.Run, m *mrf.Model, settings mrf.Settings) {
	ctx := run.Context()
	lifted := &lifted{}
	core := m
	if wantsPresolve(m) {
		if lifted.reduced = tables.Reduce(ctx, m, settings.Threads); run.Halted() {
			return
		}
		if core = lifted.reduced.Model; core.NumVariables() < m.NumVariables() {
			run.Note("presolve left %d of %d variables", core.NumVariables(), m.NumVariables())
		}
		if core.MaxLabels() <= 1 {
			run.Prove(lifted.reduced.Lift(make([]int32, core.NumVariables())))
			return
		}
	}
	var plan *plan
	parallel.For(settings.Threads, 2, func(_, job int) {
		if job == 0 {
			descendFirst(run, m, settings)
		} else {
			plan = newPlan(ctx, core, settings)
		}
	})
	lifted.Team, lifted.progress.plan = portfolio.New(core, settings.Threads, plan.lanes...), plan
	defer lifted.Close()
	run.Drive(lifted)

	if len(lifted.Ran) > 0 {
		run.Note("%s, so these ran: %s", plan.structure, strings.Join(lifted.Ran, ", "))
	}
	if lifted.Finder != "" {
		run.Note("the best labeling came from %s", lifted.Finder)
	}
	if lifted.Prover != "" {
		run.Note("the bound came from %s", lifted.Prover)
	}
}

// descendFirst gives a huge spin model a fair labeling while its lanes, which take much longer to one, are prepared.
func descendFirst(run *search.Run, m *mrf.Model, settings mrf.Settings) {
	if m.NumVariables() < hugeVariables || !spin.Fits(m) {
		return
	}
	const passes = 2
	descent := mrf.Settings{Start: run.Best(), Steps: 1 + passes, Threads: settings.Threads}
	if result, err := (icm.Solver{}).Solve(run.Context(), m, descent); err == nil {
		run.Step(result.Labels, search.NoBound())
	}
}

// lifted is a team on a presolved model, seen from the given one.
type lifted struct {
	*portfolio.Team
	reduced  *tables.Reduced // nil where the team has the given model
	offered  []int32
	progress progress
}

func (l *lifted) Offer(labels []int32, energy float64) {
	if l.reduced != nil {
		labels = l.reduced.Project(labels)
		energy = l.reduced.Model.Energy(labels)
		l.offered = labels
	}
	l.Team.Offer(labels, energy)
}

func (l *lifted) Advance(ctx context.Context) search.Round {
	round := l.Team.Advance(ctx)
	round.Stalled = l.progress.hasEnded(l.Team, round.Work) || round.Stalled
	if l.reduced == nil {
		return round
	}
	// A projected start may be better than the start itself, and may be what a proof is about.
	if round.Labels == nil {
		round.Labels = l.offered
	}
	if l.offered = nil; round.Labels != nil {
		round.Labels = l.reduced.Lift(round.Labels)
	}
	round.Bound = max(round.Bound, l.reduced.Bound)
	return round
}

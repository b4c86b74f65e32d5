// Package auto minimises any model.
//
// A submodular binary model goes to the one solver that is exact for it, and so does one that is submodular on the order
// of its labels (ordered.go). Any other is presolved, and then given to a portfolio of every search that applies
// (searches.go). The model's structure (traits.go) sets only their first shares.
//
// Forbidden labels are dropped first, and pair costs that are computed on demand go to expand (narrow.go), or to the
// search of schedules (schedules.go).
//
// Invariant: every choice depends on the model's numbers and on counted work, never on a name or the clock.
package auto

import (
	"context"
	"fmt"
	"strings"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/auto/internal/facility"
	"github.com/quench-mrf/quench/solvers/auto/internal/schedule"
	"github.com/quench-mrf/quench/solvers/auto/internal/tour"
	"github.com/quench-mrf/quench/solvers/hybrid"
	"github.com/quench-mrf/quench/solvers/internal/contract"
	"github.com/quench-mrf/quench/solvers/internal/linear"
	"github.com/quench-mrf/quench/solvers/internal/portfolio"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/spin"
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
	if len(m.DenseTerms()) > 0 {
		return s.solveDense(ctx, m, settings)
	}
	if cutter := exactCutter(m); cutter != nil {
		result, err := cutter.Solve(ctx, m, settings)
		if err == nil {
			result.Notes = append(result.Notes, fmt.Sprintf("the model is binary and submodular, so %s ran, which is exact for it", cutter.Name()))
		}
		return result, err
	}
	if result, err := s.solveNarrowed(ctx, m, settings); result != nil || err != nil {
		return result, err
	}
	run, err := search.Begin(ctx, s, m, settings)
	if err != nil {
		return nil, err
	}
	if run.Continues() && !cutOrdered(run, m, settings.Threads) && run.Continues() {
		solve(run, m, settings)
	}
	if m.Formulas() == nil { // or else it would make their tables
		run.Mend(linear.Nearest)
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
	if m.Formulas() != nil {
		solveFormulas(run, m, settings)
		return
	}
	isWarm := schedule.Fits(run.Setup())
	if isWarm && !reorderFirst(run, m) {
		return
	}
	var (
		s       = narrowStructure(m)
		reduced search.Reduction
		t       *traits
	)
	parallel.For(settings.Threads, 2, func(_, job int) {
		if job == 0 {
			descendFirst(run, m, s, settings.Threads)
			if s.isSpins() {
				spin.PrepareNoise()
			}
		} else {
			reduced, t = prepare(run, s)
		}
	})
	if !run.Continues() {
		return
	}
	if t.Model.NumVariables() < m.NumVariables() {
		run.Note("presolve left %d of %d variables", t.Model.NumVariables(), m.NumVariables())
	}
	drivePortfolio(run, t, reduced, isWarm)
}

// drivePortfolio searches the traits' model, which is the run's own if the reduction is nil. A warm one takes the run's labeling.
func drivePortfolio(run *search.Run, t *traits, reduced search.Reduction, isWarm bool) {
	if t.Model.MaxLabels() <= 1 {
		only := make([]int32, t.Model.NumVariables())
		if reduced != nil {
			only = reduced.Lift(only)
		}
		run.Prove(only)
		return
	}

	if t.structure == image && reduced == nil && t.passMessagesFirst(run) {
		return
	}
	p := portfolio.New(t.Setup, run.Workers(), candidates(t)...)
	defer p.Close()
	p.EndWhenSlow()
	var all search.Search = p
	if reduced != nil {
		all = search.Lifted(p, reduced, t.Model)
	}
	if (t.structure == smoothing || t.structure == image) && !t.small {
		all = &untilNearBound{Search: all, run: run}
	}
	if isWarm || t.messages != nil {
		all.Offer(run.Best(), run.Energy())
	}
	before := run.Energy()
	run.Drive(all)
	if len(p.Ran) > 0 {
		run.Note("%s, and these ran: %s", t.structure, strings.Join(p.Ran, ", "))
	}
	if len(p.TooLarge) > 0 {
		run.Note("these would have taken too much memory: %s", strings.Join(p.TooLarge, ", "))
	}
	if p.Finder != "" && run.Energy() < before {
		run.Note("the best labeling came from %s", p.Finder)
	}
	if p.Prover != "" {
		run.Note("the bound came from %s", p.Prover)
	}
}

// prepare presolves the model where that suits its structure, and describes what is left. The reduction is nil otherwise.
func prepare(run *search.Run, s structure) (reduced search.Reduction, t *traits) {
	setup := run.Setup()
	goOnWith := func(reduction search.Reduction, model *mrf.Model) {
		if model != setup.Model {
			reduced, setup, s = search.Then(reduced, reduction), search.NewSetup(model, setup.Seed, setup.Threads), structureOf(model)
		}
	}
	if s.wantsTies(setup.Model) {
		if tied := contract.Tie(setup.Model); tied != nil {
			goOnWith(tied, tied.Model)
		}
	}
	if split := facility.SplitExemplars(setup); split != nil && s != tiny {
		goOnWith(split, split.Model)
	}
	// Expand needs to know which wide labels they are, a tour needs the same cities at every stop, and a schedule needs every time.
	keepsLabels := s == smoothing && setup.Model.Origin() != nil || tour.Fits(setup) || schedule.Fits(setup)
	if ceiled := linear.Ceil(setup.Model); ceiled != nil && s != tiny {
		goOnWith(ceiled, ceiled.Model)
	} else if s.wantsPresolve() && !keepsLabels && !hasManyFollowers(setup) {
		if presolved := presolveIfItPays(run, setup.Model, s); presolved != nil {
			goOnWith(presolved, presolved.Model)
		}
	} else if s == constraints {
		if merged := linear.MergeOneHot(linear.Shared(setup)); merged != nil {
			goOnWith(merged, merged.Model)
		}
	}
	if run.Halted() {
		return nil, nil
	}
	if s.isSpins() {
		spin.Prepare(run.Context(), setup)
	}
	t = newTraits(setup, run.Workers(), s)
	t.isThin = 2*setup.Model.NumVariables() <= run.Setup().Model.NumVariables()
	return reduced, t
}

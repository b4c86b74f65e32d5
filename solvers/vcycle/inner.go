package vcycle

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/quench-mrf/quench/solvers/expand"
	"github.com/quench-mrf/quench/solvers/icm"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
	"github.com/quench-mrf/quench/solvers/qpbo"
)

// brief limits a solver that was given no limit, where running on would be wasted: the next level does better.
func brief(solver mrf.Solver, finest bool) mrf.Solver {
	switch s := solver.(type) {
	case qpbo.Solver:
		s.Rounds = cmp.Or(s.Rounds, 2)
		return s
	case expand.Solver:
		if !finest {
			s.Cycles = cmp.Or(s.Cycles, 1)
		}
		return s
	}
	return solver
}

// runInner lets the inner solver change the labels of a level, never for the worse.
func (d *driver) runInner(m *mrf.Model, labels []int32) {
	if d.err != nil {
		return
	}
	solver, result := brief(d.options.Inner, m == d.Model), slices.Clone(labels)
	if expansion, ok := solver.(expand.Solver); ok {
		d.Descend(expansion.NewSearch, m, result) // on a large model, its whole solve would be far too long a round
	} else {
		d.err = d.solveLevel(solver, m, result)
	}
	if m.Energy(result) <= m.Energy(labels) {
		copy(labels, result)
	}
	d.Spend(2 * search.ScoreWork(m))
}

// solveLevel replaces the labels by the result of a whole solve from them.
func (d *driver) solveLevel(solver mrf.Solver, m *mrf.Model, labels []int32) error {
	if refusal := solver.Accepts(m); refusal != nil {
		const note = "icm ran on the levels that %s refused; on the first, of %d variables: %v"
		d.note = cmp.Or(d.note, fmt.Sprintf(note, solver.Name(), m.NumVariables(), refusal))
		solver = icm.Solver{}
	}
	settings := mrf.Settings{Start: slices.Clone(labels), Seed: d.Rng.Uint64() >> 12, Threads: d.Threads, Workers: d.Workers}
	result, err := solver.Solve(d.Context(), m, settings)
	if err == nil {
		err = m.CheckLabels(result.Labels)
	}
	if err != nil {
		return fmt.Errorf("the inner solver %s, on a level of %d variables: %w", solver.Name(), m.NumVariables(), err)
	}
	copy(labels, result.Labels)
	if m == d.Model {
		d.Report(labels)
		d.Bound(result.Bound)
	}
	// A solver does not tell its work, so each step counts as one cut.
	const perSolve, perTerm = 2000, 40
	d.Spend(perSolve + int64(result.Steps)*search.Terms(m)*int64(perTerm+2*min(m.MaxLabels(), 64)))
	return nil
}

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

// innerSolver runs the inner solver on levels.
type innerSolver struct {
	solver  mrf.Solver // nil if there is none
	lane    *search.Coroutine
	threads int
	log     *journal
}

// expand is improve for the usual inner solver of large models, whose whole solve would be far too long a round.
func (in *innerSolver) expand(solver expand.Solver, m *mrf.Model, labels []int32) {
	moved := slices.Clone(labels)
	in.lane.Descend(solver.NewSearch, m, moved)
	if m.Energy(moved) <= m.Energy(labels) {
		copy(labels, moved)
	}
}

// improve changes the labels, never for the worse.
func (in *innerSolver) improve(m *mrf.Model, labels []int32) {
	solver := brief(in.solver, m == in.lane.Model)
	if in.log.err != nil {
		return
	}
	if expansion, ok := solver.(expand.Solver); ok {
		in.expand(expansion, m, labels)
		return
	}
	if refusal := solver.Accepts(m); refusal != nil {
		if len(in.log.notes) == 0 {
			const note = "icm ran on the levels that %s refused; on the first, of %d variables: %v"
			in.log.notes = append(in.log.notes, fmt.Sprintf(note, solver.Name(), m.NumVariables(), refusal))
		}
		solver = icm.Solver{}
	}
	settings := mrf.Settings{Start: slices.Clone(labels), Seed: in.lane.Rng.Uint64() >> 12, Threads: in.threads}
	result, err := solver.Solve(in.lane.Context(), m, settings)
	if err == nil {
		err = m.CheckLabels(result.Labels)
	}
	if err != nil {
		in.log.err = fmt.Errorf("the inner solver %s, on a level of %d variables: %w", solver.Name(), m.NumVariables(), err)
		return
	}
	if m.Energy(result.Labels) <= m.Energy(labels) {
		copy(labels, result.Labels)
	}
	if m == in.lane.Model {
		in.lane.Report(labels)
		in.lane.Bound(result.Bound)
	}
	in.lane.Spend(2000 + int64(result.Steps)*int64(m.NumVariables()+m.Edges().Len())*int64(40+2*min(m.MaxLabels(), 64)))
}

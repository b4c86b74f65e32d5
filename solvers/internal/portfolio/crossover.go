package portfolio

// On a large model, a labeling that is worse than the best is often better in places, and two workers that start from
// the same labeling gain in different places. Crossing keeps those gains, and credits the search that made them.

import (
	"math"

	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/internal/search"
)

// fewVariables is the size of model below which two labelings seldom differ in more than one region.
const fewVariables = 100

// cross replaces the slice's labeling by the best one with each region of its own that is better. It returns its work.
func (s *slice) cross(setup search.Setup, best *incumbent) int64 {
	m := setup.Model
	if m.NumVariables() < fewVariables || math.IsInf(best.energy, 1) {
		return 0
	}
	state := &s.state
	state.Reset(local.SharedProblem(setup), best.labels)
	state.Cross(s.labels)
	copy(s.labels, state.Labels())
	s.energy, s.magnitude = m.Score(s.labels)
	s.crossed = true
	return state.TakeWork() + search.ScoreWork(m)
}

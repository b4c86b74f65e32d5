package local

import "github.com/quench-mrf/quench/solvers/internal/search"

// SharedProblem returns the model prepared by Reset, once for all the searches of a solve.
func SharedProblem(setup search.Setup) *Problem {
	return search.Shared(setup, func() *Problem { return NewProblem(setup.Model) })
}

// Settle is Descend for a coroutine, which may pause after each pass.
func (s *State) Settle(c *search.Coroutine) {
	s.queue.reset(len(s.labels))
	for range maxPasses {
		moves, work := s.Pass(c.Context())
		c.Spend(work)
		if moves == 0 {
			return
		}
	}
}

package conformance

import (
	"math"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Exhaust runs a search that ends by itself, and returns its last energy and bound. No bound may pass the optimum.
func Exhaust(t *testing.T, construct search.Constructor, m *mrf.Model, optimum float64) (energy, bound float64) {
	t.Helper()
	s := construct(search.NewSetup(m, 0, 1))
	defer search.Close(s)
	for energy = math.Inf(1); ; {
		round := s.Advance(t.Context())
		if round.Labels != nil {
			energy = m.Energy(round.Labels)
		}
		if round.Bound > optimum {
			t.Fatalf("the bound %v is above the optimum %v", round.Bound, optimum)
		}
		if round.Exhausted {
			return energy, round.Bound
		}
	}
}

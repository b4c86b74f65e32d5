package hybrid

import (
	"context"
	"math"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/sos/sostest"
	"github.com/quench-mrf/quench/solvers/mrf"
)

func TestEqualsBruteForce(t *testing.T) { sostest.Conform(t, &Workspace{}, 2000) }

func TestPlainEqualsBruteForce(t *testing.T) { sostest.Conform(t, Solver{Plain: true}, 2000) }

func solve(t *testing.T, s mrf.Solver, m *mrf.Model, settings mrf.Settings) *mrf.Result {
	t.Helper()
	result, err := s.Solve(context.Background(), m, settings)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// The two modes share no projection, no peeling and no hub.
func TestModesAgreeOnLargerModels(t *testing.T) {
	var workspace Workspace
	for seed := range uint64(300) {
		m := sostest.Recipe{Variables: 300, Cliques: 20, Largest: 80}.Model(seed)
		got, want := solve(t, &workspace, m, mrf.Settings{}), solve(t, Solver{Plain: true}, m, mrf.Settings{})
		_, magnitude := m.Score(want.Labels)
		if got.Status != want.Status || got.Bound != got.Energy || math.Abs(got.Energy-want.Energy) > 1e-11*magnitude {
			t.Errorf("seed %d: %s at %v, but the plain mode is %s at %v %v", seed, got.Status, got.Energy, want.Status, want.Energy, want.Notes)
		}
	}
}

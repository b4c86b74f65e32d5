package gc

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/submodular"
	"github.com/quench-mrf/quench/solvers/internal/submodular/submodulartest"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// At the point of least norm, Σ min(x - level, 0) is the minimum of the energy less the level for each label 1,
// at every level at once (Fujishige).
func TestMinNormSolvesEveryLevel(t *testing.T) {
	const n = 7
	var minNorm MinNorm
	for seed := range uint64(200) {
		m := submodulartest.Recipe{Variables: n, Cliques: 3, Largest: n}.Model(seed)
		var job submodular.Job
		_, err := job.Solve(context.Background(), Solver{}, m, mrf.Settings{}, func() {
			if slices.ContainsFunc(job.Terms, func(t submodular.Term) bool { return !IsSmall(&t) }) {
				return
			}
			energies, size := energiesOf(&job.Problem)
			minNorm.Solve(&job.Problem, job.Halted)
			for _, level := range job.X {
				want, got := 0.0, 0.0
				for set, energy := range energies {
					for v := range n {
						energy -= level * float64(set>>v&1)
					}
					want = min(want, energy)
				}
				for _, x := range job.X {
					got += min(x-level, 0)
				}
				if math.Abs(got-want) > 1e-12*size {
					t.Errorf("seed %d, level %v: %v, want %v", seed, level, got, want)
				}
			}
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

// energiesOf returns the energy of every set, less the constant, and the largest size among them.
func energiesOf(p *submodular.Problem) (energies []float64, size float64) {
	labels := make([]int32, len(p.X))
	for set := range int32(1) << len(labels) {
		energy := 0.0
		for v, x := range p.X {
			labels[v] = set >> v & 1
			energy += float64(labels[v]) * x
		}
		for _, e := range p.Edges {
			energy += float64(labels[e.U]&^labels[e.V])*e.Out + float64(labels[e.V]&^labels[e.U])*e.In
		}
		for i := range p.Terms {
			energy += p.Slack(&p.Terms[i], labels)
		}
		energies, size = append(energies, energy), max(size, math.Abs(energy))
	}
	return energies, size
}

func TestRefusesALargeClique(t *testing.T) {
	m := submodulartest.Recipe{Variables: 100, Cliques: 20, Largest: 80}.Model(1)
	if err := (Solver{}).Accepts(m); err == nil || !strings.Contains(err.Error(), "hybrid takes any size") {
		t.Errorf("got %v", err)
	}
}

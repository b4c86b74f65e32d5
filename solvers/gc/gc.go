// Package gc is Generic Cuts: maximum flow over submodular cliques.
//
// Sources: Arora, Banerjee, Kalra and Maheshwari, "Generalized flows for optimal inference in higher order MRF-MAP";
// for MinNorm, Shanu, Arora and Maheshwari, "Inference in higher order MRF-MAP problems with small and large cliques".
//
// The flow is found by push-relabel. Inside a clique, one member can send another the least slack of the sets that part
// them. That takes 2^k steps for a general table of k variables, and a sort for a count.
package gc

import (
	"context"
	"fmt"

	"github.com/quench-mrf/quench/solvers/internal/submodular"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// MaxClique is the most variables in a clique that the solver takes.
const MaxClique = mrf.MaxEnumerated

// Solver is exact on binary submodular models with small cliques.
type Solver struct{}

// Name returns "gc".
func (Solver) Name() string { return "gc" }

// Accepts refuses a model that is not binary and submodular, or has a large clique.
func (Solver) Accepts(m *mrf.Model) error {
	var view mrf.CliqueView
	for c := range int32(m.NumCliques()) {
		if len(m.Members(c)) <= MaxClique || !m.IsBinary() {
			continue
		}
		view.Reset(m, c)
		if len(view.Variables) > MaxClique {
			return fmt.Errorf("%s has a clique of %d variables, over the limit of %d; hybrid takes any size", view.Name(), len(view.Variables), MaxClique)
		}
	}
	return submodular.Accepts(m)
}

// Footprint implements mrf.Estimator.
func (Solver) Footprint(m *mrf.Model) mrf.Footprint { return submodular.Footprint(m, 40, 36, 18) }

// Solve returns a proved minimum, unless it is stopped early.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	job := submodular.Job{Tabulate: true}
	return job.Solve(ctx, s, m, settings, func() {
		var network Network
		if network.Minimise(&job.Problem, job.Halted, job.Report) {
			job.Prove(network.Labels(), network.Bound())
		}
	})
}

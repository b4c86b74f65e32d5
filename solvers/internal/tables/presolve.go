package tables

import (
	"context"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Presolve makes a model smaller without changing its optimum, in about linear time.
//
// Binary pairwise models first lose the variables that their field or roof duality decides. Then any model of tables
// loses dominated and impossible labels, variables of low degree, tied variables and small components. A stage runs
// only where a quick look promises a gain, and is kept only where it gains.

// Reduced is a model that stands for a larger one. A labeling has the energy of its lift, up to rounding.
type Reduced struct {
	// Model is the given model itself where nothing was gained. It may have no variables, and its constant is +Inf
	// if the given model is found infeasible. It is binary or pairwise if the given one is.
	Model *mrf.Model
	// Bound is a lower bound that was found on the way, or -Inf.
	Bound float64

	stages []stage
}

// stage carries labelings across one reduction. Project may give -1 for a label that is gone.
type stage interface {
	Lift(small []int32) []int32
	Project(large []int32) []int32
}

// Reduce presolves a model. If the context ends first, it returns what is finished, which the caller must drop if its
// run is to be repeatable.
func Reduce(ctx context.Context, m *mrf.Model, threads int) *Reduced {
	r := &Reduced{Model: m, Bound: search.NoBound()}
	if m.IsBinary() && m.NumCliques() == 0 {
		r.fixBinary(ctx, threads)
	}
	r.simplifyTables(ctx)
	return r
}

// Lift returns the labeling of the given model that a labeling of Model stands for.
func (r *Reduced) Lift(labels []int32) []int32 {
	labels = slices.Clone(labels)
	for _, s := range slices.Backward(r.stages) {
		labels = s.Lift(labels)
	}
	return labels
}

// Project returns the labeling of Model nearest to one of the given model. Its energy may be higher.
func (r *Reduced) Project(labels []int32) []int32 {
	labels = slices.Clone(labels)
	for _, s := range r.stages {
		labels = s.Project(labels)
	}
	cheapest := r.Model.CheapestLabels()
	for v, label := range labels {
		if label < 0 {
			labels[v] = cheapest[v]
		}
	}
	return labels
}

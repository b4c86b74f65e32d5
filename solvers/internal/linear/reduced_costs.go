package linear

import (
	"context"
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/search"
)

// LiteralBounds returns, for each literal of a separable system, an energy that no labeling with it is below: the bound
// of the relaxation plus the literal's reduced cost. It returns nil if the context ends first.
func LiteralBounds(ctx context.Context, setup search.Setup) []float64 {
	system := Shared(setup)
	bounds := slices.Repeat([]float64{math.Inf(1)}, len(system.Costs))
	relaxation := search.New(setup, search.Finite, func(c *search.Coroutine) {
		r := newRoot(c)
		if r == nil {
			return
		}
		isOpen := make([]bool, len(r.labels))
		for literal, extra := range r.excess() {
			own := r.origin[literal]
			isOpen[system.owner[own]] = true
			if extra < math.Inf(1) {
				bounds[own] = r.roundedUp(r.bound + extra)
			}
		}
		for v, label := range r.labels {
			if !isOpen[v] {
				bounds[system.First[v]+label] = r.roundedUp(r.bound)
			}
		}
	})
	defer search.Close(relaxation)
	for ctx.Err() == nil {
		if relaxation.Advance(ctx).Exhausted && ctx.Err() == nil {
			return bounds
		}
	}
	return nil
}

package emit

// Each dense term is filtered and estimated with an error of a few percent of its own size. Where terms mostly cancel, as
// those of (depth[p] - depth[q])^2 may, that error swamps their sum, so they must not stay implicit.

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// mostlyCancel reports whether less than a tenth of some terms' costs is left in their sum, by a sample of pairs and labels.
func mostlyCancel(terms []*mrf.DenseTerm, threads int) bool {
	const leastLeft, pairsPerLook = 0.1, 16
	if len(terms) < 2 || !slices.ContainsFunc(terms, hasNegative) {
		return false
	}
	rng := rand.New(rand.NewPCG(1, 1))
	var all, left float64
	for _, t := range terms {
		t.EachSampledPair(threads, func(i, j int, weight float64) {
			if rng.IntN(pairsPerLook) > 0 {
				return
			}
			a, b := rng.Int32N(t.Table.Rows), rng.Int32N(t.Table.Cols)
			if sum, size := pairCost(terms, int(t.First)+i, int(t.First)+j, a, b); size > 0 {
				cost := math.Abs(weight * t.Table.At(a, b))
				all, left = all+cost, left+cost*math.Abs(sum)/size
			}
		})
	}
	return left < leastLeft*all
}

func hasNegative(t *mrf.DenseTerm) bool {
	isNegative := func(x float64) bool { return x < 0 }
	return slices.ContainsFunc(t.Table.Costs(), isNegative) || slices.ContainsFunc(t.Left, isNegative) || slices.ContainsFunc(t.Right, isNegative)
}

// pairCost sums the terms' costs for the labels a and b of the variables u < v, and also their sizes.
func pairCost(terms []*mrf.DenseTerm, u, v int, a, b int32) (sum, size float64) {
	for _, t := range terms {
		if i, j := u-int(t.First), v-int(t.First); i >= 0 && j < t.Points {
			cost := t.Weight(i, j) * t.Table.At(a, b)
			sum, size = sum+cost, size+math.Abs(cost)
		}
	}
	return sum, size
}

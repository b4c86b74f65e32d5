package dual

// This file holds the inner loops of message passing. Each has a portable form, and one for AVX2 that gives the same
// results and is chosen at run time. The build tag purego leaves the assembly out.

//go:generate go run -C gen . -pkg dual -out ../kernels_amd64.s -stubs ../kernels_amd64.go

import "math"

// FewestColumns is the width from which vector instructions find the minima of a table.
const FewestColumns = 4

// ColumnMinima sets least[b] to the least of weight·values[a][b] + costs[a] over the rows a.
func ColumnMinima(least, costs, values []float64, weight float64) {
	values = values[:len(least)*len(costs)]
	if hasAVX2() && len(least) >= FewestColumns {
		columnMinimaAVX2(&least[0], &costs[0], &values[0], len(costs), len(least), weight)
	} else {
		columnMinima(least, costs, values, weight)
	}
}

// RowMinima sets least[a] to the least of weight·values[a][b] + costs[b] over the columns b.
func RowMinima(least, costs, values []float64, weight float64) {
	values = values[:len(least)*len(costs)]
	if hasAVX2() && len(costs) >= FewestColumns {
		rowMinimaAVX2(&least[0], &costs[0], &values[0], len(least), len(costs), weight)
	} else {
		rowMinima(least, costs, values, weight)
	}
}

// The conversions to float64 below keep the compiler from fusing a product with a sum, which rounds differently.

func columnMinima(least, costs, values []float64, weight float64) {
	for b := range least {
		lowest := math.Inf(1)
		for a, cost := range costs {
			lowest = min(lowest, float64(weight*values[a*len(least)+b])+cost)
		}
		least[b] = lowest
	}
}

func rowMinima(least, costs, values []float64, weight float64) {
	for a := range least {
		lowest := math.Inf(1)
		for b, value := range values[a*len(costs):][:len(costs)] {
			lowest = min(lowest, float64(weight*value)+costs[b])
		}
		least[a] = lowest
	}
}

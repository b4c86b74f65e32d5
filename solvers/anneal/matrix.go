package anneal

// On a dense model, one replica keeps every variable's field. A sweep then reads only the rows of the few that flip.

import (
	"math"

	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/spin"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// matrixEdges is the size from which the lists of neighbours that other searches need take over 100 MB, and more time
// than a good anneal of the matrix.
const matrixEdges = 1 << 21

// NeedsMatrix reports whether a model is binary, dense, and so large that it is only annealed as a matrix.
func NeedsMatrix(m *mrf.Model) bool { return m.NumEdges() >= matrixEdges && spin.FitsMatrix(m) }

type matrixAnnealer struct {
	*search.Coroutine
	matrix   *spin.Matrix
	schedule local.Schedule

	labels []int32
	sums   []int32 // of the rows of the variables that have label 1
	// These count from the labeling of all zeros. Scoring on the model takes as long as many sweeps, so only gains are reported.
	energy, lowest float64
}

func newMatrixAnnealer(c *search.Coroutine) *matrixAnnealer {
	const workPerEdge = 8
	matrix, n := search.Shared(c.Setup, func() *spin.Matrix { return spin.NewMatrix(c.Model) }), c.Model.NumVariables()
	c.Bound(matrix.Bound)
	c.Spend(workPerEdge * int64(c.Model.NumEdges()))
	return &matrixAnnealer{
		Coroutine: c, matrix: matrix, schedule: matrix.Temperatures(),
		labels: make([]int32, n), sums: make([]int32, n), lowest: math.Inf(1),
	}
}

func (a *matrixAnnealer) anneal(start []int32, heat float64, sweeps int) {
	const mostDescents = 100
	for v, label := range a.labels {
		if start == nil && a.Rng.IntN(2) == 0 || start != nil && start[v] != label {
			a.flip(v)
		}
	}
	schedule := heated(a.schedule, heat)
	for sweep := range sweeps {
		a.sweep(schedule.At(float64(sweep) / float64(sweeps)))
	}
	for range mostDescents {
		if !a.sweep(0) {
			break
		}
	}
	if a.energy < a.lowest {
		a.lowest = a.energy
		a.Report(a.labels)
	}
}

// sweep reports whether any variable flipped.
func (a *matrixAnnealer) sweep(temperature float64) (flipped bool) {
	for from := 0; from < len(a.labels); {
		thresholds := local.Thresholds(len(a.labels)-from, a.Rng)
		labels, sums, bias := a.labels[from:][:len(thresholds)], a.sums[from:][:len(thresholds)], a.matrix.Bias[from:][:len(thresholds)]
		for i, threshold := range thresholds {
			change := float64(1-2*labels[i]) * (bias[i] + float64(sums[i]))
			if change < temperature*float64(threshold) {
				a.flip(from + i)
				flipped = true
			}
		}
		from += len(thresholds)
		a.Spend(int64(20 + 3*len(thresholds)/2))
	}
	return flipped
}

func (a *matrixAnnealer) flip(v int) {
	sign := 1 - 2*a.labels[v]
	a.energy += float64(sign) * (a.matrix.Bias[v] + float64(a.sums[v]))
	a.matrix.AddRow(a.sums, v, sign)
	a.labels[v] ^= 1
	a.Spend(a.matrix.RowWork())
}

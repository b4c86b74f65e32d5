// Package exact finds a labeling of least energy, and proves it.
package exact

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/stop"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const maxLabelings = 1 << 20

// Solver tries every labeling.
type Solver struct{}

// Name returns "exact".
func (Solver) Name() string { return "exact" }

// Accepts refuses a model with too many labelings.
func (Solver) Accepts(m *mrf.Model) error {
	labelings := 1
	for _, count := range m.LabelCounts() {
		if labelings *= int(count); labelings > maxLabelings {
			return fmt.Errorf("it has more than %d labelings", maxLabelings)
		}
	}
	return nil
}

// Solve returns an optimal labeling, unless it is stopped first.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	run, err := stop.Begin(ctx, s, m, settings)
	if err != nil {
		return nil, err
	}
	counts := m.LabelCounts()
	labels := make([]int32, len(counts))
	best, least := slices.Clone(labels), math.Inf(1)
	for more := true; more && run.Continues(); more = next(labels, counts) {
		if energy := m.Energy(labels); energy < least {
			least = energy
			copy(best, labels)
		}
	}
	run.Prove(best)
	return run.Result(), nil
}

func next(labels, counts []int32) bool {
	for v := range labels {
		if labels[v]++; labels[v] < counts[v] {
			return true
		}
		labels[v] = 0
	}
	return false
}

package mrf

// Dense terms for code that reads only listed factors.

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/quench-mrf/quench/internal/memory"
	"github.com/quench-mrf/quench/internal/parallel"
)

// DenseSolver is a Solver that takes dense terms as they are.
type DenseSolver interface {
	Solver
	TakesDenseTerms()
}

// RefuseDense returns nil for a model with no dense term, and otherwise the refusal of code that reads only listed factors.
func (m *Model) RefuseDense() error {
	if len(m.dense) == 0 {
		return nil
	}
	t := m.dense[0]
	return fmt.Errorf("the term %s joins all %.3g pairs of %d variables, which are not listed one by one; "+
		"use meanfield, or join only near sites, as in pairs(x, radius = 5)", t.Name, float64(t.Pairs()), t.Points)
}

// ListingBytes estimates the memory of the dense terms' pairs as edges, with what a solver needs for them.
func (m *Model) ListingBytes() int {
	const withSolver = 4
	return withSolver * EdgeBytes * m.DensePairs()
}

// CheckListable returns nil if there is room for Listed, and for a solver to work on it.
func (m *Model) CheckListable() error {
	pairs := m.DensePairs()
	if pairs == 0 || pairs+m.NumEdges() <= MaxEdges && Affords(m, m.ListingBytes()) {
		return nil
	}
	largest := slices.MaxFunc(m.dense, func(a, b *DenseTerm) int { return a.Points - b.Points })
	return fmt.Errorf("the term %s joins all pairs of %d variables, and there is no room to work on a list of them, which takes %s; "+
		"use meanfield, or join only near sites, as in pairs(x, radius = 5)", largest.Name, largest.Points, memory.Format(EdgeBytes*largest.Pairs()))
}

// Listed returns the model with an edge for each pair of its dense terms. That is m itself if it has none.
// It refuses a model whose formulas have no room as tables, which the caller would go on to make.
func (m *Model) Listed(threads int) (*Model, error) {
	if bytes := m.TableBytes(); !Affords(m, 2*bytes) {
		return nil, fmt.Errorf("this needs a table for each edge of %s, and there is no room to work on them, which take %s", m.formulas[0].Name, memory.Format(bytes))
	}
	if len(m.dense) == 0 {
		return m, nil
	}
	if err := m.CheckListable(); err != nil {
		return nil, err
	}
	b := m.Rebuild()
	b.model.dense = nil
	edges := b.AddEdges(m.DensePairs())
	for _, t := range m.dense {
		table := b.appendTable(t.Table)
		b.NameTable(table, t.Name)
		parallel.For(threads, t.Points, func(_, i int) {
			e := i * (2*t.Points - i - 1) / 2
			for j := i + 1; j < t.Points; j++ {
				edges.U[e], edges.V[e], edges.Table[e], edges.Weight[e] = t.First+int32(i), t.First+int32(j), table, t.Weight(i, j)
				e++
			}
		})
		edges = edges.Slice(t.Pairs(), edges.Len())
	}
	return b.Build()
}

// WithDenseSampled returns the model with a few edges in place of each dense term. It has the kinds of factor that Listed
// has, and so tells cheaply whether a solver would take that.
func (m *Model) WithDenseSampled() *Model {
	b := m.Rebuild()
	b.model.dense = nil
	for _, t := range m.dense {
		table := b.appendTable(t.Table)
		b.NameTable(table, t.Name)
		t.EachSampledPair(0, func(i, j int, _ float64) { b.AddEdge(t.First+int32(i), t.First+int32(j), table, t.Weight(i, j)) })
	}
	sampled, _ := b.Build() // every part has been checked before
	return sampled
}

// SolveListed gives Listed to a solver, and counts the listing as part of the solve.
func (m *Model) SolveListed(ctx context.Context, solver Solver, settings Settings) (*Result, error) {
	began := time.Now()
	listed, err := m.Listed(settings.Threads)
	if err != nil {
		return nil, fmt.Errorf("%s cannot solve this model: %w", solver.Name(), err)
	}
	if settings.Time > 0 {
		settings.Time = max(settings.Time-time.Since(began), time.Nanosecond)
	}
	result, err := solver.Solve(ctx, listed, settings)
	if err == nil {
		result.Seconds = time.Since(began).Seconds()
	}
	return result, err
}

// Package cluster minimises models that care only about which variables share a label: multicut, correlation
// clustering and modularity. There may be as many labels as variables.
//
// Source: multilevel moves as in Traag, Waltman and van Eck, "From Louvain to Leiden", and recombination as in Beier,
// Hamprecht and Kappes, "Fusion moves for correlation clustering".
//
// Invariant: a cycle never raises the cost of the partition that it starts from.
//
// Cost: a cycle is linear in the edges, whatever the number of labels.
//
// A fresh partition contracts the strongest bonds level by level. A cycle moves ever smaller parts of clusters between
// them (cycle.go), and pairs of partitions are recombined region by region (crossover.go).
package cluster

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/portfolio"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Solver is the solver `cluster`.
type Solver struct{}

// Name implements mrf.Solver.
func (Solver) Name() string { return "cluster" }

// Accepts implements mrf.Solver.
func (Solver) Accepts(m *mrf.Model) error {
	if m.NumCliques() > 0 {
		return errors.New("it takes no clique terms")
	}
	for v, count := range m.LabelCounts() {
		if int(count) != m.MaxLabels() {
			return errors.New("its variables must all have the same labels")
		}
		if !m.HasFlatUnary(int32(v)) {
			return fmt.Errorf("labels must be interchangeable, and %s prefers some to others", m.VariableName(int32(v)))
		}
	}
	edges := m.Edges()
	for e, table := range edges.Table {
		if !m.Tables()[table].IsPotts() {
			return fmt.Errorf("an edge may only test labels for equality, and the one between %s and %s does more",
				m.VariableName(edges.U[e]), m.VariableName(edges.V[e]))
		}
	}
	return nil
}

// Footprint implements mrf.Estimator.
func (Solver) Footprint(m *mrf.Model) mrf.Footprint {
	return mrf.Fixed(mrf.SizeOf(m).Bytes(100, 130, 0))
}

// Solve implements mrf.Solver.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	return portfolio.Solve(ctx, s, m, settings, s.NewSearch)
}

// partition gives each node of a graph its cluster, a number below the number of nodes.
type partition struct {
	labels []int32
	cost   float64
	tier   int // it recombines 2^tier fresh partitions
}

// topTier is where recombination starts over, since parents of a high tier no longer differ.
const topTier = 5

// patience is how many partitions in a row may gain nothing: two whole tournaments.
const patience = 4 << topTier

// tournament builds fresh partitions and recombines them in pairs of equal tier, and each result with the best.
type tournament struct {
	optimiser
	graph    *graph
	waiting  []partition
	best     partition
	polishes bool // not the first partition, which should come soon
}

// NewSearch returns one search of the solver, for a model that it accepts.
func (Solver) NewSearch(setup search.Setup) search.Search {
	return search.New(setup, patience, func(c *search.Coroutine) {
		t := &tournament{optimiser: optimiser{Coroutine: c, limit: c.Model.MaxLabels()}, best: partition{cost: math.Inf(1)}}
		t.graph = t.graphOf(c.Model)
		for {
			if c.TakeOffer() {
				offered := slices.Clone(c.Best())
				renumber(offered)
				t.keep(t.scored(t.graph, offered))
			}
			t.keep(t.next())
			c.EndAttempt()
		}
	})
}

// next does one recombination where two partitions of a tier are waiting, and otherwise makes a fresh one.
func (t *tournament) next() partition {
	n := len(t.waiting)
	if n < 2 || t.waiting[n-1].tier != t.waiting[n-2].tier {
		t.waiting = append(t.waiting, t.fresh(t.graph, t.polishes))
		t.polishes = true
		return t.waiting[n]
	}
	child := t.recombine(t.graph, t.waiting[n-2], t.waiting[n-1])
	child.tier, t.waiting = t.waiting[n-1].tier+1, t.waiting[:n-2]
	if child.tier < topTier {
		t.waiting = append(t.waiting, child)
	}
	if child.tier > 1 && child.cost != t.best.cost {
		t.keep(t.recombine(t.graph, t.best, child))
	}
	return child
}

func (t *tournament) keep(p partition) {
	if p.cost < t.best.cost || t.best.labels == nil {
		t.best = p
		t.Report(p.labels)
	}
}

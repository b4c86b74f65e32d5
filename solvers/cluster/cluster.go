// Package cluster minimises models that care only about which variables share a label: multicut, correlation
// clustering and modularity. There may be as many labels as variables.
//
// Source: multilevel moves as in Traag, Waltman and van Eck, "From Louvain to Leiden", and recombination as in Beier,
// Hamprecht and Kappes, "Fusion moves for correlation clustering".
//
// Invariant: a cycle never raises the cost of the partition that it starts from.
//
// Cost: a cycle is linear in the edges, whatever the number of labels.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"math"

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

// search builds fresh partitions and recombines them in pairs of equal tier, and each result with the best.
type multilevel struct {
	optimiser
	model            *mrf.Model
	graph            *graph
	waiting          []partition
	best             partition
	offered          []int32
	rounds, lastGain int
}

// NewSearch returns one search of the solver, for a model that it accepts.
func (Solver) NewSearch(setup search.Setup) search.Search {
	return &multilevel{model: setup.Model, optimiser: optimiser{rng: setup.Rng()}, best: partition{cost: math.Inf(1)}}
}

func (s *multilevel) Offer(labels []int32, _ float64) { s.offered = append(s.offered[:0], labels...) }

func (s *multilevel) Advance(ctx context.Context) search.Round {
	s.ctx, s.work, s.limit = ctx, 0, s.model.MaxLabels()
	if s.graph == nil {
		s.graph = s.graphOf(s.model)
	}
	if ctx.Err() != nil {
		return search.Round{Bound: search.NoBound()}
	}
	before := s.best.cost
	if s.offered != nil {
		renumber(s.offered)
		s.keep(s.scored(s.graph, s.offered))
		s.offered = nil
	}
	s.keep(s.next())
	s.rounds++
	round := search.Round{Bound: search.NoBound(), Work: s.work}
	if s.best.cost < before {
		round.Labels = s.best.labels
		if before-s.best.cost > 1e-5*math.Abs(s.best.cost) {
			s.lastGain = s.rounds
		}
	}
	round.Stalled = s.rounds > 2*s.lastGain+min(4<<topTier, 2+int(3e8/(s.work+1)))
	return round
}

// next does one recombination where two partitions of a tier are waiting, and otherwise makes a fresh one.
func (s *multilevel) next() partition {
	n := len(s.waiting)
	if n < 2 || s.waiting[n-1].tier != s.waiting[n-2].tier {
		s.waiting = append(s.waiting, s.fresh(s.graph, s.rounds > 0)) // the first answer should come soon
		return s.waiting[n]
	}
	child := s.recombine(s.graph, s.waiting[n-2], s.waiting[n-1])
	child.tier, s.waiting = s.waiting[n-1].tier+1, s.waiting[:n-2]
	if child.tier < topTier {
		s.waiting = append(s.waiting, child)
	}
	if child.tier > 1 && child.cost != s.best.cost {
		s.keep(s.recombine(s.graph, s.best, child))
	}
	return child
}

func (s *multilevel) keep(p partition) {
	if p.cost < s.best.cost {
		s.best = p
	}
}

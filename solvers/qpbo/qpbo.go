// Package qpbo minimises binary pairwise energies by roof duality, which gives a lower bound and part of an
// optimum, and then by rounds of Improve (Rother et al., "Optimizing binary MRFs via extended roof duality").
package qpbo

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/quench-mrf/quench/solvers/internal/binary"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// Undecided is the label that Persistencies gives a variable that it leaves open.
const Undecided = binary.Undecided

// patience is how many rounds in a row may gain nothing before progress has ended.
const patience = 5

// Solver is the qpbo solver.
type Solver struct {
	// Rounds limits the rounds of Improve. With 0, they go on while they gain, or while the budget lasts.
	Rounds int
}

// Name implements mrf.Solver.
func (Solver) Name() string { return "qpbo" }

// Accepts implements mrf.Solver.
func (Solver) Accepts(m *mrf.Model) error { return binary.Accepts(m) }

// Footprint implements mrf.Estimator.
func (Solver) Footprint(m *mrf.Model) mrf.Footprint { return binary.Footprint(m) }

// Solve implements mrf.Solver. Roof duality is one step, and so is each round of Improve.
func (s Solver) Solve(ctx context.Context, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	return search.Solve(ctx, s, m, settings, s.NewSearch)
}

// Persistencies returns, for a model that Solver accepts, labels that some optimum has all at once, with Undecided
// for the other variables, and a lower bound. It returns no labels if the context ends first.
func Persistencies(ctx context.Context, m *mrf.Model, threads int) (labels []int32, bound float64) {
	s := improver{model: m, threads: threads}
	if !s.solveDual(ctx) {
		return nil, search.NoBound()
	}
	labels = make([]int32, m.NumVariables())
	for v := range labels {
		labels[v] = s.roof.Label(int32(v))
	}
	return labels, s.bound
}

type improver struct {
	model   *mrf.Model
	threads int
	rng     *rand.Rand
	problem binary.Problem
	roof    binary.Roof
	solved  bool
	bound   float64

	labels                  []int32
	energy                  float64 // of labels in problem, once it is solved
	limit, rounds, failures int
}

// NewSearch returns the solver's work on a model that it accepts, round by round.
func (s Solver) NewSearch(setup search.Setup) search.Search {
	return &improver{model: setup.Model, threads: setup.Threads, limit: s.Rounds, rng: rand.New(rand.NewPCG(setup.Seed, 0x9b0))}
}

func (s *improver) Offer(labels []int32, energy float64) {
	if s.labels != nil && energy >= s.model.Energy(s.labels) {
		return
	}
	s.labels = append(s.labels[:0], labels...)
	if s.solved {
		s.roof.Fuse(s.labels)
		s.energy, s.failures = math.Inf(1), 0
	}
}

func (s *improver) Advance(ctx context.Context) search.Round {
	round := search.Round{Bound: search.NoBound(), Work: 150 * int64(s.model.NumVariables()+s.model.Edges().Len())}
	if s.solved {
		s.roof.Improve(s.labels, s.rng, func() bool { return ctx.Err() != nil })
		s.rounds++
	} else {
		if !s.solveDual(ctx) {
			return round
		}
		if s.labels == nil {
			s.labels = s.model.CheapestLabels()
		}
		s.roof.Fuse(s.labels)
		s.solved, s.energy, round.Bound = true, math.Inf(1), s.bound
		if s.roof.Open() == 0 {
			round.Labels, round.Bound, round.Exhausted = s.labels, math.Inf(1), true
			return round
		}
	}
	s.failures++
	if energy := s.problem.Energy(s.labels); energy < s.energy {
		s.energy, s.failures, round.Labels = energy, 0, s.labels
	}
	round.Stalled, round.Exhausted = s.failures >= patience, s.limit > 0 && s.rounds >= s.limit
	return round
}

func (s *improver) solveDual(ctx context.Context) bool {
	merged := binary.Merged(s.model)
	halted := func() bool { return ctx.Err() != nil }
	if !s.problem.Load(merged, binary.PenaltyOf(merged), halted) || !s.roof.Solve(&s.problem, s.threads, halted) {
		return false
	}
	s.bound = merged.Constant() + s.roof.Bound()
	if merged.HasInf() && s.roof.Bound() > binary.Ceiling(merged) {
		s.bound = math.Inf(1)
	}
	return true
}

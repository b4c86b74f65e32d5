package lsatr

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/quench-mrf/quench/internal/vec"
	"github.com/quench-mrf/quench/solvers/internal/binary"
	"github.com/quench-mrf/quench/solvers/internal/flow"
	"github.com/quench-mrf/quench/solvers/internal/local"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// The work of an iteration besides its cut: for each variable and edge, and for each arc of a change.
const passWork, arcWork = 8, 4

// trustRegion is the search.
type trustRegion struct {
	model             *mrf.Model
	seed              uint64
	threads           int
	limit, iterations int

	problem binary.Problem
	graph   flow.Graph
	labels  []int32
	region  region

	share   []float64 // each variable's share of the price, jittered so that tied variables move one at a time
	pull    []float64 // what label 1 costs over label 0 in the linear terms and the price
	applied []float64 // the pull that the graph holds
	largest float64   // the largest pull since the graph was built

	couplings couplings
	proposed  []int32 // the labeling of the latest cut
	crossover local.Crossover
}

func (s *trustRegion) Offer(labels []int32, energy float64) {
	if s.labels == nil || energy < s.model.Energy(s.labels) {
		s.labels = append(s.labels[:0], labels...)
		s.region = region{}
	}
}

func (s *trustRegion) prepare(halted func() bool) bool {
	n := s.model.NumVariables()
	if s.labels == nil {
		s.labels = s.model.CheapestLabels()
	}
	merged := binary.Merged(s.model)
	if !s.problem.Load(merged, binary.PenaltyOf(merged), halted) {
		return false
	}
	s.problem.BuildCut(&s.graph)
	s.couplings = newCouplings(&s.problem)
	s.share, s.pull, s.applied, s.proposed = make([]float64, n), make([]float64, n), make([]float64, n), make([]int32, n)
	rng := rand.New(rand.NewPCG(s.seed, 0x15a))
	for v := range s.share {
		s.share[v] = 1 + rng.Float64()/4
	}
	return !halted()
}

func (s *trustRegion) Advance(ctx context.Context) search.Round {
	round := search.Round{Bound: search.NoBound(), Work: passWork * int64(s.model.NumVariables()+s.model.NumEdges())}
	halted := func() bool { return ctx.Err() != nil }
	s.iterations++
	if s.iterations == 1 && !s.prepare(halted) {
		return round
	}
	s.approximate()
	if !s.graph.Solve(s.threads, halted) {
		return round
	}
	for v := range s.proposed {
		s.proposed[v] = int32(vec.Bit(s.graph.Side(int32(v)) == flow.Source))
	}
	round.Work += s.graph.Work()
	if len(s.problem.Repels) == 0 {
		// The approximation is the energy itself.
		round.Labels, round.Bound, round.Exhausted = s.proposed, math.Inf(1), true
		return round
	}
	step := s.cross()
	round.Work += arcWork * int64(step.arcs)
	if step.kept > 0 {
		round.Labels = s.labels
	}
	round.Exhausted = !s.region.adapt(step) || s.iterations == s.limit
	return round
}

// approximate brings the graph's terminal capacities to the approximation at the current labeling.
func (s *trustRegion) approximate() {
	if price := s.region.price; s.largest > 1e12*price && s.largest > 1e12*s.region.typical {
		// Taking back so large a capacity would lose the small ones.
		s.problem.BuildCut(&s.graph)
		clear(s.applied)
		s.largest = 0
	}
	for v, label := range s.labels {
		s.pull[v] = s.region.price * s.share[v] * float64(1-2*label)
	}
	for _, pair := range s.problem.Repels {
		slope := [2]float64{-pair.Zero, pair.One}
		s.pull[pair.U] += slope[s.labels[pair.V]&1]
		s.pull[pair.V] += slope[s.labels[pair.U]&1]
	}
	for v, pull := range s.pull {
		if pull != s.applied[v] {
			s.graph.AddTerminal(int32(v), 0, pull-s.applied[v])
			s.applied[v] = pull
			if size := math.Abs(pull); size > s.largest {
				s.largest = size
			}
		}
	}
}

package lsatr

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/quench-mrf/quench/solvers/internal/binary"
	"github.com/quench-mrf/quench/solvers/internal/flow"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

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

	// The proposed change, as disjoint sets of variables. What a set gains is kept at its root.
	part        []int32
	gain, scale []float64
}

const unchanged = -1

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
	floats := func() []float64 { return make([]float64, n) }
	s.share, s.pull, s.applied, s.gain, s.scale, s.part = floats(), floats(), floats(), floats(), floats(), make([]int32, n)
	rng := rand.New(rand.NewPCG(s.seed, 0x15a))
	for v := range s.share {
		s.share[v] = 1 + rng.Float64()/4
	}
	return !halted()
}

func (s *trustRegion) Advance(ctx context.Context) search.Round {
	round := search.Round{Bound: search.NoBound(), Work: 30 * int64(s.model.NumVariables()+s.model.Edges().Len())}
	halted := func() bool { return ctx.Err() != nil }
	if s.iterations++; s.iterations == 1 && !s.prepare(halted) {
		return round
	}
	s.approximate()
	if !s.graph.Solve(s.threads, halted) {
		return round
	}
	changes := s.propose()
	if len(s.problem.Repels) == 0 {
		// The approximation is the energy itself.
		s.flip(func(int32) bool { return true })
		round.Labels, round.Bound, round.Exhausted = s.labels, math.Inf(1), true
		return round
	}
	gain, promise := s.weigh()
	kept := s.flip(func(root int32) bool { return s.gain[root] > 1e-13*s.scale[root] })
	if kept > 0 {
		round.Labels = s.labels
	}
	round.Exhausted = !s.region.adapt(changes, kept, gain, promise) || s.iterations == s.limit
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

// propose makes a part of each variable that the cut changes, and returns how many there are.
func (s *trustRegion) propose() (changes int) {
	for v, label := range s.labels {
		s.part[v] = unchanged
		if (s.graph.Side(int32(v)) == flow.Source) != (label == 1) {
			now, then := s.problem.Unary[v][label], s.problem.Unary[v][label^1]
			s.part[v], s.gain[v], s.scale[v] = int32(v), now-then, math.Abs(now)+math.Abs(then)
			changes++
		}
	}
	return changes
}

// weigh joins changed neighbours into parts and finds the true gain of each.
// It returns their sum, and the gain that the approximation promised.
func (s *trustRegion) weigh() (gain, promise float64) {
	for repels, pairs := range [][]binary.Pair{s.problem.Attracts, s.problem.Repels} {
		for i := range pairs {
			if pair := &pairs[i]; s.part[pair.U]&s.part[pair.V] != unchanged {
				promise += s.weighPair(pair, int32(repels))
			}
		}
	}
	for v, part := range s.part {
		if part == int32(v) {
			gain += s.gain[v]
		}
	}
	return gain, gain + promise
}

// weighPair returns by how much the approximation overstates the pair's gain.
func (s *trustRegion) weighPair(pair *binary.Pair, repels int32) (overstated float64) {
	u, v := s.labels[pair.U], s.labels[pair.V]^repels
	now := pair.Apart(u, v)
	var root int32
	switch {
	case s.part[pair.V] == unchanged:
		root, u = s.find(pair.U), u^1
	case s.part[pair.U] == unchanged:
		root, v = s.find(pair.V), v^1
	default:
		if repels == 1 {
			overstated = now + pair.Apart(u^1, v^1) - pair.Apart(u^1, v) - pair.Apart(u, v^1)
		}
		root, u, v = s.find(pair.U), u^1, v^1
		if other := s.find(pair.V); other != root {
			s.part[other] = root
			s.gain[root] += s.gain[other]
			s.scale[root] += s.scale[other]
		}
	}
	then := pair.Apart(u, v)
	s.gain[root] += now - then
	s.scale[root] += now + then
	return overstated
}

func (s *trustRegion) find(v int32) int32 {
	for s.part[v] != v {
		s.part[v] = s.part[s.part[v]]
		v = s.part[v]
	}
	return v
}

// flip changes the parts whose root passes the test, and returns how many variables that is.
func (s *trustRegion) flip(keep func(root int32) bool) (flipped int) {
	for v, part := range s.part {
		if part != unchanged && keep(s.find(part)) {
			s.labels[v] ^= 1
			flipped++
		}
	}
	return flipped
}

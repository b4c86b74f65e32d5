package search

import (
	"math"
	"sort"

	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	// Work is judged in spans: about a second, and more for a large model.
	spanWork, spanWorkPerTerm = 1e9, 2000
	// leastGain is the share of the costs' magnitude that counts as a gain after one span. It grows with the square
	// of the work, so every run ends.
	leastGain = 2e-3
	// A search with nothing feasible gets this many times its patience, or a span for so many terms, up to a limit.
	infeasiblePatience, infeasibleTermsPerSpan, infeasibleSpans = 4, 1e4, 2
)

// Finite is the patience of a search that ends by itself, and is to be left to do so.
const Finite = -1

// Stall is the one policy that says when progress has ended: the latest three quarters of the work have gained too
// little, and have had their chance, which is some attempts or half a span of work.
type Stall struct {
	terms    float64
	patience int

	work      int64
	attempts  int
	magnitude float64
	gains     []gain
}

// gain is a moment at which the energy fell.
type gain struct {
	work     int64
	attempts int
	energy   float64
}

// NewStall returns the policy for a search of this model. Its patience is how many attempts in a row may gain nothing.
func NewStall(m *mrf.Model, patience int) *Stall {
	return &Stall{terms: float64(Terms(m)), patience: patience}
}

// Terms returns the number of a model's variables, edges and cliques.
func Terms(m *mrf.Model) int64 { return int64(m.NumVariables() + m.NumEdges() + m.NumCliques()) }

// Spend counts work.
func (s *Stall) Spend(work int64) { s.work += work }

// EndAttempt counts a finished attempt: an anneal, a cycle, an episode.
func (s *Stall) EndAttempt() { s.attempts++ }

// Improve records a new best energy, and the magnitude that mrf.Model.Score gave with it.
func (s *Stall) Improve(energy, magnitude float64) {
	if energy < math.Inf(1) {
		s.gains, s.magnitude = append(s.gains, gain{s.work, s.attempts, energy}), magnitude
	}
}

// LeastGain returns the smallest gain that counts, after the work so far.
func (s *Stall) LeastGain() float64 { return leastGain * s.spans() * s.spans() * s.magnitude }

func (s *Stall) spans() float64 { return float64(s.work) / (spanWork + spanWorkPerTerm*s.terms) }

// Reached reports whether progress has ended.
func (s *Stall) Reached() bool {
	if s.patience == Finite || s.attempts == 0 {
		return false
	}
	spans := s.spans()
	if len(s.gains) == 0 {
		return s.attempts > infeasiblePatience*s.patience || spans > min(infeasibleSpans, s.terms/infeasibleTermsPerSpan)
	}
	// The last gain that counts is the first that came near the best energy.
	nearBest := s.gains[len(s.gains)-1].energy + s.LeastGain()
	first := sort.Search(len(s.gains), func(i int) bool { return s.gains[i].energy <= nearBest })
	last := s.gains[first]
	hadItsChance := s.attempts-last.attempts > s.patience || spans > 0.5
	return 4*last.work <= s.work && hadItsChance
}

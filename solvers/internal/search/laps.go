package search

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// This file turns a heuristic that repeats one attempt after another, written as straight code, into a Search.
// It keeps the best labeling, passes on offers, and judges when progress has ended.

const (
	firstRound, longestRound = 50_000, 1_000_000
	// Work is judged in spans: about a second, and more for a large model.
	spanWork, spanWorkPerTerm = 1e9, 2000
	// After one span, the latest three quarters of the work must have gained this share of the costs' magnitude.
	// The share grows with the square of the work.
	leastGain = 2e-3
)

// Finite is the patience of a body that ends by itself, and is to be left to do so.
const Finite = -1

// Lane is the heuristic's view of its search.
type Lane struct {
	Model *mrf.Model
	Rng   *rand.Rand

	meter *Meter
	ctx   context.Context

	best              []int32
	energy, magnitude float64
	improved, offered bool
	bound             float64
	laps              int
	gains             []gain
}

type gain struct {
	work   int64
	lap    int
	energy float64
}

// Spend counts work, in units of about a nanosecond, and may pause. Offers arrive only during it, and during EndLap.
func (l *Lane) Spend(work int64) { l.meter.Spend(int(work)) }

// Context ends when the round in progress is to be dropped.
func (l *Lane) Context() context.Context { return l.ctx }

// Best returns the best labeling reported or offered, or nil. Spend may change its contents.
func (l *Lane) Best() []int32 { return l.best }

// Energy returns the energy of Best.
func (l *Lane) Energy() float64 { return l.energy }

// TakeOffer reports whether a better labeling has been offered since the last call.
func (l *Lane) TakeOffer() bool {
	offered := l.offered
	l.offered = false
	return offered
}

// Report keeps a copy of a labeling if it is the best, and returns its energy.
func (l *Lane) Report(labels []int32) float64 {
	energy, magnitude := l.Model.Score(labels)
	if l.best == nil || energy < l.energy {
		l.adopt(labels, energy)
		l.magnitude, l.improved = magnitude, true
	}
	return energy
}

// Bound records a bound for the whole model.
func (l *Lane) Bound(bound float64) { l.bound = max(l.bound, bound) }

// EndLap counts a finished attempt.
func (l *Lane) EndLap() {
	l.laps++
	l.Spend(5000 + 3*l.terms())
}

func (l *Lane) terms() int64 {
	return int64(l.Model.NumVariables() + l.Model.Edges().Len() + l.Model.NumCliques())
}

func (l *Lane) adopt(labels []int32, energy float64) {
	l.best, l.energy = append(l.best[:0], labels...), energy
	if l.best == nil {
		l.best = []int32{}
	}
	var work int64
	if l.meter != nil {
		work = l.meter.Spent()
	}
	l.gains = append(l.gains, gain{work, l.laps, energy})
}

// stalled reports whether the later work has gained too little, and has had its chance: some laps, or half a span.
func (l *Lane) stalled(patience int) bool {
	work := l.meter.Spent()
	spans := float64(work) / float64(spanWork+spanWorkPerTerm*l.terms())
	enough := leastGain * spans * spans * l.magnitude
	if l.laps == 0 {
		return false
	}
	if math.IsInf(l.energy, 1) {
		return l.laps > 4*patience || spans > min(2, 1e-4*float64(l.terms()))
	}
	// The first labeling that is as good as the best, to within enough.
	first := len(l.gains) - 1
	for first > 0 && l.gains[first-1].energy <= l.energy+enough {
		first--
	}
	return 4*l.gains[first].work <= work && (l.laps-l.gains[first].lap > patience || spans > 0.5) || spans > 2
}

// Laps is a Search.
type Laps struct {
	lane     *Lane
	task     *Task
	patience int
}

// NewLaps returns the search that runs the body, which returns only if more work cannot help. On a small model, progress has
// ended after this many laps with no gain.
func NewLaps(m *mrf.Model, seed uint64, patience int, body func(*Lane)) *Laps {
	lane := &Lane{Model: m, Rng: rand.New(rand.NewPCG(seed, 0x1a95)), energy: math.Inf(1), bound: NoBound()}
	return &Laps{lane: lane, patience: patience, task: StartTask(func(meter *Meter) {
		lane.meter = meter
		body(lane)
	})}
}

// Offer implements Search.
func (s *Laps) Offer(labels []int32, energy float64) {
	if l := s.lane; l.best == nil || energy < l.energy {
		l.adopt(labels, energy)
		if l.offered = true; l.magnitude == 0 || l.magnitude > 1e6*math.Abs(energy) {
			_, l.magnitude = l.Model.Score(labels)
		}
	}
}

// Advance implements Search.
func (s *Laps) Advance(ctx context.Context) Round {
	l, quota := s.lane, int64(firstRound)
	if l.meter != nil {
		quota = min(max(l.meter.Spent()/8, firstRound), longestRound)
	}
	l.ctx, l.improved = ctx, false
	// The lane watches the context itself, so its round is always waited for.
	round := Round{Work: s.task.Resume(context.WithoutCancel(ctx), quota)}
	round.Bound, round.Exhausted, round.Stalled = l.bound, s.task.Done(), s.patience != Finite && l.stalled(s.patience)
	if l.improved {
		round.Labels = l.best
	}
	return round
}

// Close frees the search at once. Otherwise the garbage collector does.
func (s *Laps) Close() { s.task.Close() }

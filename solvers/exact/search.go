package exact

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/internal/branch"
	"github.com/quench-mrf/quench/solvers/internal/bucket"
	"github.com/quench-mrf/quench/solvers/internal/network"
	"github.com/quench-mrf/quench/solvers/internal/pace"
	"github.com/quench-mrf/quench/solvers/internal/prepared"
	"github.com/quench-mrf/quench/solvers/internal/stop"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	firstRound, longestRound = 200_000, 4_000_000
	// narrower is the share of the gap that must be left, at most, for the model to be shrunk again.
	narrower = 0.6
	// smaller is the share of their network that must be left, at most, for the lanes to start again.
	smaller = 0.7
)

// search runs one preparing or shrinking lane, or else the racing ones.
type search struct {
	*shared
	seed    uint64
	threads int
	round   int64

	alone  *lane
	racing []*lane
	raced  int     // the size of the racing lanes' network
	gap    float64 // when the model was last shrunk

	best   *network.Incumbent
	labels []int32 // the best labeling of the model, found or offered
	energy float64
}

// shared is what the lanes' bodies may refer to, which must not include the lanes.
type shared struct {
	model   *mrf.Model
	problem *prepared.Problem
	err     error
	// core is what is left open of the problem's network, and the trails lead back to that.
	core   *network.Network
	trails []*network.Trail
}

// lane is a task with its own copy of the incumbent, which it shares only between rounds.
type lane struct {
	task *pace.Task
	best *network.Incumbent
	work int64
}

func newSearch(m *mrf.Model, seed uint64, threads int) *search {
	state := &shared{model: m}
	s := &search{shared: state, seed: seed, threads: threads, round: firstRound, energy: math.Inf(1)}
	s.best = network.NewIncumbent(math.Inf(1), 0)
	s.alone = s.start(func(_ *network.Incumbent, meter *pace.Meter) {
		state.problem, state.err = prepared.New(m, true, meter)
	})
	return s
}

func (s *search) start(body func(*network.Incumbent, *pace.Meter)) *lane {
	best := *s.best
	return &lane{best: &best, task: pace.Start(func(meter *pace.Meter) { body(&best, meter) })}
}

// Offer implements stop.Search.
func (s *search) Offer(labels []int32, energy float64) {
	if energy < s.energy {
		s.labels, s.energy = slices.Clone(labels), energy
		if s.core != nil {
			s.best.Offer(nil, s.problem.FromModel(energy))
		}
	}
}

// Advance implements stop.Search.
func (s *search) Advance(context.Context) stop.Round {
	round := stop.Round{Bound: stop.NoBound()}
	before := s.best.Energy
	// Several short stages may share a round.
	for round.Work < s.round && s.err == nil && !s.proved() {
		round.Work += s.resume(s.round) + 1
		s.moveOn()
	}
	s.round = min(s.round*5/4, longestRound)
	if s.core == nil {
		round.Exhausted = s.err != nil
		return round
	}
	if s.best.Energy < before && s.best.Labels != nil {
		round.Labels = s.problem.Lift(s.best.Labels)
		if energy := s.model.Energy(round.Labels); energy < s.energy {
			s.labels, s.energy = round.Labels, energy
		}
	}
	round.Bound, round.Exhausted = s.problem.Bound(s.best), s.proved()
	if round.Exhausted {
		s.close()
		if s.labels == nil || s.problem.Resolves(s.labels) {
			round.Bound = math.Inf(1)
		}
	}
	return round
}

func (s *search) proved() bool { return s.core != nil && s.best.Bound >= s.best.Limit }

// resume gives each lane that is running this much work, and then gathers what they know.
func (s *search) resume(work int64) (done int64) {
	lanes := s.racing
	if s.alone != nil {
		lanes = []*lane{s.alone}
	}
	parallel.For(s.threads, len(lanes), func(_, i int) {
		*lanes[i].best = *s.best
		lanes[i].work = lanes[i].task.Resume(work)
	})
	for _, l := range lanes {
		s.best.Offer(l.best.Labels, l.best.Energy)
		s.best.Raise(l.best.Bound)
		done += l.work
	}
	s.racing = slices.DeleteFunc(s.racing, func(l *lane) bool { return l.task.Done() })
	return done
}

// moveOn starts the next stage where one has ended, or where a better labeling calls for it.
func (s *search) moveOn() {
	switch {
	case s.alone == nil:
		if s.best.Limit-s.core.Constant < narrower*s.gap {
			s.shrink()
		}
	case !s.alone.task.Done() || s.err != nil:
	case s.core == nil:
		s.core, s.best.Grain = s.problem.Network, s.problem.Grain
		s.best.Offer(nil, s.problem.FromModel(s.energy))
		s.shrink()
	default:
		s.alone, s.gap = nil, s.best.Limit-s.core.Constant
		if size := s.core.Size(); s.racing == nil || float64(size) <= smaller*float64(s.raced) {
			s.raced = size
			s.race()
		}
	}
}

func (s *shared) goal(best *network.Incumbent) network.Goal {
	return best.Goal(s.problem.Network).Through(s.trails...)
}

func (s *search) shrink() {
	state := s.shared
	s.alone = s.start(func(best *network.Incumbent, meter *pace.Meter) {
		core, trails := branch.Shrink(state.core, state.goal(best), meter)
		state.core, state.trails = core, slices.Concat(state.trails, trails)
		best.Raise(core.Constant)
	})
}

func (s *search) race() {
	s.close()
	state, rng := *s.shared, rand.New(rand.NewPCG(s.seed, uint64(s.raced)))
	s.racing = []*lane{
		s.start(func(best *network.Incumbent, meter *pace.Meter) {
			// Starting again lets the variables that proved troublesome come first.
			tree := branch.NewSearch(len(state.core.Counts), meter)
			for work := int64(2e6); !tree.Solve(state.core, nil, state.goal(best), work); {
				work = min(4*work, math.MaxInt64/8)
			}
			best.Raise(math.Inf(1))
		}),
		s.start(func(best *network.Incumbent, meter *pace.Meter) {
			if bucket.Solve(state.core, state.goal(best), rng, meter) {
				best.Raise(math.Inf(1))
			}
		}),
	}
}

func (s *search) close() {
	for _, l := range s.racing {
		l.task.Close()
	}
	if s.alone != nil {
		s.alone.task.Close()
	}
}

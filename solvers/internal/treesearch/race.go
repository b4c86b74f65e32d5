// Package treesearch runs searches of one model's network side by side, and shares the best labeling among them between rounds.
//
// Provers work on the core: what a dual bound leaves open below the best energy. A much better labeling shrinks the
// core again, and they start anew if that pays. Improvers work on the whole network, which keeps the best labeling.
package treesearch

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/internal/tables"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	firstRound, longestRound = 200_000, 4_000_000
	// narrower is the share of the gap that must be left, at most, for the core to be shrunk again.
	narrower = 0.6
	// smaller is the share of their core that must be left, at most, for the provers to start again.
	smaller = 0.7
	// patience is the work for each cost of the network, and leastPatience in all, that improvers get with no gain.
	patience, leastPatience = 2000, 2e7
)

// Lane is one search. It reports whether it has reached the goal or shown that nothing does. The goal's incumbent may
// change whenever the lane spends work. If it came from elsewhere, its labels may hold -1.
type Lane func(n *tables.Network, goal tables.Goal, rng *rand.Rand, meter *search.Meter) bool

// Plan names the lanes of a race. With no provers, the race stalls when the improvers do.
type Plan struct{ Provers, Improvers []Lane }

// Solve implements mrf.Solver for a solver that is this race.
func (p Plan) Solve(ctx context.Context, solver mrf.Solver, m *mrf.Model, settings mrf.Settings) (*mrf.Result, error) {
	run, err := search.Begin(ctx, solver, m, settings)
	if err != nil {
		return nil, err
	}
	s := p.newSearch(m, settings.Seed, settings.Threads)
	defer s.close()
	run.Drive(s)
	result := run.Result()
	if s.err != nil {
		return nil, s.err
	}
	return result, nil
}

// NewSearch returns the race on a model that Accepts accepts.
func (p Plan) NewSearch(m *mrf.Model, seed uint64, threads int) search.Search {
	return p.newSearch(m, seed, threads)
}

// race runs the improvers beside the provers, or beside the one task that prepares or shrinks.
type race struct {
	*shared
	plan    Plan
	model   *mrf.Model
	rng     *rand.Rand
	threads int
	err     error // the failure, once its task has ended

	alone              *runner
	provers, improvers []*runner
	raced              int     // the size of the provers' core
	gap                float64 // when the core was last shrunk

	round, spent, spentAtGain int64

	best       *tables.Incumbent
	labels     []int32 // the best labeling of the model, found or offered
	energy     float64
	unreported []int32
}

// shared is what tasks may refer to, which must not include the tasks.
type shared struct {
	problem *problem
	failure error
	core    *tables.Network
	trails  []*tables.Trail // from the problem's network to the core
}

// runner is a task with its own copy of the incumbent.
type runner struct {
	task *search.Task
	best *tables.Incumbent
	work int64
}

func (p Plan) newSearch(m *mrf.Model, seed uint64, threads int) *race {
	state, proves := &shared{}, p.Provers != nil
	s := &race{shared: state, plan: p, model: m, rng: rand.New(rand.NewPCG(seed, 0)), threads: threads, round: firstRound}
	s.best, s.energy = tables.NewIncumbent(math.Inf(1), 0), math.Inf(1)
	s.alone = start(func(_ *tables.Incumbent, meter *search.Meter) {
		state.problem, state.failure = prepare(m, proves, meter)
	})
	return s
}

func start(body func(*tables.Incumbent, *search.Meter)) *runner {
	best := &tables.Incumbent{}
	return &runner{best: best, task: search.StartTask(func(meter *search.Meter) { body(best, meter) })}
}

// Offer implements search.Search.
func (s *race) Offer(labels []int32, energy float64) {
	if energy < s.energy {
		s.labels, s.energy = slices.Clone(labels), energy
		s.takeOffer()
	}
}

func (s *race) takeOffer() {
	if s.core != nil && s.labels != nil {
		s.best.Offer(s.problem.project(s.labels), s.problem.fromModel(s.energy))
	}
}

// Advance implements search.Search.
func (s *race) Advance(ctx context.Context) search.Round {
	round := search.Round{Bound: search.NoBound()}
	// Several short stages may share a round.
	for round.Work < s.round && s.err == nil && !s.proved() {
		before := s.best.Energy
		if round.Work += s.resume(ctx) + 1; ctx.Err() != nil {
			s.shared = &shared{} // the old one belongs to the abandoned tasks
			return search.Round{Bound: search.NoBound(), Exhausted: true}
		}
		if s.best.Energy < before {
			s.unreported = s.problem.lift(s.best.Labels)
		}
		s.moveOn()
	}
	s.round, s.spent = min(s.round*5/4, longestRound), s.spent+round.Work
	if s.core == nil {
		round.Exhausted = s.err != nil
		return round
	}
	if s.unreported != nil {
		round.Labels, s.unreported = s.unreported, nil
		if energy := s.model.Energy(round.Labels); energy < s.energy {
			s.labels, s.energy, s.spentAtGain = round.Labels, energy, s.spent
		}
	}
	round.Bound, round.Exhausted, round.Stalled = s.problem.bound(s.best), s.proved(), s.plan.Provers == nil && s.stalled()
	if round.Exhausted {
		s.close()
		if s.labels == nil || s.problem.resolves(s.labels) {
			round.Bound = math.Inf(1)
		}
	}
	return round
}

func (s *race) proved() bool { return s.core != nil && s.best.Bound >= s.best.Limit }

func (s *race) stalled() bool {
	return s.alone == nil && s.spent > 3*s.spentAtGain+leastPatience+patience*int64(s.problem.size)
}

// resume gives each running task a round of work, and then gathers what they know.
func (s *race) resume(ctx context.Context) (done int64) {
	runners := slices.Concat(s.provers, s.improvers)
	if s.alone != nil {
		runners = slices.Concat([]*runner{s.alone}, s.improvers)
	}
	parallel.For(s.threads, len(runners), func(_, i int) {
		r := runners[i]
		*r.best = *s.best
		if i < len(runners)-len(s.improvers) {
			r.work = r.task.Resume(ctx, s.round)
		} else {
			r.work = r.task.Resume(ctx, s.improversRound())
		}
	})
	if ctx.Err() != nil {
		return 0
	}
	for _, r := range runners {
		s.best.Offer(r.best.Labels, r.best.Energy)
		s.best.Raise(r.best.Bound)
		done += r.work
	}
	s.provers = slices.DeleteFunc(s.provers, func(r *runner) bool { return r.task.Done() })
	return done
}

// improversRound leaves more of the time to a proof while the core shrinks, and once gains are rare.
func (s *race) improversRound() int64 {
	switch {
	case s.plan.Provers == nil:
		return s.round
	case s.labels == nil:
		return s.round / 2
	case s.alone != nil || s.spent > 2*s.spentAtGain:
		return s.round / 4
	}
	return s.round
}

// moveOn starts the next stage where one has ended, or where a better labeling calls for it.
func (s *race) moveOn() {
	switch {
	case s.alone == nil:
		if s.plan.Provers != nil && s.best.Limit-s.core.Constant < narrower*s.gap {
			s.shrink()
		}
	case !s.alone.task.Done():
	case s.failure != nil:
		s.err = s.failure
	case s.core == nil:
		s.core, s.best.Grain = s.problem.network, s.problem.grain
		s.best.Raise(s.problem.floor)
		s.Offer(s.problem.guess, s.model.Energy(s.problem.guess))
		s.unreported = s.problem.guess
		s.takeOffer()
		s.improvers = s.startLanes(s.plan.Improvers, shared{problem: s.problem, core: s.core})
		s.shrink()
	default:
		s.alone, s.gap = nil, s.best.Limit-s.core.Constant
		if size := s.core.Size(); s.provers == nil || float64(size) <= smaller*float64(s.raced) {
			closeAll(s.provers)
			s.provers, s.raced = s.startLanes(s.plan.Provers, *s.shared), size
		}
	}
}

func (s *shared) goal(best *tables.Incumbent) tables.Goal {
	return best.Goal(s.problem.network).Through(s.trails...)
}

func (s *race) shrink() {
	state := s.shared
	s.alone = start(func(best *tables.Incumbent, meter *search.Meter) {
		core, trails := Shrink(state.core, state.goal(best), meter)
		state.core, state.trails = core, slices.Concat(state.trails, trails)
	})
}

func (s *race) startLanes(lanes []Lane, state shared) (runners []*runner) {
	for _, lane := range lanes {
		rng := rand.New(rand.NewPCG(s.rng.Uint64(), 0))
		runners = append(runners, start(func(best *tables.Incumbent, meter *search.Meter) {
			if lane(state.core, state.goal(best), rng, meter) {
				best.Raise(math.Inf(1))
			}
		}))
	}
	return runners
}

func (s *race) close() {
	closeAll(slices.Concat(s.provers, s.improvers))
	if s.alone != nil {
		s.alone.task.Close()
	}
}

func closeAll(runners []*runner) {
	for _, r := range runners {
		r.task.Close()
	}
}

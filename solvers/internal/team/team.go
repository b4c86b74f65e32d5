// Package team runs several searches side by side as one.
//
// A round gives each lane its share of counted work, runs the lanes in parallel, and then, in the lanes' order, takes
// the best labeling and bound and offers the labeling to the others.
//
// Invariant: the lanes and their work depend on the model and the seed alone, so threads change only the speed.
package team

import (
	"context"
	"math"
	"slices"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/internal/stop"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// A round is short at first, so that easy models end early, and then long enough to hide the cost of meeting.
const (
	firstQuota  = 200_000
	lastQuota   = 8_000_000
	quotaGrowth = 8 // a round adds at most this fraction of the work so far
)

// Lane is one search in a team.
type Lane struct {
	Name   string
	Search stop.Search
	// Share is the lane's work in a round, relative to the others. 0 means 1.
	Share float64
	// Aloof lanes are offered nothing, so that they stay diverse.
	Aloof bool
}

type member struct {
	Lane
	credit             int64 // work that it may still do; an overrun is paid back later
	lastWork, work     int64
	labels             []int32
	energy, bound      float64
	found, knowsBest   bool
	stalled, exhausted bool
}

// Team is a stop.Search.
type Team struct {
	model   *mrf.Model
	threads int
	members []*member
	best    []int32
	energy  float64
	bound   float64
	work    int64 // of one lane with a full share

	// Finder and Prover name the lanes that gave the best labeling and the best bound.
	Finder, Prover string
}

// New returns a team of these lanes.
func New(m *mrf.Model, threads int, lanes ...Lane) *Team {
	t := &Team{model: m, threads: threads, energy: math.Inf(1), bound: stop.NoBound()}
	for _, lane := range lanes {
		if lane.Share == 0 {
			lane.Share = 1
		}
		t.members = append(t.members, &member{Lane: lane, energy: math.Inf(1), bound: stop.NoBound()})
	}
	return t
}

// Twins returns a team of two independent searches of one kind, each with a seed of its own.
func Twins(m *mrf.Model, seed uint64, threads int, search func(seed uint64) stop.Search) *Team {
	return New(m, threads, Lane{Search: search(2 * seed)}, Lane{Search: search(2*seed + 1)})
}

// Offer implements stop.Search.
func (t *Team) Offer(labels []int32, energy float64) {
	if t.best == nil || energy < t.energy {
		t.adopt(labels, energy, nil)
	}
}

func (t *Team) adopt(labels []int32, energy float64, finder *member) {
	t.best, t.energy = append(t.best[:0], labels...), energy
	for _, lane := range t.members {
		lane.knowsBest = lane == finder
	}
}

// Advance implements stop.Search.
func (t *Team) Advance(ctx context.Context) stop.Round {
	quota := t.quota()
	t.work += quota
	parallel.For(t.threads, len(t.members), func(_, i int) { t.run(ctx, t.members[i], quota) })

	round := stop.Round{Stalled: true}
	for _, lane := range t.members {
		if lane.found && (lane.energy < t.energy || t.best == nil) {
			t.adopt(lane.labels, lane.energy, lane)
			round.Labels, t.Finder = t.best, lane.Name
		}
		if lane.bound > t.bound {
			t.bound, t.Prover = lane.bound, lane.Name
		}
		round.Work = max(round.Work, lane.work)
		round.Stalled = round.Stalled && (lane.stalled || lane.exhausted)
	}
	t.members = slices.DeleteFunc(t.members, func(lane *member) bool { return lane.exhausted })
	round.Bound, round.Exhausted = t.bound, len(t.members) == 0
	return round
}

// quota returns the work of a full share in the next round: enough for every lane's own round, so that none waits long.
func (t *Team) quota() int64 {
	quota := min(max(t.work/quotaGrowth, firstQuota), lastQuota)
	for _, lane := range t.members {
		quota = max(quota, int64(float64(lane.lastWork)*min(1, lane.Share)))
	}
	return quota
}

func (t *Team) run(ctx context.Context, lane *member, quota int64) {
	if t.best != nil && !lane.knowsBest && !lane.Aloof {
		lane.Search.Offer(t.best, t.energy)
		lane.knowsBest = true
	}
	lane.found, lane.work = false, 0
	for lane.credit += int64(lane.Share * float64(quota)); lane.credit > 0 && !lane.exhausted; {
		round := lane.Search.Advance(ctx)
		if ctx.Err() != nil {
			return
		}
		lane.lastWork = max(round.Work, 1000)
		lane.work += lane.lastWork
		lane.credit -= lane.lastWork
		lane.bound = max(lane.bound, round.Bound)
		lane.stalled, lane.exhausted = round.Stalled, round.Exhausted || math.IsInf(round.Bound, 1)
		if round.Labels == nil {
			continue
		}
		if energy := t.model.Energy(round.Labels); energy < lane.energy || lane.labels == nil {
			lane.labels, lane.energy, lane.found = append(lane.labels[:0], round.Labels...), energy, true
		}
	}
}

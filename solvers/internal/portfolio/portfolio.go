// Package portfolio runs several searches as one.
//
// A round picks the two lanes that are furthest behind their shares of the work (Waldspurger and Weihl, "Stride
// scheduling"), and runs them side by side for the same counted work. Then it takes, in order, their best labeling
// and bound. A lane is offered the best labeling before it runs. The kind of lane that gains gets a larger share.
//
// Invariant: the schedule depends on counted work and energies alone, so threads change only the speed.
package portfolio

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	width = 2 // lanes in a round

	// A round is short at first, so that easy models end early, and then long enough to hide the cost of meeting.
	firstQuota  = 200_000
	lastQuota   = 8_000_000
	quotaGrowth = 12 // a round adds at most this fraction of the work so far

	reward  = 4 // multiplies the share of the lanes that have gained lately
	penalty = 4 // divides the share of a stalled lane
)

// Lane is one search in a team.
type Lane struct {
	Name   string // lanes of one name are rewarded together
	Search search.Search
	// Share is the lane's part of the work, relative to the others. 0 means 1.
	Share float64
	// Delay is the work that a lane with a share of 1 does before this one first runs.
	Delay float64
	// Cost corrects the work that the lane counts, where a unit takes longer on this model. 0 means 1.
	Cost int64
	// Wide lanes use every thread themselves, so they have a round alone.
	Wide bool
	// First lanes run alone, in order, until they stall. Only then do the shares count.
	First bool
	// Optional lanes do not keep the team from stalling.
	Optional bool
}

type member struct {
	Lane
	pass               float64 // its work so far, divided by its share
	lastWork, work     int64   // of its last round, and of the team's
	labels             []int32
	energy, bound      float64
	found, knowsBest   bool
	stalled, exhausted bool
}

// Team is a search.Search.
type Team struct {
	model   *mrf.Model
	threads int
	members []*member
	best    []int32
	energy  float64
	bound   float64

	work     int64            // the length of the rounds so far
	gainedAt map[string]int64 // the work at which each kind of lane last lowered the energy

	// Finder and Prover name the lanes that gave the best labeling and the best bound. Ran lists those that have run.
	Finder, Prover string
	Ran            []string
}

// New returns a team of these lanes. Of two that are equally due, the earlier runs first.
func New(m *mrf.Model, threads int, lanes ...Lane) *Team {
	t := &Team{model: m, threads: threads, energy: math.Inf(1), bound: search.NoBound(), gainedAt: map[string]int64{}}
	for _, lane := range lanes {
		lane.Share = cmp.Or(lane.Share, 1)
		t.members = append(t.members, &member{Lane: lane, pass: lane.Delay, energy: math.Inf(1), bound: search.NoBound()})
	}
	return t
}

// Twins returns a team of two independent searches of one kind, each with a seed of its own.
func Twins(m *mrf.Model, seed uint64, threads int, search func(m *mrf.Model, seed uint64) search.Search) *Team {
	return New(m, threads, Lane{Search: search(m, 2*seed)}, Lane{Search: search(m, 2*seed+1)})
}

// Close frees the lanes at once.
func (t *Team) Close() {
	for _, lane := range t.members {
		Close(lane.Search)
	}
}

// Close frees a search that holds more than memory. Otherwise the garbage collector would.
func Close(search search.Search) {
	if closer, ok := search.(interface{ Close() }); ok {
		closer.Close()
	}
}

// Best returns the best labeling found or offered, or nil. The next round may change it.
func (t *Team) Best() []int32 { return t.best }

// Offer implements search.Search.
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

// Advance implements search.Search.
func (t *Team) Advance(ctx context.Context) search.Round {
	due := t.due()
	quota := min(max(t.work/quotaGrowth, firstQuota), lastQuota)
	for _, lane := range due {
		quota = max(quota, lane.lastWork) // so that neither waits long for the other
	}
	parallel.For(t.threads, len(due), func(_, i int) { t.run(ctx, due[i], quota) })
	if ctx.Err() != nil {
		return search.Round{Bound: search.NoBound()}
	}

	var round search.Round
	for _, lane := range due {
		round.Work = max(round.Work, lane.work)
		if lane.First = lane.First && !lane.stalled; !lane.First {
			lane.pass += float64(lane.work) / t.share(lane)
		}
	}
	t.work += round.Work
	for _, lane := range due {
		if t.gather(lane) {
			round.Labels = t.best
		}
	}
	t.members = slices.DeleteFunc(t.members, func(lane *member) bool { return lane.exhausted })
	round.Stalled = !slices.ContainsFunc(t.members, func(lane *member) bool { return !lane.stalled && !lane.Optional })
	round.Bound, round.Exhausted = t.bound, len(t.members) == 0
	return round
}

// due returns the lanes of the next round.
func (t *Team) due() []*member {
	if first := slices.IndexFunc(t.members, func(lane *member) bool { return lane.First }); first >= 0 {
		return t.members[first : first+1]
	}
	queue := slices.Clone(t.members)
	slices.SortStableFunc(queue, func(a, b *member) int { return cmp.Compare(a.pass, b.pass) })
	if len(queue) > 0 && queue[0].Wide {
		return queue[:1]
	}
	queue = slices.DeleteFunc(queue, func(lane *member) bool { return lane.Wide })
	return queue[:min(width, len(queue))]
}

func (t *Team) share(lane *member) float64 {
	share := lane.Share
	if at := t.gainedAt[lane.Name]; at > 0 && 2*at > t.gainedAt[t.Finder] {
		share *= reward
	}
	if lane.stalled {
		share /= penalty
	}
	return share
}

func (t *Team) run(ctx context.Context, lane *member, quota int64) {
	if t.best != nil && !lane.knowsBest {
		lane.Search.Offer(t.best, t.energy)
		lane.knowsBest = true
	}
	lane.found, lane.work, lane.lastWork = false, 0, 0
	for lane.work+lane.lastWork/2 < quota && !lane.exhausted {
		round := lane.Search.Advance(ctx)
		if ctx.Err() != nil {
			return
		}
		lane.lastWork = max(round.Work*max(lane.Cost, 1), 1000)
		lane.work += lane.lastWork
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

// gather takes what a lane has found, and reports whether that is the new best labeling.
func (t *Team) gather(lane *member) bool {
	if !slices.Contains(t.Ran, lane.Name) {
		t.Ran = append(t.Ran, lane.Name)
	}
	if lane.bound > t.bound {
		t.bound, t.Prover = lane.bound, lane.Name
	}
	if !lane.found || t.best != nil && lane.energy >= t.energy {
		return false
	}
	t.adopt(lane.labels, lane.energy, lane)
	t.Finder, t.gainedAt[lane.Name] = lane.Name, t.work
	return true
}

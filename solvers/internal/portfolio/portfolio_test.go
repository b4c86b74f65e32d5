package portfolio

import (
	"context"
	"slices"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// scripted is a lane that finds its labels one after another, and then stalls.
type scripted struct {
	finds   []int32
	rounds  int
	offered []float64
}

func (s *scripted) Offer(_ []int32, energy float64) { s.offered = append(s.offered, energy) }

func (s *scripted) Advance(context.Context) search.Round {
	round := search.Round{Bound: search.NoBound(), Work: lastQuota, Stalled: len(s.finds) == 0}
	if s.rounds++; !round.Stalled {
		round.Labels, s.finds = s.finds[:1], s.finds[1:]
	}
	return round
}

// ladder has one variable, whose label is its energy.
func ladder() *mrf.Model {
	b := mrf.NewBuilder([]int32{10})
	b.AddUnary(0, []float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9})
	m, _ := b.Build()
	return m
}

func TestLanesHearOfEachOthersGains(t *testing.T) {
	a, b := &scripted{finds: []int32{9, 4}}, &scripted{finds: []int32{7, 6, 2}}
	team := New(ladder(), 2, Lane{Name: "a", Search: a}, Lane{Name: "b", Search: b})
	for !team.Advance(t.Context()).Stalled {
	}
	if team.Finder != "b" || !slices.Equal(a.offered, []float64{7, 2}) || !slices.Equal(b.offered, []float64{4}) {
		t.Errorf("found by %s; a heard of %v, and b of %v", team.Finder, a.offered, b.offered)
	}
}

func TestTheLaneThatGainsGetsMoreWork(t *testing.T) {
	lanes := []*scripted{{}, {}, {finds: []int32{1}}, {}}
	team := New(ladder(), 2, Lane{Search: lanes[0]}, Lane{Search: lanes[1]}, Lane{Name: "lucky", Search: lanes[2]}, Lane{Search: lanes[3]})
	for range 60 {
		team.Advance(t.Context())
	}
	if lanes[2].rounds < 2*lanes[0].rounds || lanes[0].rounds < 10 {
		t.Errorf("%d rounds for the lane that gained, and %d for another", lanes[2].rounds, lanes[0].rounds)
	}
}

func TestAFirstLaneRunsAloneUntilItStalls(t *testing.T) {
	first, other := &scripted{finds: []int32{5, 4, 3}}, &scripted{}
	team := New(ladder(), 2, Lane{Search: other}, Lane{Search: first, First: true})
	for other.rounds == 0 {
		team.Advance(t.Context())
	}
	if !slices.Equal(other.offered, []float64{3}) {
		t.Errorf("the other lane began from %v", other.offered)
	}
}

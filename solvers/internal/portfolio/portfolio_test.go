package portfolio

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const rungs = 1000

// scripted is a search whose rounds a function gives, by their number from 0.
type scripted struct {
	script  func(round int) search.Round
	rounds  int
	offered []float64
}

func (s *scripted) Offer(_ []int32, energy float64) { s.offered = append(s.offered, energy) }

func (s *scripted) Advance(context.Context) search.Round {
	s.rounds++
	return s.script(s.rounds - 1)
}

// finding returns a search that finds these labels of a ladder one after another, and then stalls.
func finding(labels ...int32) *scripted {
	return &scripted{script: func(round int) search.Round {
		if round >= len(labels) {
			return search.Round{Bound: search.NoBound(), Work: lastQuota, Stalled: true}
		}
		return search.Round{Labels: labels[round:][:1], Bound: search.NoBound(), Work: lastQuota}
	}}
}

// idling returns a search that never gains and never stalls.
func idling(work int64) *scripted {
	return &scripted{script: func(int) search.Round { return search.Round{Bound: search.NoBound(), Work: work} }}
}

// ladder has one variable, whose label is its energy. The last label is forbidden.
func ladder() search.Setup {
	b := mrf.NewBuilder([]int32{rungs + 1})
	for label := range rungs {
		b.Unary(0)[label] = float64(label)
	}
	b.Unary(0)[rungs] = math.Inf(1)
	m, _ := b.Build()
	return search.NewSetup(m, 0, 2)
}

func only(s search.Search) Source {
	return Copies(search.Setup{}, 1, func(search.Setup) search.Search { return s })
}

func advance(t *testing.T, p *Portfolio, rounds int) {
	for range rounds {
		p.Advance(t.Context())
	}
}

func TestSearchesHearOfEachOthersGains(t *testing.T) {
	a, b := finding(9, 4), finding(7, 6, 2)
	p := New(ladder(), 2, Candidate{Name: "a", Source: only(a)}, Candidate{Name: "b", Source: only(b)})
	for !p.Advance(t.Context()).Stalled {
	}
	if p.Finder != "b" || !slices.Equal(a.offered, []float64{7, 2}) || !slices.Equal(b.offered, []float64{4}) {
		t.Errorf("found by %s; a heard of %v, and b of %v", p.Finder, a.offered, b.offered)
	}
}

func TestGainsOutweighAWrongPrior(t *testing.T) {
	favoured := idling(lastQuota)
	steps := map[string]func(round int) search.Round{
		"energy": func(round int) search.Round {
			return search.Round{Labels: []int32{rungs - 2 - int32(round)}, Bound: search.NoBound(), Work: lastQuota}
		},
		"bound": func(round int) search.Round {
			return search.Round{Bound: rungs - 1 - rungs*math.Pow(0.9, float64(round)), Work: lastQuota}
		},
	}
	for gain, script := range steps {
		favoured.rounds = 0
		gaining := &scripted{script: script}
		p := New(ladder(), 1, Candidate{Source: only(favoured), Prior: 3}, Candidate{Source: only(idling(lastQuota)), Prior: 3},
			Candidate{Source: only(gaining), Prior: 1})
		p.Offer([]int32{rungs - 1}, rungs-1)
		advance(t, p, 300)
		if gaining.rounds < favoured.rounds || favoured.rounds < 20 {
			t.Errorf("%d rounds for the search that gains in the %s, and %d for one that does not", gaining.rounds, gain, favoured.rounds)
		}
	}
}

func TestASearchThatIsCatchingUpGetsThere(t *testing.T) {
	rounds := map[bool]int{}
	for _, independent := range []bool{false, true} {
		behind := &scripted{script: func(round int) search.Round {
			return search.Round{Labels: []int32{max(rungs-1-10*int32(round), 0)}, Bound: 0, Work: lastQuota}
		}}
		p := New(ladder(), 1, Candidate{Source: only(finding(rungs / 2)), Prior: 3}, Candidate{Source: only(idling(lastQuota)), Prior: 3},
			Candidate{Source: only(behind), Prior: 0.3, Independent: independent})
		for p.best.energy >= rungs/2 {
			p.Advance(t.Context())
			rounds[independent]++
		}
	}
	if 3*rounds[true] > 2*rounds[false] {
		t.Errorf("it takes the lead after %d rounds, and after %d if its progress does not count", rounds[true], rounds[false])
	}
}

func TestCheapResultsComeFirstAndLongRoundsComeSeldom(t *testing.T) {
	slow, quick := idling(20*lastQuota), idling(lastQuota)
	const endless = math.MaxInt64 // a trial in which the priors hold
	p := New(ladder(), 1, Candidate{Source: only(slow), FirstWork: 20 * lastQuota, ProofTrial: endless}, Candidate{Source: only(quick), ProofTrial: endless})
	advance(t, p, 15)
	if slow.rounds > 0 {
		t.Errorf("the slow search ran after %d rounds of the quick one", quick.rounds)
	}
	advance(t, p, 200)
	if ratio := float64(quick.rounds) / float64(slow.rounds); ratio < 10 || ratio > 30 {
		t.Errorf("%d short rounds beside %d that are twenty times as long", quick.rounds, slow.rounds)
	}
}

func TestNoStallBeforeEveryTrial(t *testing.T) {
	dear := idling(lastQuota)
	p := New(ladder(), 1, Candidate{Source: only(finding(5))}, Candidate{Source: only(dear), Prior: 1e-3, FirstWork: 50 * lastQuota})
	p.EndWhenSlow()
	rounds := 0
	for !p.Advance(t.Context()).Stalled {
		rounds++
	}
	if dear.rounds < 50 || rounds > 300 {
		t.Errorf("the run stalled after %d rounds, of which the dear search had %d", rounds, dear.rounds)
	}
}

func TestNothingFeasibleIsNotGivenUpSoon(t *testing.T) {
	p := New(ladder(), 2, Candidate{Source: only(finding(rungs))})
	p.EndWhenSlow()
	for !p.Advance(t.Context()).Stalled {
	}
	if p.elapsed < infeasibleWork {
		t.Errorf("it gave up after work %d", p.elapsed)
	}
}

func TestMemoryLimitsCandidatesAndCopies(t *testing.T) {
	const workers = 8
	setup, made := ladder(), 0
	third := int64(workers * bytesPerWorker / 3)
	copies := Copies(setup, workers, func(search.Setup) search.Search {
		made++
		return idling(lastQuota)
	})
	p := New(setup, workers, Candidate{Name: "huge", Source: only(idling(1)), Prior: 0.1, Bytes: 3 * third}, Candidate{Source: copies, Prior: 2, Bytes: third})
	advance(t, p, 3)
	if made != 3 || !slices.Equal(p.TooLarge, []string{"huge"}) {
		t.Errorf("%d copies were made, and %q left out", made, p.TooLarge)
	}
}

func TestGainsInDifferentPlacesAddUp(t *testing.T) {
	const n, workers = 4 * fewVariables, 4
	b := mrf.NewBuilder(slices.Repeat([]int32{2}, n))
	for v := range int32(n) {
		b.AddUnary(v, []float64{1, 0})
	}
	m, _ := b.Build()
	setup := search.NewSetup(m, 0, 2)
	copies := Copies(setup, workers, func(setup search.Setup) search.Search {
		labels := make([]int32, n)
		for v := setup.Copy; v < n; v += workers {
			labels[v] = 1
		}
		return &scripted{script: func(int) search.Round { return search.Round{Labels: labels, Bound: search.NoBound(), Work: lastQuota} }}
	})
	p := New(setup, workers, Candidate{Source: copies})
	if energy := m.Energy(p.Advance(t.Context()).Labels); energy != 0 {
		t.Errorf("the energy is %v, although each variable is right in one of the labelings", energy)
	}
}

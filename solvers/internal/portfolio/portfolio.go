// Package portfolio is the one scheduler. It runs searches side by side, and learns within the run which deserve the work.
//
// In a round, each worker advances one job for the same counted work. Then their labelings and bounds are gathered in
// order, and a job is offered the best labeling before it next runs. The workers go to the candidates that are furthest
// behind their shares (schedule.go), and the shares follow what each has lately gained for its work (shares.go).
//
// A solver that runs copies of one search needs only Solve:
//
//	return portfolio.Solve(ctx, solver, m, settings, solver.NewSearch)
//
// One that has more to do around the run drives a portfolio itself:
//
//	p := portfolio.OfCopies(run, construct)
//	defer p.Close()
//	run.Drive(p)
//
// No job runs between two calls of Advance, so a caller may then read what its searches have written.
//
// Invariant: the schedule depends on the number of workers, on counted work and on energies, so threads change only
// the speed.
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

// Portfolio is a search.Search.
type Portfolio struct {
	setup        search.Setup
	arms         []*arm  // the candidates that are not exhausted
	slices       []slice // one for each worker
	used, budget int64   // bytes of the jobs

	best     incumbent
	bound    float64
	elapsed  int64 // the lengths of the rounds so far
	gainedAt int64 // the same, when the energy last fell
	ending   ending

	// Finder and Prover name the candidates that gave the best labeling and the best bound.
	Finder, Prover string
	// Ran names the candidates that have run, and TooLarge those that were left out for their memory.
	Ran, TooLarge []string
	// Loads is the work that each worker has done. That of a wide job counts for all in equal parts.
	Loads []int64
}

// incumbent is the best labeling found or offered.
type incumbent struct {
	labels  []int32
	energy  float64
	version int  // 0 while there is none
	isStart bool // it was offered from outside
}

// New returns a portfolio of candidates.
func New(setup search.Setup, workers int, candidates ...Candidate) *Portfolio {
	p := &Portfolio{
		setup: setup, slices: make([]slice, workers), Loads: make([]int64, workers),
		best: incumbent{energy: math.Inf(1)}, bound: search.NoBound(),
	}
	for _, candidate := range candidates {
		candidate.Prior = cmp.Or(candidate.Prior, 1)
		candidate.FirstWork = max(candidate.FirstWork, candidate.FirstRound)
		candidate.Width = min(max(candidate.Width, 1), workers)
		p.arms = append(p.arms, &arm{Candidate: candidate, jobs: 1})
	}
	p.fitInMemory()
	return p
}

// OfCopies returns a portfolio that has a copy of one search for each worker, as far as they fit in memory.
func OfCopies(run *search.Run, construct search.Constructor) *Portfolio {
	bytes := int64(mrf.FootprintOf(run.Solver(), run.Setup().Model).Peak)
	return New(run.Setup(), run.Workers(), Candidate{Source: Copies(run.Setup(), run.Workers(), construct), Bytes: bytes})
}

// Solve is the whole Solve of a solver that runs a copy of one search on each worker.
func Solve(ctx context.Context, solver mrf.Solver, m *mrf.Model, settings mrf.Settings, construct search.Constructor) (*mrf.Result, error) {
	run, err := search.Begin(ctx, solver, m, settings)
	if err != nil {
		return nil, err
	}
	p := OfCopies(run, construct)
	defer p.Close()
	run.Drive(p)
	return run.Result(), nil
}

// Close frees the searches at once.
func (p *Portfolio) Close() {
	for _, a := range p.arms {
		a.Source.Close()
	}
}

// Offer implements search.Search.
func (p *Portfolio) Offer(labels []int32, energy float64) {
	if p.best.version == 0 || energy < p.best.energy {
		_, magnitude := p.setup.Model.Score(labels)
		p.adopt(labels, energy, magnitude)
		p.best.isStart = true
	}
}

func (p *Portfolio) adopt(labels []int32, energy, magnitude float64) {
	if p.best.version == 0 {
		p.best.labels = make([]int32, len(labels))
	}
	copy(p.best.labels, labels)
	p.best.energy, p.best.isStart, p.gainedAt = energy, false, p.elapsed
	p.best.version++
	p.ending.improve(energy, magnitude)
}

// Advance implements search.Search. A round's work is that of its longest slice.
func (p *Portfolio) Advance(ctx context.Context) search.Round {
	due, quota := p.schedule()
	parallel.For(p.shareThreads(due), len(due), func(_, i int) { due[i].run(ctx, p.setup, &p.best, quota*int64(due[i].arm.Width)) })
	if ctx.Err() != nil {
		return search.Round{Bound: search.NoBound()}
	}

	round, before := search.Round{Work: p.charge(due)}, p.best.version
	p.measure(due, round.Work)
	p.elapsed += round.Work
	p.ending.spend(round.Work)
	p.gather(due)
	p.settle()
	if p.best.version != before {
		round.Labels = p.best.labels
	}
	round.Bound, round.Stalled, round.Exhausted = p.bound, p.hasStalled(), len(p.arms) == 0
	return round
}

// gather takes the best labeling of a round, and adds what the other slices gained elsewhere in the model.
func (p *Portfolio) gather(due []slice) {
	var gainers []*slice
	for i := range due {
		if s := &due[i]; s.found && (s.energy < p.best.energy || p.best.version == 0) {
			gainers = append(gainers, s)
		}
	}
	if gainers == nil {
		return
	}
	slices.SortStableFunc(gainers, byEnergy)
	p.Finder = gainers[0].arm.Name
	s := merge(p.setup, gainers)
	p.adopt(s.labels, s.energy, s.magnitude)
	if !s.crossed {
		s.job.version = p.best.version
	}
}

// settle lets the sources prepare for the next round, and drops those that are exhausted.
func (p *Portfolio) settle() {
	p.arms = slices.DeleteFunc(p.arms, func(a *arm) bool {
		p.raise(a, a.Source.Settle(p.best.labels, p.best.energy))
		// Asking for a job makes it, so one that has not had a turn yet is not asked.
		hadTurn := a.work > 0 || a.full && a.FirstRound == 0
		if !hadTurn || a.Source.Job(0) != nil {
			return false
		}
		a.Source.Close()
		p.used -= int64(a.jobs) * a.Bytes
		return true
	})
}

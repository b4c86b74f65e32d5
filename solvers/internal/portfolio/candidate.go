package portfolio

import (
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/search"
)

// Candidate is a kind of search, with what the model's numbers say about it. Work is counted as in search.Round.
type Candidate struct {
	Name   string
	Source Source
	// Prior is the first guess at its share of the work, relative to the others. 0 means 1. One above
	// mostLastingPrior is a head start, which fades.
	Prior float64
	// FirstWork is what its first result will cost. The cheap candidates go first.
	FirstWork int64
	// FirstRound is the part of that which cannot be cut short, where that is long.
	FirstRound int64
	// FairWork is what it needs to show its worth, where that is much more than its first result.
	FairWork int64
	// ProofTrial makes the candidate a prover, which never stalls by itself. It is the least work that the prover gets
	// before the portfolio may stall.
	ProofTrial int64
	// Bytes is the memory that each of its jobs takes.
	Bytes int64
	// Independent says that it makes its labelings with no help from the others. It is
	// offered only what is known before the first round.
	Independent bool
	// Width is how many workers its one job takes at once, if that is a search.Parallel. 0 means 1.
	Width int
}

func (c *Candidate) isProver() bool { return c.ProofTrial > 0 }

func (c *Candidate) hasHeadStart() bool { return c.Prior > mostLastingPrior }

// Source supplies the jobs of one candidate. Its methods are called between rounds.
type Source interface {
	// Job returns the job for the i-th worker that the candidate gets in the next round, or nil if it has no use for so
	// many. Where it has none at all, the candidate is exhausted.
	Job(i int) *Job
	// Settle follows each round, with the best labeling so far, which may be nil. It returns a bound that no single
	// job has reported, or search.NoBound.
	Settle(labels []int32, energy float64) (bound float64)
	// Close frees the jobs.
	Close()
}

// Copies returns a source of independent searches, which makes each when a worker is first free for it.
func Copies(setup search.Setup, most int, construct search.Constructor) Source {
	return &copies{setup: setup, construct: construct, most: most}
}

type copies struct {
	setup      search.Setup
	construct  search.Constructor
	made, most int
	live       []*Job
}

func (c *copies) Job(i int) *Job {
	if i == len(c.live) && c.made < c.most {
		c.live = append(c.live, NewJob(c.construct(c.setup.ForCopy(c.made))))
		c.made++
	}
	if i < len(c.live) {
		return c.live[i]
	}
	return nil
}

func (c *copies) Settle([]int32, float64) float64 {
	c.live = slices.DeleteFunc(c.live, (*Job).Done)
	return search.NoBound()
}

func (c *copies) Close() {
	for _, job := range c.live {
		job.Close()
	}
}

// After returns a source whose jobs wait for a first one. Several sources may share that, and it then runs on the share of each.
func After(first *Job, then Source) Source { return &after{then, first} }

type after struct {
	Source
	first *Job
}

func (a *after) Job(i int) *Job {
	switch {
	case a.first.Done():
		return a.Source.Job(i)
	case i == 0:
		return a.first
	}
	return nil
}

func (a *after) Close() {
	a.first.Close()
	a.Source.Close()
}

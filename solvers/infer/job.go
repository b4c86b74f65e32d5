package infer

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/mrf"
)

// job is one query in progress.
type job struct {
	Query
	ctx   context.Context
	model *mrf.Model
	began time.Time
	notes []string
}

func (j *job) note(format string, args ...any) {
	j.notes = append(j.notes, fmt.Sprintf(format, args...))
}

// left returns the time until the limit, which may be negative, or for ever if there is none.
func (j *job) left() time.Duration {
	if j.Time == 0 {
		return math.MaxInt64
	}
	return j.Time - time.Since(j.began)
}

// work returns the work, in nanoseconds of one thread, that a share of the time left allows, or else the usual work.
func (j *job) work(share, usual float64) float64 {
	if j.Time == 0 {
		return usual
	}
	return share * max(float64(j.left()), 0) * float64(parallel.Workers(j.Threads, mrf.MaxWorkers))
}

// random returns one of the query's streams of random numbers.
func (j *job) random(stream int) *rand.Rand {
	const golden = 0x9e3779b97f4a7c15 // spreads streams that follow each other
	return rand.New(rand.NewPCG(j.Seed*golden+1, uint64(stream)*golden))
}

func (j *job) run() (*Result, error) {
	var err error
	if j.model, err = j.model.Listed(j.Threads); err != nil {
		return nil, err
	}
	e, err := j.prepare()
	if err != nil {
		return nil, err
	}
	return e.solve()
}

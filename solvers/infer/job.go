package infer

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/internal/tables"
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

// tooCold is the error of a temperature at which costs overflow, and would pass for forbidden.
func (j *job) tooCold() error {
	return fmt.Errorf("the energies divided by the temperature %v are too large for a number", j.Temperature)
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

// usesClock reports whether the time alone says how long a sampler goes on.
func (j *job) usesClock() bool { return j.Time > 0 && j.Steps == 0 }

// stopped returns why a sampler has ended.
func (j *job) stopped() mrf.Stopped {
	switch {
	case j.ctx.Err() != nil:
		return mrf.Interrupted
	case j.usesClock() || j.left() < j.Time/10:
		return mrf.TimeUp
	}
	return mrf.StepsDone
}

// lastShare is the share of the time left that the last stage takes. The rest is for summing up.
const lastShare = 0.95

// stage is a part of a job that ends at an interrupt, or after a share of the time that was left when it began.
type stage struct {
	ctx   context.Context
	until time.Time // zero with no limit
}

func (j *job) newStage(share float64) stage {
	if j.Time == 0 {
		return stage{ctx: j.ctx}
	}
	return stage{j.ctx, time.Now().Add(time.Duration(share * float64(j.left())))}
}

func (s stage) goOn() bool {
	return s.ctx.Err() == nil && (s.until.IsZero() || time.Until(s.until) > 0)
}

// within is newStage for what takes a context.
func (j *job) within(share float64) (context.Context, context.CancelFunc) {
	if j.Time == 0 {
		return context.WithCancel(j.ctx)
	}
	return context.WithDeadline(j.ctx, j.newStage(share).until)
}

func (j *job) statisticsCount() int {
	if j.Statistics == nil {
		return 0
	}
	return j.Statistics.Count
}

func (j *job) statisticsWork() float64 {
	if j.Statistics == nil {
		return 0
	}
	return j.Statistics.Work
}

// newJoints returns a table of zeros for each scope.
func (j *job) newJoints() (joints [][]float64) {
	for _, scope := range j.Scopes {
		joints = append(joints, make([]float64, tables.Volume(j.model.LabelCounts(), scope)))
	}
	return joints
}

// addJoints counts a labeling in the table of each scope.
func (j *job) addJoints(joints [][]float64, labels []int32, weight float64) {
	for i, scope := range j.Scopes {
		joints[i][(&tables.Factor{Scope: scope}).Index(j.model.LabelCounts(), labels)] += weight
	}
}

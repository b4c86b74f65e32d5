package trws

// A grid of whole costs, and the order in which threads take its steps.

import (
	"context"
	"iter"
	"math"
	"sync"
	"sync/atomic"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/internal/dual"
)

const (
	// longestRun is how many steps a strip takes before it tells the next strip. With many labels it takes fewer, so that
	// the next can start sooner, and the beliefs of a run stay in the cache.
	longestRun, shortestRun, runLabels = 48, 8, 2048
	// spins and spinsPerWork make a wait outlast the waking of a thread, and a few runs.
	spins, spinsPerWork = 200_000, 8
)

// level is a grid of whole costs.
type level struct {
	*dual.Strips
	box
	threads    int
	run        int
	workspaces []*dual.Workspace
}

func newLevel(b box, labels int, bonds []dual.Bond, threads int) *level {
	l := &level{Strips: dual.NewStrips(b.rows(), b.width, labels, bonds), box: b, run: min(max(runLabels/labels, shortestRun), longestRun)}
	l.useThreads(threads)
	return l
}

func (l *level) useThreads(threads int) {
	l.threads = parallel.Workers(threads, l.NumStrips())
	for len(l.workspaces) < l.threads {
		l.workspaces = append(l.workspaces, l.NewWorkspace(l.run))
	}
}

// slot is a site, and where it lies in memory.
type slot struct{ row, column, step, lane int }

func (l *level) eachStrip(do func(strip int)) {
	parallel.For(l.threads, l.NumStrips(), func(_, strip int) { do(strip) })
}

// sitesOf yields the sites of a strip in the order of memory, until the context ends.
func (l *level) sitesOf(ctx context.Context, strip int) iter.Seq[slot] {
	return func(yield func(slot) bool) {
		for step := l.FirstStep(strip); step < l.FirstStep(strip)+l.Steps && ctx.Err() == nil; step++ {
			for lane := range dual.Lanes {
				if row, column, ok := l.Site(strip, step, lane); ok && !yield(slot{row, column, step, lane}) {
					return
				}
			}
		}
	}
}

func (l *level) pass(ctx context.Context, to dual.Side) int {
	return l.inOrder(ctx, to, func(_, first, steps int, w *dual.Workspace) int { return l.Pass(w, first, steps, to, false) })
}

func (l *level) passWork() int { return l.NumStrips() * l.Steps * l.StepWork() }

// progress is how far a strip has come.
type progress struct {
	steps atomic.Int64
	ended sync.WaitGroup
	_     [48]byte // keeps strips off each other's cache lines
}

func (p *progress) end() {
	p.steps.Store(math.MaxInt64)
	p.ended.Done()
}

// await spins until the strip has taken so many steps. If that takes long, its thread has lost its core, and this one
// sleeps to make room.
func (p *progress) await(steps, spins int) {
	for range spins {
		if p.steps.Load() >= int64(steps) {
			return
		}
	}
	p.ended.Wait()
}

// inOrder calls do on every run of steps, and adds up what it returns. Each strip follows the one before it closely,
// so threads change the time but not the order.
func (l *level) inOrder(ctx context.Context, to dual.Side, do func(strip, first, steps int, w *dual.Workspace) int) int {
	strips, patience := l.NumStrips(), spins+spinsPerWork*(l.run+l.Slack())*l.StepWork()
	taken := make([]progress, strips)
	for i := range taken {
		taken[i].ended.Add(1)
	}
	var total atomic.Int64
	parallel.For(l.threads, strips, func(worker, turn int) {
		defer taken[turn].end()
		strip, start := turn, l.FirstStep(turn)
		if to == dual.Behind {
			strip = strips - 1 - turn
			start = l.FirstStep(strip) + l.Steps - 1
		}
		sum := 0
		for done := 0; done < l.Steps && ctx.Err() == nil; done += l.run {
			if turn > 0 {
				taken[turn-1].await(done+l.run+l.Slack(), patience)
			}
			sum += do(strip, start+to.Direction()*done, min(l.run, l.Steps-done), l.workspaces[worker])
			taken[turn].steps.Store(int64(done + l.run))
		}
		total.Add(int64(sum))
	})
	return int(total.Load())
}

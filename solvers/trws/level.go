package trws

// A grid starts from the messages of coarser grids, whose pixels are blocks of 2 by 2 (Felzenszwalb and Huttenlocher,
// "Efficient belief propagation for early vision"). They carry news across flat regions at a fraction of the cost.

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/internal/dual"
)

const (
	// run is how many steps a strip takes before it tells the next strip.
	run = 48
	// spins and spinsPerLabel make a wait outlast the waking of a thread, and a few runs.
	spins, spinsPerLabel = 200_000, 3000
	// shortestSide is the side below which a grid is not made coarser.
	shortestSide = 48
	// coarseIterations is how many a coarse level gets. More gain nothing.
	coarseIterations = 10
)

// level is a grid of whole costs.
type level struct {
	*dual.Strips
	height, width int
	threads       int
	scratch       []dual.Vector // the beliefs of a run, for each worker
}

func newLevel(height, width, labels, threads int) *level {
	l := &level{Strips: dual.NewStrips(height, width, labels), height: height, width: width}
	l.useThreads(threads)
	return l
}

func (l *level) useThreads(threads int) {
	l.threads = parallel.Workers(threads, l.strips())
	if size := l.threads * run * l.Labels; size > len(l.scratch) {
		l.scratch = make([]dual.Vector, size)
	}
}

func (l *level) strips() int { return (l.height + dual.Lanes - 1) / dual.Lanes }

// setEdge sets the edge from a pixel to the right, for axis 0, or down.
func (l *level) setEdge(y, x, axis int, slope, limit int16) {
	step, lane := l.Locate(y, x)
	l.Ahead[step][axis].Slope[lane], l.Ahead[step][axis].Cap[lane] = slope, limit
	step, lane = l.Locate(y+axis, x+1-axis)
	l.Behind[step][axis].Slope[lane], l.Behind[step][axis].Cap[lane] = slope, limit
}

// line returns the vectors of a pixel's labels in one of the arrays, and its lane.
func (l *level) line(array []dual.Vector, y, x int) ([]dual.Vector, uint) {
	step, lane := l.Locate(y, x)
	return array[step*l.Labels:][:l.Labels], uint(lane) % dual.Lanes
}

// eachPixel calls do for every pixel, in the order of memory, and for several strips at once.
func (l *level) eachPixel(ctx context.Context, do func(strip, y, x int)) {
	parallel.For(l.threads, l.strips(), func(_, strip int) {
		for t := 0; t < l.Period && ctx.Err() == nil; t++ {
			for lane := max(0, t-l.width+1); lane <= min(t, dual.Lanes-1, l.height-1-strip*dual.Lanes); lane++ {
				do(strip, strip*dual.Lanes+lane, t-lane)
			}
		}
	})
}

func (l *level) pass(ctx context.Context, direction int) int {
	return l.inOrder(ctx, direction, func(first, steps int, scratch []dual.Vector) int {
		return l.Pass(first, steps, direction, scratch[:l.Labels])
	})
}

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
func (l *level) inOrder(ctx context.Context, direction int, do func(first, steps int, scratch []dual.Vector) int) int {
	strips, steps := l.strips(), l.Period-1
	taken := make([]progress, strips)
	for i := range taken {
		taken[i].ended.Add(1)
	}
	var total atomic.Int64
	parallel.For(l.threads, strips, func(worker, turn int) {
		defer taken[turn].end()
		start := (turn + 1) * l.Period
		if direction < 0 {
			start = (strips-turn)*l.Period + steps - 1
		}
		sum := 0
		for done := 0; done < steps && ctx.Err() == nil; done += run {
			if turn > 0 {
				taken[turn-1].await(done+run+dual.Lanes, spins+spinsPerLabel*l.Labels)
			}
			sum += do(start+direction*done, min(run, steps-done), l.scratch[worker*run*l.Labels:][:run*l.Labels])
			taken[turn].steps.Store(int64(done + run))
		}
		total.Add(int64(sum))
	})
	return int(total.Load())
}

// startCoarsely gives each pixel the messages of its block. Coarse costs are halved, so those need no scaling.
func (l *level) startCoarsely(ctx context.Context) {
	if min(l.height, l.width) < shortestSide {
		return
	}
	coarse := l.coarser(ctx)
	coarse.startCoarsely(ctx)
	for range coarseIterations {
		coarse.pass(ctx, 1)
		coarse.pass(ctx, -1)
	}
	l.eachPixel(ctx, func(_, y, x int) {
		for axis := range l.Messages {
			to, lane := l.line(l.Messages[axis], y, x)
			from, blockLane := coarse.line(coarse.Messages[axis], y/2, x/2)
			for label := range to {
				to[label][lane%dual.Lanes] = from[label][blockLane%dual.Lanes]
			}
		}
	})
}

func (l *level) coarser(ctx context.Context) *level {
	coarse := newLevel((l.height+1)/2, (l.width+1)/2, l.Labels, l.threads)
	sums := make([][]int32, coarse.strips())
	coarse.eachPixel(ctx, func(strip, y, x int) {
		sum := append(sums[strip][:0], make([]int32, l.Labels)...)
		sums[strip] = sum
		// A place just outside the grid has no costs.
		for pixel := range 4 {
			from, lane := l.line(l.Unary, 2*y+pixel/2, 2*x+pixel%2)
			for label := range sum {
				sum[label] += int32(uint16(from[label][lane%dual.Lanes]))
			}
		}
		to, lane := coarse.line(coarse.Unary, y, x)
		least := slices.Min(sum)
		for label, cost := range sum {
			to[label][lane%dual.Lanes] = int16(min((cost-least)/2, clip))
		}
		for axis := range 2 {
			var slope, limit int16
			for k := range 2 {
				step, lane := l.Locate(2*y+max(axis, k), 2*x+max(1-axis, k))
				slope, limit = slope+l.Ahead[step][axis].Slope[lane], limit+l.Ahead[step][axis].Cap[lane]
			}
			if limit > 0 {
				coarse.setEdge(y, x, axis, slope/2, limit/2)
			}
		}
	})
	return coarse
}

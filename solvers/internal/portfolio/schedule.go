package portfolio

// Weighted fair queueing (Demers, Keshav and Shenker): each candidate runs when its share would have paid for its next
// slice. A first result counts as one slice, so the cheap ones come first, and a long round is followed by a long wait.

import (
	"math"
	"math/bits"
	"slices"

	"github.com/quench-mrf/quench/internal/parallel"
	"github.com/quench-mrf/quench/solvers/internal/search"
	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	// A round is short at first, so that easy models end early, and then long enough to hide the cost of meeting.
	firstQuota = 200_000
	lastQuota  = 8_000_000
	// quotaGrowth keeps a round within this fraction of the run so far.
	quotaGrowth = 12
	// quotaScores is how many scorings of a labeling a round outweighs for each stage of merging, which takes a few.
	quotaScores = 8
)

// arm is a candidate in play.
type arm struct {
	Candidate
	jobs int // the most that it has run at once

	share float64
	ahead float64 // its work, less what its share has paid for
	picks int     // the workers that it has in this round
	full  bool    // it has no use for another

	work, grain      int64 // in all, and of the longest of its jobs' last rounds
	gainedAt         int64 // its work when it last lowered the energy
	stalled          bool
	bounds, energies approach // its own
	gains            gains
}

// cost returns the work from now to the end of the arm's next slice in this round.
func (a *arm) cost(quota int64) float64 {
	return float64(max(a.FirstWork-a.work, a.grain, quota) + int64(a.picks)*quota)
}

// wait returns how long the arm's share takes to pay for that.
func (a *arm) wait(quota int64) float64 { return (a.ahead + a.cost(quota)) / a.share }

// schedule returns the slices of the next round, and the work of each.
func (p *Portfolio) schedule() (due []slice, quota int64) {
	stages := int64(max(bits.Len(uint(len(p.slices)-1)), 1))
	quota = max(min(p.elapsed/quotaGrowth, lastQuota), firstQuota, stages*quotaScores*search.ScoreWork(p.setup.Model))
	p.setShares()
	for _, a := range p.arms {
		a.picks, a.full = 0, false
	}
	due, waited := p.slices[:0], 0.0
	for free := len(p.slices); free > 0; {
		a := p.nextArm(quota, len(due) == 0)
		if a == nil {
			break
		}
		job := p.nextJob(a, due)
		if job == nil {
			a.full = true
			continue
		}
		waited = a.wait(quota)
		a.picks++
		free -= a.Width
		due = due[:len(due)+1]
		due[len(due)-1].job, due[len(due)-1].arm = job, a
	}
	// A wide arm may have been passed over, and keeps its place in the queue.
	if next := p.nextArm(quota, true); next != nil {
		waited = min(waited, next.wait(quota))
	}
	for _, a := range p.arms {
		a.ahead = max(a.ahead-waited*a.share, -a.cost(quota))
	}
	// No worker should wait long for another that cannot pause.
	for _, s := range due {
		quota = max(quota, s.job.grain/int64(s.arm.Width))
		if s.arm.work == 0 {
			quota = max(quota, s.arm.FirstRound/int64(s.arm.Width))
		}
	}
	return due, quota
}

// nextArm returns the arm that is most due, or nil if all are full.
func (p *Portfolio) nextArm(quota int64, mayBeWide bool) *arm {
	var next *arm
	least := math.Inf(1)
	for _, a := range p.arms {
		if wait := a.wait(quota); wait < least && !a.full && (mayBeWide || a.Width == 1) {
			next, least = a, wait
		}
	}
	return next
}

// nextJob returns another job of the arm, unless there is no memory for it, it is due already, or it would hold up the round.
func (p *Portfolio) nextJob(a *arm, due []slice) *Job {
	isTooSoon := a.work == 0 && a.FirstRound/int64(a.Width) > max(p.elapsed/2, quotaGrowth*firstQuota)
	if isTooSoon && (len(due) > 0 || p.isInHeadStart() && !a.hasHeadStart()) {
		return nil
	}
	isNew := a.picks == a.jobs
	// A lone candidate always has the default number of workers.
	if isNew && !p.hasRoom(a.Bytes, len(p.arms) == 1 && a.jobs < mrf.DefaultWorkers) {
		return nil
	}
	job := a.Source.Job(a.picks)
	if job == nil || slices.ContainsFunc(due, func(s slice) bool { return s.job == job }) {
		return nil
	}
	if isNew {
		a.jobs, p.used = a.jobs+1, p.used+a.Bytes
	}
	return job
}

// charge counts the work of a round against the arms and the workers, and returns its length.
func (p *Portfolio) charge(due []slice) (length int64) {
	length = leastRound
	for _, s := range slices.Backward(due) {
		s.arm.grain, s.arm.stalled = 0, s.job.stalled // an arm's first job has had the most work, and speaks for it
	}
	worker := 0
	for _, s := range due {
		a := s.arm
		a.ahead += float64(s.work)
		if a.work == 0 && a.FirstRound > 0 {
			s.job.grain /= 3 // most of a first round is set-up
		}
		a.grain = max(a.grain, s.job.grain)
		if !slices.Contains(p.Ran, a.Name) {
			p.Ran = append(p.Ran, a.Name)
		}
		for range a.Width {
			p.Loads[worker] += s.work / int64(a.Width)
			worker++
		}
		length = max(length, s.work/int64(a.Width))
	}
	return length
}

// shareThreads gives a wide job, which comes first, its part of the threads. It returns how many slices may run at once.
func (p *Portfolio) shareThreads(due []slice) int {
	threads := parallel.Workers(p.setup.Threads, math.MaxInt)
	if len(due) == 0 || due[0].arm.Width == 1 {
		return threads
	}
	own := max(threads*due[0].arm.Width/(due[0].arm.Width+len(due)-1), 1)
	due[0].job.search.(search.Parallel).UseThreads(own)
	return threads - own + 1
}

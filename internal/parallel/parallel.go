// Package parallel runs a fixed list of jobs on a bounded number of threads.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Workers returns how many workers For uses at most. Zero threads means every core.
func Workers(threads, jobs int) int {
	if cores := runtime.GOMAXPROCS(0); threads <= 0 || threads > cores {
		threads = cores
	}
	return max(1, min(threads, jobs))
}

// For calls do(worker, job) for each job in 0..jobs-1, started in order, and waits for them all.
// The worker, below Workers(threads, jobs), picks scratch memory and must not shape a result.
// A panic in a job is raised again in the caller, where a notebook can recover from it.
func For(threads, jobs int, do func(worker, job int)) {
	workers := Workers(threads, jobs)
	if workers == 1 {
		for job := range jobs {
			do(0, job)
		}
		return
	}
	var (
		next    atomic.Int64
		failure atomic.Pointer[any]
		group   sync.WaitGroup
	)
	work := func(worker int) {
		defer func() {
			if cause := recover(); cause != nil {
				failure.CompareAndSwap(nil, &cause)
				next.Store(int64(jobs))
			}
		}()
		for job := int(next.Add(1)) - 1; job < jobs; job = int(next.Add(1)) - 1 {
			do(worker, job)
		}
	}
	for worker := 1; worker < workers; worker++ {
		group.Go(func() { work(worker) })
	}
	// The scheduler reserves the newest goroutine for this thread, and an idle one sleeps for 80 µs before it takes that.
	go func() {}()
	work(0)
	group.Wait()
	if cause := failure.Load(); cause != nil {
		panic(*cause)
	}
}

package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// linger is how long a thread of a Team looks out for more work before it sleeps. Waking it can take as long.
const linger = 300 * time.Microsecond

// Team is For and Spans for a caller with very many short lists of jobs, one after the other. Its helpers stay awake for
// a moment after each list, and then end by themselves. The zero value is ready, for one goroutine at a time.
type Team struct {
	current atomic.Pointer[jobList]
	helpers atomic.Int32
}

type jobList struct {
	do          func(job int)
	jobs        int64
	next, ended atomic.Int64
	seats       atomic.Int32 // how many more helpers may join
	running     sync.WaitGroup
	failure     atomic.Pointer[any]
}

// For calls do for each job in 0..jobs-1, started in order, and waits for them all. A panic is raised again in the caller.
func (t *Team) For(threads, jobs int, do func(job int)) {
	helpers := int32(Workers(threads, jobs) - 1)
	if helpers == 0 {
		for job := range jobs {
			do(job)
		}
		return
	}
	list := &jobList{do: do, jobs: int64(jobs)}
	list.seats.Store(helpers)
	list.running.Add(jobs)
	t.current.Store(list)
	for t.helpers.Load() < helpers {
		t.helpers.Add(1)
		go t.help()
		go func() {}() // see For
	}
	list.work()
	await(func() bool { return list.ended.Load() == list.jobs })
	list.running.Wait()
	t.current.Store(nil)
	if cause := list.failure.Load(); cause != nil {
		panic(*cause)
	}
}

// Spans is the function Spans on the team.
func (t *Team) Spans(threads, n, length int, do func(from, to int)) {
	t.For(threads, (n+length-1)/length, func(job int) { do(job*length, min(n, (job+1)*length)) })
}

func (t *Team) help() {
	defer t.helpers.Add(-1)
	var list, last *jobList
	isNew := func() bool {
		list = t.current.Load()
		return list != nil && list != last
	}
	for await(isNew) {
		if list.seats.Add(-1) >= 0 {
			list.work()
		}
		last = list
	}
}

// await reports whether a condition comes true while it lingers. It gives way to other goroutines meanwhile.
func await(condition func() bool) bool {
	const looks = 2000 // between readings of the clock
	var began time.Time
	for {
		for range looks {
			if condition() {
				return true
			}
		}
		if began.IsZero() {
			began = time.Now()
		} else if time.Since(began) > linger {
			return false
		}
		runtime.Gosched()
	}
}

func (l *jobList) work() {
	for job := l.next.Add(1) - 1; job < l.jobs; job = l.next.Add(1) - 1 {
		l.run(int(job))
	}
}

func (l *jobList) run(job int) {
	defer func() {
		if cause := recover(); cause != nil {
			l.failure.CompareAndSwap(nil, &cause)
		}
		l.running.Done()
		l.ended.Add(1)
	}()
	l.do(job)
}

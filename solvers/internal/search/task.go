package search

import (
	"context"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A task cuts a long computation into rounds of counted work, so that a recursive search can be written as
// straight code and still be paused, resumed and abandoned. Where it pauses depends on the count alone, never on a clock.

// grace is how long an abandoned body is waited for.
const grace = 10 * time.Millisecond

// Meter counts the work of a task, in units of about a nanosecond. The zero Meter counts and never pauses.
type Meter struct {
	spent  int64
	limit  atomic.Int64
	resume chan struct{}
	paused chan outcome
}

// outcome is how a round ended.
type outcome struct {
	done  bool
	cause any // of a panic
}

// Spend counts work, and pauses the task once the round's share is used. It does not return if the task is abandoned.
func (m *Meter) Spend(work int) {
	m.spent += int64(work)
	if m.spent >= m.limit.Load() && m.resume != nil {
		m.Yield()
	}
}

// Count is Spend where the task must not pause.
func (m *Meter) Count(work int64) { m.spent += work }

// Yield pauses the task at once.
func (m *Meter) Yield() {
	m.paused <- outcome{}
	m.wait()
}

func (m *Meter) wait() {
	if _, open := <-m.resume; !open {
		runtime.Goexit()
	}
}

// Spent returns the work counted so far.
func (m *Meter) Spent() int64 { return m.spent }

// Task is a computation that runs only during Resume. One that becomes unreachable is abandoned by the garbage
// collector, so its body must not refer to it.
type Task struct {
	meter   *Meter
	abandon func()
	done    bool
}

// StartTask returns a task that has not yet begun its body.
func StartTask(body func(*Meter)) *Task {
	m := &Meter{resume: make(chan struct{}), paused: make(chan outcome, 2)} // room to pause and to end with nobody waiting
	go func() {
		defer func() { m.paused <- outcome{done: true, cause: recover()} }()
		m.wait()
		body(m)
	}()
	t := &Task{meter: m, abandon: sync.OnceFunc(func() { close(m.resume) })}
	runtime.AddCleanup(t, func(abandon func()) { abandon() }, t.abandon)
	return t
}

// Resume runs the body until it has done about this much more work, and returns how much it did. A panic in the body is
// raised again here. If the context ends first, the task is abandoned. Its body may then be running still, until it
// next counts work, so the caller must not touch what the body does.
func (t *Task) Resume(ctx context.Context, work int64) int64 {
	if t.done {
		return 0
	}
	before := t.meter.spent
	t.meter.limit.Store(before + work)
	t.meter.resume <- struct{}{}
	select {
	case result := <-t.meter.paused:
		if t.done = result.done; result.cause != nil {
			panic(result.cause)
		}
		return t.meter.spent - before
	case <-ctx.Done():
		t.meter.limit.Store(0)
		t.Close()
		select {
		case <-t.meter.paused:
		case <-time.After(grace):
		}
		return 0
	}
}

// Spent returns the work that the body has counted. Call it only while the task is paused.
func (t *Task) Spent() int64 { return t.meter.spent }

// Done reports whether the body has returned or was abandoned.
func (t *Task) Done() bool { return t.done }

// Close abandons the body.
func (t *Task) Close() {
	t.done = true
	t.abandon()
}

// RunTask runs a body to its end, and reports whether it got there before the context ended. If not, see Resume.
func RunTask(ctx context.Context, body func(*Meter)) bool {
	t := StartTask(body)
	defer t.Close()
	if ctx.Err() == nil {
		t.Resume(ctx, math.MaxInt64)
	}
	return ctx.Err() == nil
}

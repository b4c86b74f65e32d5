package host

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

func (r *Runtime) sleep(d time.Duration) {
	run := r.self().run
	select {
	case <-time.After(d):
	case <-run.stopped:
		panic(stopFor(r.causeOf(run)))
	}
}

// await polls, because a goroutine left waiting in package sync would steal the wake-up of the cell's next run.
func (r *Runtime) await(ready func() bool) {
	for tries := 0; !ready(); tries++ {
		if tries < 50 {
			runtime.Gosched()
		} else {
			r.sleep(min(time.Duration(tries)*time.Microsecond, time.Millisecond))
		}
	}
}

// unlock panics where Go would end the process.
func unlock(tryLock func() bool, undo, release func()) {
	if tryLock() {
		undo()
		panic("sync: unlock of unlocked mutex")
	}
	release()
}

// blockingOverrides can be interrupted, and start goroutines whose panics are caught.
func (r *Runtime) blockingOverrides() map[string]any {
	return map[string]any{
		"time.Sleep": r.sleep,
		"time.AfterFunc": func(d time.Duration, f func()) *time.Timer {
			run := r.self().run
			return time.AfterFunc(d, func() { r.goIn(run, f) })
		},
		"context.AfterFunc": func(ctx context.Context, f func()) func() bool {
			run := r.self().run
			return context.AfterFunc(ctx, func() { r.goIn(run, f) })
		},
		"sync.WaitGroup.Go": func(wg *sync.WaitGroup, f func()) {
			wg.Add(1)
			run := r.self().run
			r.goIn(run, func() {
				defer wg.Done()
				if p := catch(f); p != nil {
					r.fail(run, p) // before Wait returns
				}
			})
		},
		"sync.WaitGroup.Wait": func(wg *sync.WaitGroup) {
			r.await(func() bool { return rtabi.WaitGroupCount(wg) <= 0 })
			wg.Wait()
			r.Poll()
		},
		"sync.Mutex.Lock":      func(m *sync.Mutex) { r.await(m.TryLock) },
		"sync.Mutex.Unlock":    func(m *sync.Mutex) { unlock(m.TryLock, m.Unlock, m.Unlock) },
		"sync.RWMutex.Lock":    func(m *sync.RWMutex) { r.await(m.TryLock) },
		"sync.RWMutex.Unlock":  func(m *sync.RWMutex) { unlock(m.TryRLock, m.RUnlock, m.Unlock) },
		"sync.RWMutex.RLock":   func(m *sync.RWMutex) { r.await(m.TryRLock) },
		"sync.RWMutex.RUnlock": func(m *sync.RWMutex) { unlock(m.TryLock, m.Unlock, m.RUnlock) },
	}
}

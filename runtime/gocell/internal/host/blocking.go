package host

import (
	"context"
	"reflect"
	"runtime"
	"sync"
	"time"

	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

// choose is reflect.Select, but gives up when the run stops.
func (r *Runtime) choose(cases ...reflect.SelectCase) (chosen int, received reflect.Value, ok bool) {
	run := r.self().run
	chosen, received, ok = reflect.Select(append(cases, reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(run.stopped)}))
	if chosen == len(cases) {
		// Prefer a case that is ready, so that a deferred call can still release what it holds.
		if !hasDefault(cases) {
			cases = append(cases, reflect.SelectCase{Dir: reflect.SelectDefault})
		}
		stopped := chosen
		if chosen, received, ok = reflect.Select(cases); chosen == stopped {
			panic(stopFor(r.causeOf(run)))
		}
	}
	return chosen, received, ok
}

func hasDefault(cases []reflect.SelectCase) bool {
	for _, c := range cases {
		if c.Dir == reflect.SelectDefault {
			return true
		}
	}
	return false
}

// Send takes a channel and a value.
func (r *Runtime) Send(in []reflect.Value) []reflect.Value {
	if !in[0].TrySend(in[1]) {
		r.choose(reflect.SelectCase{Dir: reflect.SelectSend, Chan: in[0], Send: in[1]})
	}
	return nil
}

// Receive takes a channel, and gives a value and whether it was sent.
func (r *Runtime) Receive(in []reflect.Value) []reflect.Value {
	v, ok := in[0].TryRecv()
	if !v.IsValid() {
		_, v, ok = r.choose(reflect.SelectCase{Dir: reflect.SelectRecv, Chan: in[0]})
	}
	return []reflect.Value{v, reflect.ValueOf(ok)}
}

// Select returns a select statement. It takes the channel of each case, followed for a send by the value. It gives
// the index of the chosen case, whether a value was sent, and a value for each case that receives.
func (r *Runtime) Select(directions []reflect.SelectDir) Op {
	return func(in []reflect.Value) []reflect.Value {
		cases := make([]reflect.SelectCase, len(directions))
		for i, direction := range directions {
			cases[i].Dir = direction
			if direction != reflect.SelectDefault {
				cases[i].Chan, in = in[0], in[1:]
			}
			if direction == reflect.SelectSend {
				cases[i].Send, in = in[0], in[1:]
			}
		}
		chosen, received, ok := r.choose(cases...)
		out := []reflect.Value{reflect.ValueOf(chosen), reflect.ValueOf(ok)}
		for i, c := range cases {
			switch {
			case c.Dir != reflect.SelectRecv:
			case i == chosen:
				out = append(out, received)
			default:
				out = append(out, reflect.Zero(c.Chan.Type().Elem()))
			}
		}
		return out
	}
}

func (r *Runtime) sleep(d time.Duration) {
	r.choose(reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(time.After(d))})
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

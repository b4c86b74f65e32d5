package serve

import (
	"runtime/debug"
	"sync"
	"time"
)

// pause is longer than a loop spends between two solves, each of which is quicker on the pages of the last.
const pause = 2 * time.Second

// rest gives memory back to the system once calls have paused. Go alone would keep a large solve's gigabytes for minutes.
type rest struct {
	mu      sync.Mutex
	running int
	timer   *time.Timer
}

func (r *rest) begin() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running++
}

func (r *rest) end() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running--
	if r.timer == nil {
		r.timer = time.AfterFunc(pause, r.freeMemory)
	}
	r.timer.Reset(pause)
}

func (r *rest) freeMemory() {
	r.mu.Lock()
	isIdle := r.running == 0
	r.mu.Unlock()
	if isIdle {
		debug.FreeOSMemory()
	}
}

package host

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/quench-mrf/quench/runtime/gocell/internal/rtabi"
)

// mapLocks guards each access to a map, because Go ends the process when it notices two at once.
//
// A lock would double the cost of an access, and most cells have one goroutine. So the locks are biased (Russell and
// Detlefs, 2006): the goroutine that owns them takes none, and only notes that it is busy. The first other goroutine to
// use a map ends the ownership, and waits until the owner is not busy.
type mapLocks struct {
	owner    atomic.Uintptr // a goroutine, ending, or 0
	busy     bool
	revoking sync.Mutex
	stripes  [64]sync.Mutex
}

const ending = 1 // no goroutine has this address

// own makes the calling goroutine the owner, unless there is one.
func (l *mapLocks) own() {
	l.revoking.Lock()
	defer l.revoking.Unlock()
	for i := range l.stripes {
		l.stripes[i].Lock()
		defer l.stripes[i].Unlock()
	}
	l.owner.CompareAndSwap(0, rtabi.Goroutine())
}

// disown ends the calling goroutine's ownership, if it is the owner. That is much cheaper than another's doing so.
func (l *mapLocks) disown() { l.owner.CompareAndSwap(rtabi.Goroutine(), 0) }

// lock returns what to give to unlock.
//
//go:norace
func (l *mapLocks) lock(m unsafe.Pointer) *sync.Mutex {
	if self := rtabi.Goroutine(); l.owner.Load() == self {
		l.busy = true
		if l.owner.Load() == self {
			return nil
		}
		l.busy = false
	}
	stripe := &l.stripes[uintptr(m)>>4%uintptr(len(l.stripes))]
	for stripe.Lock(); l.owner.Load() != 0; stripe.Lock() {
		stripe.Unlock()
		l.revoke()
	}
	return stripe
}

//go:norace
func (l *mapLocks) unlock(stripe *sync.Mutex) {
	if stripe == nil {
		l.busy = false
	} else {
		stripe.Unlock()
	}
}

// revoke ends another goroutine's ownership. The owner uses no memory barrier, so this has the runtime stop the world,
// after which each goroutine sees all that the others have written.
//
//go:norace
func (l *mapLocks) revoke() {
	l.revoking.Lock()
	defer l.revoking.Unlock()
	if l.owner.Load() == 0 {
		return
	}
	stopTheWorld := func() { runtime.ReadMemStats(new(runtime.MemStats)) }
	l.owner.Store(ending)
	for stopTheWorld(); l.busy; stopTheWorld() {
		runtime.Gosched()
	}
	stopTheWorld()
	l.owner.Store(0)
}

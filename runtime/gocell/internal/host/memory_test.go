package host

import (
	"context"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/quench-mrf/quench/runtime/gocell/internal/source"
)

func withHeadroom(bytes uint64) *Runtime {
	r := New(nil, nil, nil, func(t reflect.Type) reflect.Type { return t })
	limit := memoryInUse() + bytes
	r.memoryLimit = func() uint64 { return limit }
	return r
}

func TestACellThatKeepsAllocatingIsStopped(t *testing.T) {
	r := withHeadroom(32 << 20)
	p := r.Execute(context.Background(), func() {
		var kept [][]byte
		for range 2000 {
			kept = append(kept, make([]byte, 1<<20))
			time.Sleep(time.Millisecond)
			r.Poll()
			runtime.KeepAlive(kept)
		}
	})
	if p == nil || !strings.Contains(p.Error(), "out of memory") {
		t.Errorf("the cell ended with %v", p)
	}
}

func TestReserve(t *testing.T) {
	text := strings.Repeat("x", 2*Large)
	if p := catch(func() { withHeadroom(Large).reserve(1<<34, 1) }); p == nil {
		t.Error("16 GB fit in 16 MB")
	}
	if p := catch(func() { withHeadroom(8*Large).ReserveStrings(source.Place{}, text, text) }); p != nil {
		t.Errorf("joining strings that fit: %v", p)
	}
}

package dsl

import (
	"math"
	"runtime/debug"
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

func TestDefaultMemoryHeedsTheContainer(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(math.MaxInt64))
	none := func() (uint64, error) { return 0, memlimit.ErrNoLimit }
	for _, test := range []struct {
		machine   uint64
		container memlimit.Provider
		want      float64
	}{{64e9, memlimit.Limit(4e9), 3e9}, {4e9, memlimit.Limit(64e9), 3e9}, {4e9, none, 3e9}, {0, memlimit.Limit(4e9), 3e9}} {
		if got := defaultMemory(test.machine, test.container); got != test.want {
			t.Errorf("on a machine of %d bytes the limit is %v, want %v", test.machine, got, test.want)
		}
	}
}

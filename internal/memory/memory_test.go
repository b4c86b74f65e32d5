package memory

import (
	"runtime/debug"
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

func TestTheLimitHeedsTheContainer(t *testing.T) {
	none := func() (uint64, error) { return 0, memlimit.ErrNoLimit }
	for _, test := range []struct {
		machine   uint64
		container memlimit.Provider
		want      int
	}{{64e9, memlimit.Limit(4e9), 3e9}, {4e9, memlimit.Limit(64e9), 3e9}, {4e9, none, 3e9}, {0, memlimit.Limit(4e9), 3e9}} {
		if got := allowance(test.machine, test.container); got != test.want {
			t.Errorf("on a machine of %d bytes the limit is %v, want %v", test.machine, got, test.want)
		}
	}
}

func TestTheLimitHeedsGoMemLimit(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(50e6))
	if got := Limit(); got != 50e6 {
		t.Errorf("the limit is %s, want 50 MB", Format(got))
	}
}

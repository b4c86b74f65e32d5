// Package memory says how much memory the process may use, and how much it does. Go cannot recover from running out,
// so the compiler, the solvers and Go cells all ask here before they make something large.
package memory

import (
	"cmp"
	"fmt"
	"math"
	"runtime/debug"
	"runtime/metrics"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"
)

// Small is the size in bytes below which an allocation is not worth checking.
const Small = 1 << 24

var ofMachine = sync.OnceValue(func() int { return allowance(memory.TotalMemory(), memlimit.FromCgroup) })

// Limit returns the bytes that the process may use: three quarters of the machine's or the container's memory, or
// GOMEMLIMIT if that is less. The last quarter is for garbage, and for other programs.
func Limit() int { return int(min(int64(ofMachine()), debug.SetMemoryLimit(-1))) }

// allowance takes the machine's bytes, which are 0 if unknown, and the container's.
func allowance(total uint64, container memlimit.Provider) int {
	const assumed = 8 << 30
	total = cmp.Or(total, assumed)
	if allowed, err := container(); err == nil {
		total = min(total, allowed)
	}
	return int(min(total/4*3, math.MaxInt))
}

// InUse returns the bytes that the process holds, garbage included.
func InUse() int {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

// IsWithin reports whether the process holds no more than so many bytes. It collects the garbage before it says no.
func IsWithin(bytes int) bool {
	if InUse() <= bytes {
		return true
	}
	debug.FreeOSMemory()
	return InUse() <= bytes
}

// Format spells a size with three digits, as in "1.25 GB".
func Format(bytes int) string {
	size := float64(bytes)
	for _, unit := range []string{"B", "kB", "MB"} {
		if size < 999.5 {
			return fmt.Sprintf("%.3g %s", size, unit)
		}
		size /= 1000
	}
	if size >= 999.5 {
		return fmt.Sprintf("%.0f GB", size)
	}
	return fmt.Sprintf("%.3g GB", size)
}

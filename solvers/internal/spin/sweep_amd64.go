//go:build !purego

package spin

import "golang.org/x/sys/cpu"

func sweep(cells []cell, labels []lanes, noise *noiseTable, heat uint16, random uint64) uint64 {
	if cpu.X86.HasAVX2 {
		return vectorSweep(&cells[0], &labels[0], len(labels), noise, uint64(heat), random)
	}
	return portableSweep(cells, labels, noise, heat, random)
}

// vectorSweep is portableSweep in AVX2, for one variable or more.
//
//go:noescape
func vectorSweep(cells *cell, labels *lanes, count int, noise *noiseTable, heat, random uint64) uint64

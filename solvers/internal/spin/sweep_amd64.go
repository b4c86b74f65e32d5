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

// vectorEntries is how many entries of a row one turn of the vector loops adds.
const vectorEntries = 16

func addNarrow(sums []int32, row []int8, sign int32) {
	done := 0
	if cpu.X86.HasAVX2 && len(row) >= vectorEntries {
		done = len(row) &^ (vectorEntries - 1)
		vectorAddNarrow(&sums[0], &row[0], done, int64(sign))
	}
	portableAdd(sums[done:], row[done:], sign)
}

func addWide(sums []int32, row []int16, sign int32) {
	done := 0
	if cpu.X86.HasAVX2 && len(row) >= vectorEntries {
		done = len(row) &^ (vectorEntries - 1)
		vectorAddWide(&sums[0], &row[0], done, int64(sign))
	}
	portableAdd(sums[done:], row[done:], sign)
}

// vectorAddNarrow and vectorAddWide are portableAdd in AVX2, for a positive multiple of vectorEntries.
//
//go:noescape
func vectorAddNarrow(sums *int32, row *int8, count int, sign int64)

//go:noescape
func vectorAddWide(sums *int32, row *int16, count int, sign int64)

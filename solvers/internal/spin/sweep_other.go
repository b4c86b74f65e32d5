//go:build !amd64 || purego

package spin

func sweep(cells []cell, labels []lanes, noise *noiseTable, heat uint16, random uint64) uint64 {
	return portableSweep(cells, labels, noise, heat, random)
}

func addNarrow(sums []int32, row []int8, sign int32) { portableAdd(sums, row, sign) }

func addWide(sums []int32, row []int16, sign int32) { portableAdd(sums, row, sign) }

//go:build !amd64 || purego

package local

// With no AVX2 the loops below are never called, and only let the callers compile.

func hasAVX2() bool { return false }

func addWeightedAVX2(_, _ *float64, _ int, _ float64) {}

func addDifferenceAVX2(_, _, _ *float64, _ int, _ float64) {}

func leastWithNoiseAVX2(_, _ *float64, _ int, _ float64) (int, float64) { return 0, 0 }

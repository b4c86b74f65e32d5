//go:build !amd64 || purego

package dual

// With no AVX2 the kernels below are never called, and only let the callers compile.

func hasAVX2() bool { return false }

func columnMinimaAVX2(_, _, _ *float64, _, _ int, _ float64) {}

func rowMinimaAVX2(_, _, _ *float64, _, _ int, _ float64) {}

func passMessagesAVX2(_, _, _, _, _, _, _ *Vector, _, _, _, _, _, _, _ int) int { return 0 }

func receiveAVX2(_, _, _, _, _ *Vector, _, _, _, _ int) {}

func shareAVX2(_, _, _, _ *Vector, _, _ int) {}

func crossRampsAVX2(_, _ *Vector, _, _, _, _ int) {}

func crossTableAVX2(_, _, _ *Vector, _, _ *int32, _, _ int) {}

func crossBandAVX2(_, _, _ *Vector, _ *uint32, _, _, _ int) {}

func normaliseAVX2(_, _ *Vector, _, _ int) int { return 0 }

func allowOnlyAVX2(_, _ *Vector, _ int) {}

func addRampAVX2(_, _, _ *Vector, _ int) {}

func cheapestAVX2(_, _, _ *Vector, _ int) {}

func markWithinAVX2(_ *uint32, _, _ *Vector, _ int) {}

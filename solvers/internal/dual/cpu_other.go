//go:build !amd64 || purego

package dual

// With no AVX2 the kernels below are never called, and only let the callers compile.

func hasAVX2() bool { return false }

func columnMinimaAVX2(_, _, _ *float64, _, _ int, _ float64) {}

func rowMinimaAVX2(_, _, _ *float64, _, _ int, _ float64) {}

func passMessagesAVX2(_, _, _, _, _, _ *int16, _, _, _, _, _, _, _ int) int { return 0 }

func pickLabelsAVX2(_, _, _, _, _, _ *int16, _, _, _, _, _, _, _ int) {}

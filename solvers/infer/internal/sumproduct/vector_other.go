//go:build !amd64 || purego

package sumproduct

// With no vector unit, none of these is called.
var hasVectors = false

func scaleVectors(_, _ *float64, _ float64, _ int)                       {}
func scaleProductVectors(_, _, _ *float64, _ float64, _ int)             {}
func addVectors(_, _, _ *float64, _ int)                                 {}
func multiplyAndSumVectors(_, _ *float64, _ *[lanes]float64, _ int)      {}
func divideVectors(_, _ *float64, _ float64, _ int)                      {}
func rangeOfVectors(_ *float64, _ *[2 * lanes]float64, _ float64, _ int) {}

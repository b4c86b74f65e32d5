//go:build !purego

package sumproduct

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX2

// Each takes a count of entries that is a positive multiple of the lanes.

//go:noescape
func scaleVectors(to, from *float64, factor float64, count int)

//go:noescape
func scaleProductVectors(to, a, b *float64, factor float64, count int)

//go:noescape
func addVectors(to, a, b *float64, count int)

//go:noescape
func multiplyAndSumVectors(to, by *float64, sums *[lanes]float64, count int)

//go:noescape
func divideVectors(divisors, dividends *float64, tiny float64, count int)

// rangeOfVectors writes each lane's least value above 0, or else inf, and then each one's greatest.
//
//go:noescape
func rangeOfVectors(values *float64, ends *[2 * lanes]float64, inf float64, count int)

//go:build !purego

package local

import "golang.org/x/sys/cpu"

func hasAVX2() bool { return cpu.X86.HasAVX2 }

// The first two loops take whole vectors. The third takes any length from one vector on.

//go:noescape
func addWeightedAVX2(row, values *float64, length int, weight float64)

//go:noescape
func addDifferenceAVX2(row, after, before *float64, length int, weight float64)

//go:noescape
func leastWithNoiseAVX2(row, noise *float64, length int, temperature float64) (place int, least float64)

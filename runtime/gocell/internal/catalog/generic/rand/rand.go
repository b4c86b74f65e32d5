// Package rand is what cells run for the generic functions of math/rand/v2.
package rand

import "math/rand/v2"

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

func N[T integer](n T) T {
	if n <= 0 {
		panic("invalid argument to N")
	}
	return T(rand.Uint64N(uint64(n)))
}

// Package cmp is what cells run for the generic functions of the standard package.
package cmp

import "cmp"

func Less[T cmp.Ordered](x, y T) bool { return Compare(x, y) < 0 }

func Compare[T cmp.Ordered](x, y T) int {
	switch {
	case x < y:
		return -1
	case x > y:
		return 1
	case x == y:
		return 0
	case x >= x: // only y is NaN, which sorts first
		return 1
	case y >= y: // only x is NaN
		return -1
	}
	return 0
}

func Or[T comparable](values ...T) (first T) {
	for i := 0; i < len(values) && first == *new(T); i++ {
		first = values[i]
	}
	return first
}

// Package buffer reuses the memory of slices.
package buffer

// Resized returns a slice of length n with unspecified contents, in s's memory where that suffices.
// New memory is left untouched, so the pages that a caller never reaches cost nothing.
func Resized[T any](s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	return make([]T, n, max(n, cap(s)+cap(s)/4))
}

// Zeroed returns n zeros, in s's memory where that suffices.
func Zeroed[T any](s []T, n int) []T {
	if n <= cap(s) {
		clear(s[:n])
	}
	return Resized(s, n)
}

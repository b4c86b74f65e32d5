package buffer

import "unsafe"

// hugePage is the size of a huge page on amd64 and on most of arm64.
const hugePage = 2 << 20

// Dense returns n zeros that the caller will write nearly all of. Where the system has huge pages it asks for them,
// since the first touch of small pages takes longer than most passes over an array.
func Dense[T any](n int) []T { return ResizedDense([]T{}, n) }

// ResizedDense is Resized, with any new memory as from Dense.
func ResizedDense[T any](s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	s = Resized(s, n)
	if size := n * int(unsafe.Sizeof(s[0])); size >= 2*hugePage {
		preferHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), size))
	}
	return s
}

package buffer

// hugePage is the size of a huge page on amd64 and on most of arm64.
const hugePage = 2 << 20

// Dense returns n zeros that the caller will write nearly all of. Where the system has huge pages it asks for them,
// since the first touch of small pages takes longer than most passes over an array.
func Dense[T Number](n int) []T {
	s := make([]T, n)
	if memory := Bytes(s); len(memory) >= 2*hugePage {
		preferHugePages(memory)
	}
	return s
}

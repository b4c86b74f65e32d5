// Package slices is what cells run for the generic functions of the standard package. Unstable sorting is left to
// package sort, which is compiled and has the same algorithms, so that equal elements end in the same order.
package slices

import (
	"cmp"
	"iter"
	"sort"
)

func Sort[S ~[]E, E cmp.Ordered](s S) {
	switch s := any([]E(s)).(type) {
	case []int:
		sort.Ints(s)
	case []float64:
		sort.Float64s(s)
	case []string:
		sort.Strings(s)
	case []E:
		sort.Slice(s, func(i, j int) bool { return cmp.Less(s[i], s[j]) })
	}
}

func SortFunc[S ~[]E, E any](s S, compare func(a, b E) int) {
	sort.Slice(s, func(i, j int) bool { return compare(s[i], s[j]) < 0 })
}

// SortStableFunc is a merge sort. A stable order is unique, so it can run from here, where calls of compare are several
// times quicker. It works on copies, so that a panic or an interrupt loses no element.
func SortStableFunc[S ~[]E, E any](s S, compare func(a, b E) int) {
	scratch, sorted := append([]E(nil), s...), append([]E(nil), s...)
	mergeSort(sorted, scratch, compare)
	copy(s, sorted)
}

// mergeSort sorts s. The scratch starts with the same elements in the same order.
func mergeSort[E any](s, scratch []E, compare func(a, b E) int) {
	if len(s) < 2 {
		return
	}
	half := len(s) / 2
	left, right := scratch[:half], scratch[half:]
	mergeSort(left, s[:half], compare)
	mergeSort(right, s[half:], compare)
	i, j := 0, 0
	for i < len(left) && j < len(right) {
		if compare(right[j], left[i]) < 0 {
			s[i+j] = right[j]
			j++
		} else {
			s[i+j] = left[i]
			i++
		}
	}
	for ; i < len(left); i++ {
		s[i+j] = left[i]
	}
	for ; j < len(right); j++ {
		s[i+j] = right[j]
	}
}

func IsSorted[S ~[]E, E cmp.Ordered](s S) bool { return IsSortedFunc(s, cmp.Compare[E]) }

func IsSortedFunc[S ~[]E, E any](s S, compare func(a, b E) int) bool {
	return sort.SliceIsSorted(s, func(i, j int) bool { return compare(s[i], s[j]) < 0 })
}

func Sorted[E cmp.Ordered](seq iter.Seq[E]) (s []E) {
	s = Collect(seq)
	Sort(s)
	return
}

func SortedFunc[E any](seq iter.Seq[E], compare func(E, E) int) (s []E) {
	s = Collect(seq)
	SortFunc(s, compare)
	return
}

func SortedStableFunc[E any](seq iter.Seq[E], compare func(E, E) int) (s []E) {
	s = Collect(seq)
	SortStableFunc(s, compare)
	return
}

func BinarySearch[S ~[]E, E cmp.Ordered](s S, target E) (int, bool) {
	return BinarySearchFunc(s, target, cmp.Compare[E])
}

func BinarySearchFunc[S ~[]E, E, T any](s S, target T, compare func(E, T) int) (int, bool) {
	return sort.Find(len(s), func(i int) int { return -cmp.Compare(compare(s[i], target), 0) })
}

func first[E any](s []E, function string) E {
	if len(s) == 0 {
		panic("slices." + function + ": empty list")
	}
	return s[0]
}

func Min[S ~[]E, E cmp.Ordered](s S) E {
	best := first(s, "Min")
	for _, x := range s {
		best = min(best, x)
	}
	return best
}

func Max[S ~[]E, E cmp.Ordered](s S) E {
	best := first(s, "Max")
	for _, x := range s {
		best = max(best, x)
	}
	return best
}

func MinFunc[S ~[]E, E any](s S, compare func(a, b E) int) E {
	return extreme(first(s, "MinFunc"), s[1:], func(x, best E) bool { return compare(x, best) < 0 })
}

func MaxFunc[S ~[]E, E any](s S, compare func(a, b E) int) E {
	return extreme(first(s, "MaxFunc"), s[1:], func(x, best E) bool { return compare(x, best) > 0 })
}

func extreme[E any](best E, rest []E, better func(x, best E) bool) E {
	for _, x := range rest {
		if better(x, best) {
			best = x
		}
	}
	return best
}

func Index[S ~[]E, E comparable](s S, wanted E) int {
	for i, x := range s {
		if x == wanted {
			return i
		}
	}
	return -1
}

func IndexFunc[S ~[]E, E any](s S, wanted func(E) bool) int {
	for i, x := range s {
		if wanted(x) {
			return i
		}
	}
	return -1
}

func Contains[S ~[]E, E comparable](s S, wanted E) bool { return Index(s, wanted) != -1 }

func ContainsFunc[S ~[]E, E any](s S, wanted func(E) bool) bool { return IndexFunc(s, wanted) != -1 }

func Equal[S ~[]E, E comparable](a, b S) bool {
	return EqualFunc(a, b, func(x, y E) bool { return x == y })
}

func EqualFunc[S ~[]E, T ~[]F, E, F any](a S, b T, equal func(E, F) bool) bool {
	same := len(a) == len(b)
	for i := 0; same && i < len(a); i++ {
		same = equal(a[i], b[i])
	}
	return same
}

func Compare[S ~[]E, E cmp.Ordered](a, b S) int { return CompareFunc(a, b, cmp.Compare[E]) }

func CompareFunc[S ~[]E, T ~[]F, E, F any](a S, b T, compare func(E, F) int) int {
	for i := range min(len(a), len(b)) {
		if order := compare(a[i], b[i]); order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a), len(b))
}

func Clone[S ~[]E, E any](s S) S {
	if s == nil {
		return nil
	}
	return append(S{}, s...)
}

func Clip[S ~[]E, E any](s S) S { return s[0:len(s):len(s)] }

func Grow[S ~[]E, E any](s S, n int) S {
	if n < 0 {
		panic("cannot be negative")
	}
	if len(s)+n <= cap(s) {
		return s
	}
	return append(s[:cap(s)], make(S, len(s)+n-cap(s))...)[:len(s)]
}

func Concat[S ~[]E, E any](parts ...S) S {
	total := 0
	for _, part := range parts {
		total += len(part)
	}
	all := Grow(S(nil), total)
	for _, part := range parts {
		all = append(all, part...)
	}
	return all
}

func Repeat[S ~[]E, E any](s S, count int) S {
	if count < 0 {
		panic("cannot be negative")
	}
	if count > 0 && len(s)*count/count != len(s) {
		panic("the result of (len(x) * count) overflows")
	}
	all := make(S, len(s)*count)
	for filled := copy(all, s); filled < len(all); filled *= 2 {
		copy(all[filled:], all[:filled])
	}
	return all
}

func Reverse[S ~[]E, E any](s S) {
	for i := range len(s) / 2 {
		s[i], s[len(s)-1-i] = s[len(s)-1-i], s[i]
	}
}

// Replace works in place if the result fits, and otherwise leaves s as it was.
func Replace[S ~[]E, E any](s S, i, j int, values ...E) S {
	_ = s[i:j:len(s)]
	tail := append(Clone(values), s[j:]...)
	if i+len(tail) < len(s) {
		clear(s[i+len(tail):])
	}
	return append(s[:i], tail...)
}

func Insert[S ~[]E, E any](s S, i int, values ...E) S { return Replace(s, i, i, values...) }

func Delete[S ~[]E, E any](s S, i, j int) S { return Replace(s, i, j) }

func DeleteFunc[S ~[]E, E any](s S, unwanted func(E) bool) S {
	kept := s[:0]
	for _, x := range s {
		if !unwanted(x) {
			kept = append(kept, x)
		}
	}
	clear(s[len(kept):])
	return kept
}

func Compact[S ~[]E, E comparable](s S) S { return CompactFunc(s, func(x, y E) bool { return x == y }) }

func CompactFunc[S ~[]E, E any](s S, equal func(E, E) bool) S {
	var previous E
	started := false
	return DeleteFunc(s, func(x E) bool {
		repeated := started && equal(x, previous)
		previous, started = x, true
		return repeated
	})
}

func All[S ~[]E, E any](s S) iter.Seq2[int, E] {
	return func(yield func(int, E) bool) {
		for i := 0; i < len(s) && yield(i, s[i]); i++ {
		}
	}
}

func Backward[S ~[]E, E any](s S) iter.Seq2[int, E] {
	return func(yield func(int, E) bool) {
		for i := len(s) - 1; i >= 0 && yield(i, s[i]); i-- {
		}
	}
}

func Values[S ~[]E, E any](s S) iter.Seq[E] {
	return func(yield func(E) bool) {
		for i := 0; i < len(s) && yield(s[i]); i++ {
		}
	}
}

func Chunk[S ~[]E, E any](s S, n int) iter.Seq[S] {
	if n < 1 {
		panic("cannot be less than 1")
	}
	return func(yield func(S) bool) {
		for rest := s; len(rest) > 0 && yield(Clip(rest[:min(n, len(rest))])); {
			rest = rest[min(n, len(rest)):]
		}
	}
}

func AppendSeq[S ~[]E, E any](s S, seq iter.Seq[E]) S {
	seq(func(x E) bool { s = append(s, x); return true })
	return s
}

func Collect[E any](seq iter.Seq[E]) []E { return AppendSeq[[]E](nil, seq) }

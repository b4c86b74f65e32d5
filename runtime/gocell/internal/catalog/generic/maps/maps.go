// Package maps is what cells run for the generic functions of the standard package.
package maps

import "iter"

func All[M ~map[K]V, K comparable, V any](m M) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for k, v := range m {
			if !yield(k, v) {
				break
			}
		}
	}
}

func Keys[M ~map[K]V, K comparable, V any](m M) iter.Seq[K] {
	return func(yield func(K) bool) { All(m)(func(k K, _ V) bool { return yield(k) }) }
}

func Values[M ~map[K]V, K comparable, V any](m M) iter.Seq[V] {
	return func(yield func(V) bool) { All(m)(func(_ K, v V) bool { return yield(v) }) }
}

func Insert[M ~map[K]V, K comparable, V any](m M, seq iter.Seq2[K, V]) {
	seq(func(k K, v V) bool { m[k] = v; return true })
}

func Collect[K comparable, V any](seq iter.Seq2[K, V]) map[K]V {
	m := map[K]V{}
	Insert(m, seq)
	return m
}

func Copy[M ~map[K]V, N ~map[K]V, K comparable, V any](to M, from N) { Insert(to, All(from)) }

func Clone[M ~map[K]V, K comparable, V any](m M) M {
	if m == nil {
		return nil
	}
	return Collect(All(m))
}

func DeleteFunc[M ~map[K]V, K comparable, V any](m M, unwanted func(K, V) bool) {
	All(m)(func(k K, v V) bool {
		if unwanted(k, v) {
			delete(m, k)
		}
		return true
	})
}

func Equal[M, N ~map[K]V, K, V comparable](a M, b N) bool {
	return EqualFunc(a, b, func(x, y V) bool { return x == y })
}

func EqualFunc[M ~map[K]V, N ~map[K]W, K comparable, V, W any](a M, b N, equal func(V, W) bool) bool {
	same := len(a) == len(b)
	if same {
		All(a)(func(k K, x V) bool {
			y, found := b[k]
			same = found && equal(x, y)
			return same
		})
	}
	return same
}

// Package iter is what cells run for the generic functions of the standard package.
package iter

import "iter"

func Pull[V any](seq iter.Seq[V]) (next func() (V, bool), stop func()) {
	pairs, stop := Pull2(func(yield func(V, bool) bool) {
		seq(func(v V) bool { return yield(v, true) })
	})
	return func() (V, bool) { v, _, ok := pairs(); return v, ok }, stop
}

func Pull2[K, V any](seq iter.Seq2[K, V]) (next func() (K, V, bool), stop func()) {
	var key K
	var value V
	var failure any
	var started, done bool
	resume, paused := make(chan bool), make(chan bool)
	produce := func() {
		defer func() { failure = recover(); close(paused) }()
		seq(func(k K, v V) bool {
			key, value = k, v
			paused <- true
			return <-resume
		})
	}
	wait := func() {
		if done = !<-paused; done && failure != nil {
			panic(failure)
		}
	}
	next = func() (k K, v V, ok bool) {
		switch {
		case done:
			return k, v, false
		case started:
			resume <- true
		default:
			started = true
			go produce()
		}
		if wait(); done {
			return k, v, false
		}
		return key, value, true
	}
	stop = func() {
		for started && !done {
			resume <- false
			wait()
		}
		done = true
	}
	return next, stop
}

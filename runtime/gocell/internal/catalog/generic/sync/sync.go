// Package sync is what cells run for the generic functions of the standard package.
package sync

import "sync"

func OnceValue[T any](f func() T) func() T {
	var x T
	once := sync.OnceFunc(func() { x = f() })
	return func() T { once(); return x }
}

func OnceValues[T, U any](f func() (T, U)) func() (T, U) {
	var x T
	var y U
	once := sync.OnceFunc(func() { x, y = f() })
	return func() (T, U) { once(); return x, y }
}

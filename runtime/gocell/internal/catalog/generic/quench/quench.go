// Package quench is what cells run for the generic functions of the API.
package quench

func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

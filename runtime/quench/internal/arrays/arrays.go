// Package arrays makes, resamples and measures arrays for the Go API, whose functions of the same names say what each does.
package arrays

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/quench-mrf/quench/dsl/array"
)

// Array is a dense array of float64.
type Array = array.Array

// MaxElements keeps a mistyped size from exhausting memory, which Go cannot recover from.
const MaxElements = 1 << 30

// CheckShape refuses a shape that no array should have.
func CheckShape(shape []int) error {
	size := 1.0
	for _, n := range shape {
		if size *= float64(n); n < 0 || size > MaxElements {
			return fmt.Errorf("the shape %s is negative or has over %d elements", array.FormatShape(shape), MaxElements)
		}
	}
	return nil
}

func Zeros(shape ...int) Array {
	if err := CheckShape(shape); err != nil {
		panic(err)
	}
	return array.New(shape...)
}

func Normal(seed int, shape ...int) Array { return filled(seededRand(seed).NormFloat64, shape) }

func Uniform(seed int, shape ...int) Array { return filled(seededRand(seed).Float64, shape) }

func Noise(a Array, sigma float64, seed int) Array {
	rng := seededRand(seed)
	return Map(a, func(x float64) float64 { return x + sigma*rng.NormFloat64() })
}

func seededRand(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0x71756e63)) }

func filled(draw func() float64, shape []int) Array {
	a := Zeros(shape...)
	for i := range a.Data {
		a.Data[i] = draw()
	}
	return a
}

func Map(a Array, f func(float64) float64) Array {
	mapped := Array{Shape: slices.Clone(a.Shape), Data: make([]float64, len(a.Data))}
	for i, x := range a.Data {
		mapped.Data[i] = f(x)
	}
	return mapped
}

func Clip(a Array, low, high float64) Array {
	return Map(a, func(x float64) float64 { return math.Min(math.Max(x, low), high) })
}

func Reshape(a Array, shape ...int) (Array, error) {
	a.Shape = slices.Clone(shape)
	return a, a.Check()
}

package quench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/quench-mrf/quench/dsl/array"
)

// maxElements keeps a mistyped size from exhausting memory, which Go cannot recover from.
const maxElements = 1 << 30

func checkShape(shape []int) error {
	size := 1.0
	for _, n := range shape {
		if size *= float64(n); n < 0 || size > maxElements {
			return fmt.Errorf("the shape %s is negative or has over %d elements", array.FormatShape(shape), maxElements)
		}
	}
	return nil
}

// Zeros returns an array of zeros. Like make, it panics on a size that is negative or absurd.
func Zeros(shape ...int) Array {
	if err := checkShape(shape); err != nil {
		panic(err)
	}
	return array.New(shape...)
}

// Normal returns an array of seeded standard normal numbers.
func Normal(seed int, shape ...int) Array { return filled(seededRand(seed).NormFloat64, shape) }

// Uniform returns an array of seeded numbers from 0 up to 1.
func Uniform(seed int, shape ...int) Array { return filled(seededRand(seed).Float64, shape) }

// Noise returns the array plus seeded Gaussian noise of this standard deviation.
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

// Map returns f of each element. It is fast with a compiled function, such as math.Exp.
func Map(a Array, f func(float64) float64) Array {
	mapped := Array{Shape: slices.Clone(a.Shape), Data: make([]float64, len(a.Data))}
	for i, x := range a.Data {
		mapped.Data[i] = f(x)
	}
	return mapped
}

// Clip returns the array with its elements held within low..high.
func Clip(a Array, low, high float64) Array {
	return Map(a, func(x float64) float64 { return math.Min(math.Max(x, low), high) })
}

// Reshape returns the same numbers, not copied, in another shape.
func Reshape(a Array, shape ...int) (Array, error) {
	a.Shape = slices.Clone(shape)
	return a, a.Check()
}

// Eval computes an expression of the modelling language at compiled speed: Eval("abs(a - b) > 2 * t", Args{...}).
func Eval(expression string, args Args) (Array, error) { return new(Host).Eval(expression, args) }

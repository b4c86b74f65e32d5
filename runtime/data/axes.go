package data

import (
	"fmt"
	"slices"

	"github.com/quench-mrf/quench/dsl/array"
	"github.com/quench-mrf/quench/internal/parallel"
)

// Reordering the axes of an array.

// checkSize refuses a shape that a header announces, before anything is allocated for it.
func checkSize(shape ...int) error {
	if len(shape) > maxAxes {
		return fmt.Errorf("%d axes are over the limit of %d", len(shape), maxAxes)
	}
	size := 1.0
	for _, n := range shape {
		size *= float64(max(n, 1))
		if n < 0 || size > maxElements {
			return fmt.Errorf("the shape %s is negative, or over the limit of %d numbers", array.FormatShape(shape), maxElements)
		}
	}
	return nil
}

// columnMajor returns the strides of an array whose first axis runs fastest.
func columnMajor(shape []int) []int {
	strides := make([]int, len(shape))
	for axis := range strides {
		strides[axis] = array.Size(shape[:axis])
	}
	return strides
}

// transposed reverses the axes.
func transposed(a array.Array) array.Array {
	shape := slices.Clone(a.Shape)
	slices.Reverse(shape)
	return gather(a.Data, 0, shape, columnMajor(shape))
}

// gather returns the array whose element at an index is data[offset + Σ index·strides].
func gather(data []float64, offset int, shape, strides []int) array.Array {
	return gatherRuns(offset, shape, strides, func(run []float64, offset, stride int) {
		for i := range run {
			run[i] = data[offset+i*stride]
		}
	})
}

// gatherRuns has fill copy each run along the last axis. It takes the runs at neighbouring indexes of the first axis together,
// since in a column-major source they share their cache lines.
func gatherRuns(offset int, shape, strides []int, fill func(run []float64, offset, stride int)) array.Array {
	const together = 32
	a := array.New(shape...)
	if len(a.Data) == 0 {
		return a
	}
	for len(shape) < 2 {
		shape, strides = append([]int{1}, shape...), append([]int{0}, strides...)
	}
	last, slice := len(shape)-1, array.Size(shape[1:])
	threads := 1 + len(a.Data)/elementsInJob
	parallel.For(threads, (shape[0]+together-1)/together, func(_, job int) {
		for run := range slice / shape[last] {
			from := offset
			for axis, rest := last-1, run; axis > 0; axis-- {
				from += rest % shape[axis] * strides[axis]
				rest /= shape[axis]
			}
			for first := job * together; first < min((job+1)*together, shape[0]); first++ {
				fill(a.Data[first*slice+run*shape[last]:][:shape[last]], from+first*strides[0], strides[last])
			}
		}
	})
	return a
}

// takeChannels returns some neighbouring indexes of the last axis.
func takeChannels(a array.Array, first, count int) array.Array {
	last := len(a.Shape) - 1
	if count == a.Shape[last] {
		return a
	}
	taken := array.New(append(slices.Clone(a.Shape[:last]), count)...)
	for pixel := range len(taken.Data) / count {
		copy(taken.Data[pixel*count:][:count], a.Data[pixel*a.Shape[last]+first:])
	}
	return taken
}

func filledLike(a array.Array, value float64) array.Array {
	return array.Array{Shape: a.Shape, Data: slices.Repeat([]float64{value}, len(a.Data))}
}

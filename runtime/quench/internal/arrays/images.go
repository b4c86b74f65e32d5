package arrays

import (
	"fmt"
	"math"

	"github.com/quench-mrf/quench/dsl/array"
)

// picture returns the height, width and channels of an array of two axes or more.
func picture(a Array) (height, width, channels int, err error) {
	if err := a.Check(); err != nil {
		return 0, 0, 0, err
	}
	if len(a.Shape) < 2 || len(a.Data) == 0 {
		return 0, 0, 0, fmt.Errorf("a picture has rows and columns, and this array has the shape %s", array.FormatShape(a.Shape))
	}
	return a.Shape[0], a.Shape[1], array.Size(a.Shape[2:]), nil
}

func Resize(a Array, height, width int) (Array, error) { return resample(a, height, width, linearTaps) }

func ResizeLabels(a Array, height, width int) (Array, error) {
	return resample(a, height, width, nearestTap)
}

// taps gives an output index its first input index, and the weights from there on.
type taps func(index, from, to int) (first int, weights []float64)

func nearestTap(index, from, to int) (int, []float64) {
	return (2*index + 1) * from / (2 * to), []float64{1}
}

func linearTaps(index, from, to int) (int, []float64) {
	scale := float64(from) / float64(to)
	centre, reach := (float64(index)+0.5)*scale-0.5, max(scale, 1)
	first, last := max(int(math.Floor(centre-reach))+1, 0), min(int(math.Ceil(centre+reach))-1, from-1)
	weights, total := make([]float64, last-first+1), 0.0
	for i := range weights {
		weights[i] = reach - math.Abs(float64(first+i)-centre)
		total += weights[i]
	}
	for i := range weights {
		weights[i] /= total
	}
	return first, weights
}

func resample(a Array, height, width int, weigh taps) (Array, error) {
	rows, cols, channels, err := picture(a)
	if err != nil {
		return Array{}, err
	}
	if height < 1 || width < 1 || CheckShape([]int{height, max(width, cols), channels}) != nil {
		return Array{}, fmt.Errorf("cannot resize to %d rows and %d columns", height, width)
	}
	tall := resampleAxis(a.Data, 1, rows, height, cols*channels, weigh)
	return Array{Shape: append([]int{height, width}, a.Shape[2:]...), Data: resampleAxis(tall, height, cols, width, channels, weigh)}, nil
}

// resampleAxis turns data of shape [outer, from, inner] into [outer, to, inner].
func resampleAxis(data []float64, outer, from, to, inner int, weigh taps) []float64 {
	resampled := make([]float64, outer*to*inner)
	for index := range to {
		first, weights := weigh(index, from, to)
		for block := range outer {
			sums := resampled[(block*to+index)*inner:][:inner]
			for tap, weight := range weights {
				for i, x := range data[(block*from+first+tap)*inner:][:inner] {
					sums[i] += weight * x
				}
			}
		}
	}
	return resampled
}

func Crop(a Array, top, left, height, width int) (Array, error) {
	rows, cols, channels, err := picture(a)
	if err != nil {
		return Array{}, err
	}
	if top < 0 || left < 0 || height < 0 || width < 0 || height > rows-top || width > cols-left {
		return Array{}, fmt.Errorf("%d rows and %d columns from (%d, %d) do not lie within %d rows and %d columns", height, width, top, left, rows, cols)
	}
	cropped := array.New(append([]int{height, width}, a.Shape[2:]...)...)
	for row := range height {
		copy(cropped.Data[row*width*channels:][:width*channels], a.Data[((top+row)*cols+left)*channels:])
	}
	return cropped, nil
}

// RGB gives a grey picture three equal channels, and copies a colour one.
func RGB(a Array) (Array, error) {
	rows, cols, channels, err := picture(a)
	if err != nil {
		return Array{}, err
	}
	if len(a.Shape) > 3 || channels != 1 && channels != 3 {
		return Array{}, fmt.Errorf("a photograph is [H, W] or [H, W, 3], and this array has the shape %s", array.FormatShape(a.Shape))
	}
	colour := array.New(rows, cols, 3)
	for i := range colour.Data {
		colour.Data[i] = a.Data[i/3*channels+i%channels]
	}
	return colour, nil
}

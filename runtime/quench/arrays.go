package quench

import "github.com/quench-mrf/quench/runtime/quench/internal/arrays"

// Eval computes an expression of the modelling language at compiled speed: Eval("abs(a - b) > 2 * t", Args{...}).
func Eval(expression string, args Args) (Array, error) { return new(Host).Eval(expression, args) }

// Zeros returns an array of zeros. Like make, it panics on a size that is negative or absurd.
func Zeros(shape ...int) Array { return arrays.Zeros(shape...) }

// Normal returns an array of seeded standard normal numbers.
func Normal(seed int, shape ...int) Array { return arrays.Normal(seed, shape...) }

// Uniform returns an array of seeded numbers from 0 up to 1.
func Uniform(seed int, shape ...int) Array { return arrays.Uniform(seed, shape...) }

// Noise returns the array plus seeded Gaussian noise of this standard deviation.
func Noise(a Array, sigma float64, seed int) Array { return arrays.Noise(a, sigma, seed) }

// Map returns f of each element. It is fast with a compiled function, such as math.Exp.
func Map(a Array, f func(float64) float64) Array { return arrays.Map(a, f) }

// Clip returns the array with its elements held within low..high.
func Clip(a Array, low, high float64) Array { return arrays.Clip(a, low, high) }

// Reshape returns the same numbers, not copied, in another shape.
func Reshape(a Array, shape ...int) (Array, error) { return arrays.Reshape(a, shape...) }

// Resize resamples the first two axes, interpolating linearly and averaging where it shrinks.
func Resize(a Array, height, width int) (Array, error) { return arrays.Resize(a, height, width) }

// ResizeLabels resamples the first two axes by taking the nearest site, which suits labelings and masks.
func ResizeLabels(a Array, height, width int) (Array, error) {
	return arrays.ResizeLabels(a, height, width)
}

// Crop copies a rectangle of the first two axes.
func Crop(a Array, top, left, height, width int) (Array, error) {
	return arrays.Crop(a, top, left, height, width)
}

// Accuracy returns the share of sites at which two labelings agree.
func Accuracy(labels, truth Array) (float64, error) { return arrays.Accuracy(labels, truth) }

// IoU returns the sites that have the label in both labelings, as a share of those that have it in either.
func IoU(labels, truth Array, label int) (float64, error) { return arrays.IoU(labels, truth, label) }

// Histogram counts the elements in equal bins from low to high. The last bin includes high, and other values are left out.
func Histogram(a Array, bins int, low, high float64) (Array, error) {
	return arrays.Histogram(a, bins, low, high)
}

// Select returns the elements, or the vectors along the last axes, at which the mask has this value.
// The mask has the array's leading axes: Select(image, labels, 1) lists the colours of the foreground.
func Select(a, mask Array, value float64) (Array, error) { return arrays.Select(a, mask, value) }

// KMeans clusters the vectors along the last axis, such as the colours of an image, by k-means++ and Lloyd's iterations.
// It returns the k centres, and each vector's cluster in the shape of the other axes.
func KMeans(points Array, k, seed int) (centres, clusters Array, err error) {
	return arrays.KMeans(points, k, seed)
}

// RGB returns a photograph as [H, W, 3]. A grey one gets three equal channels.
func RGB(a Array) (Array, error) { return arrays.RGB(a) }

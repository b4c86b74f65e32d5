package local

// The loops over a row of conditional energies. Each has a form for AVX2 that gives the same bits, and the conversions to
// float64 keep the compiler from fusing a product with a sum, which rounds differently.

import "math"

const (
	lanes = 4 // of a vector
	// fewestForVectors is the length of row from which they pay for their call, and longRow the same for a loop that could be inlined.
	fewestForVectors, longRow = 2 * lanes, 4 * lanes
)

// inVectors returns how many of a row's first entries the vector loops take.
func inVectors(row []float64) int {
	if len(row) < fewestForVectors || !hasAVX2() {
		return 0
	}
	return len(row) / lanes * lanes
}

// drawWork returns the work of leastWithNoise. It is the same on every processor, so that runs repeat.
func drawWork(labels int) int64 { return int64(min(labels, fewestForVectors+labels/lanes)) }

// addWeighted is vec.AddScaled, but never fused. Like addDifference it is inlined, which on a short row matters more than vectors.
func addWeighted(row, values []float64, weight float64) {
	for i, value := range values[:len(row)] {
		row[i] += float64(weight * value)
	}
}

// addWeightedLong is addWeighted for a row that may be long.
func addWeightedLong(row, values []float64, weight float64) {
	done := inVectors(row)
	if done > 0 {
		addWeightedAVX2(&row[0], &values[:done][0], done, weight)
	}
	addWeighted(row[done:], values[done:], weight)
}

// addDifference adds weight·(after − before) to a row.
func addDifference(row, after, before []float64, weight float64) {
	before = before[:len(row)]
	for i, value := range after[:len(row)] {
		row[i] += float64(weight * (value - before[i]))
	}
}

// addDifferenceLong is addDifference for a row that may be long.
func addDifferenceLong(row, after, before []float64, weight float64) {
	done := inVectors(row)
	if done > 0 {
		addDifferenceAVX2(&row[0], &after[:done][0], &before[:done][0], done, weight)
	}
	addDifference(row[done:], after[done:], before[done:], weight)
}

// leastWithNoise returns the first place at which row + temperature·noise is least, and that sum.
func leastWithNoise(row, noise []float64, temperature float64) (place int, least float64) {
	noise = noise[:len(row)]
	if inVectors(row) > 0 {
		return leastWithNoiseAVX2(&row[0], &noise[0], len(row), temperature)
	}
	least = math.Inf(1)
	for i, cost := range row {
		if cost += float64(temperature * noise[i]); cost < least {
			place, least = i, cost
		}
	}
	return place, least
}

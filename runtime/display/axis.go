package display

import (
	"math"
	"slices"
	"strconv"
)

// axis maps values to pixels. On a logarithmic axis, low and high are logarithms.
type axis struct {
	log       bool
	low, high float64
	from, to  float64 // pixels

	whole  bool                       // only whole numbers get a tick
	marked []float64                  // the ticks, if they are not to be chosen
	name   func(value float64) string // of a tick, if that is not its number
}

// newAxis spans the values, which are all drawable, with a small margin.
func newAxis(values []float64, log bool) axis {
	a := axis{log: log}
	a.low, a.high = extent(values)
	if log && len(values) > 0 {
		a.low, a.high = math.Log10(a.low), math.Log10(a.high)
	}
	size := max(math.Abs(a.low), math.Abs(a.high))
	margin := a.high/25 - a.low/25
	if margin <= size*1e-13 {
		margin = max(size/20, 1e-300)
		if size == 0 || log {
			margin = 1
		}
	}
	a.low, a.high = max(a.low-margin, -math.MaxFloat64), min(a.high+margin, math.MaxFloat64)
	return a
}

func drawable(value float64, log bool) bool { return finite(value) && (!log || value > 0) }

func (a axis) pixel(value float64) float64 {
	if a.log {
		value = math.Log10(value)
	}
	return a.from + (a.to-a.from)*fraction(value, a.low, a.high)
}

// ticks returns about five round values on the axis.
func (a axis) ticks() []float64 {
	if a.marked != nil {
		return a.marked
	}
	if !a.log {
		return slices.DeleteFunc(roundValues(a.low, a.high), func(x float64) bool { return a.whole && x != math.Round(x) })
	}
	if a.high-a.low < 1 {
		return roundValues(math.Pow(10, a.low), math.Pow(10, a.high))
	}
	multiples := []float64{1}
	if a.high-a.low < 2.2 {
		multiples = []float64{1, 2, 5}
	}
	var values []float64
	for power := math.Floor(a.low); power <= a.high; power += math.Ceil((a.high - a.low) / 7) {
		for _, m := range multiples {
			if at := power + math.Log10(m); at >= a.low && at <= a.high && drawable(m*math.Pow(10, power), true) {
				values = append(values, m*math.Pow(10, power))
			}
		}
	}
	return values
}

func roundValues(low, high float64) []float64 {
	const most = 6
	rough := high/most - low/most
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, m := range []float64{1, 2, 5, 10} {
		if step*m >= rough {
			step *= m
			break
		}
	}
	var values []float64
	for i := range most + 1 {
		if value := (math.Ceil(low/step) + float64(i)) * step; value <= high {
			values = append(values, value)
		}
	}
	return values
}

func (a axis) label(value float64) string {
	if a.name != nil {
		return a.name(value)
	}
	if math.Abs(value) >= 1e7 && rounded(value, 3) == rounded(value, 14) {
		return strconv.FormatFloat(value, 'g', 3, 64)
	}
	if size := math.Abs(value); size >= 1e-6 && size < 1e-4 { // as their larger neighbours are written
		value, _ = strconv.ParseFloat(rounded(value, 14), 64)
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return rounded(value, 14)
}

package ir

// The arithmetic that gives back the decimals that a user typed, where float64 has rounded them. See rounding.go.

import (
	"math"
	"math/big"
	"strconv"
)

// precision is the share of its terms by which a result counts as only rounded. It allows for some tens of roundings.
const precision = 1e-14

// mildCancellation is how much larger than a result its terms may be, while precision still covers its rounding.
const mildCancellation = 8

// tolerance returns how far rounding may carry a result from terms of this size. It never confuses two whole numbers
// that float64 holds exactly, and is 0 for a size that is not finite.
func tolerance(size float64) float64 {
	switch {
	case size < exact:
		return min(precision*size, 0.25)
	case size <= math.MaxFloat64:
		return precision * size
	}
	return 0
}

// ShortDecimal returns the decimal of about twelve digits, counted from the size of x's terms, that lies within
// rounding of x. Where there is none it returns x.
func ShortDecimal(x, size float64) float64 {
	const log10Of2, spacing = math.Ln2 / math.Ln10, 100 // the candidates are so many tolerances apart, at least
	within := tolerance(size)
	if math.Abs(x) <= within {
		return 0
	}
	_, exponent := math.Frexp(spacing * within)
	places := -int(math.Ceil(float64(exponent) * log10Of2))
	var rounded float64
	switch scale := math.Pow10(max(places, -places)); {
	case within == 0 || x == math.Floor(x) && size < exact:
		return x
	case places >= 0:
		rounded = math.Round(x*scale) / scale
	default:
		rounded = math.Round(x/scale) * scale
	}
	// Half is left for a comparison, which must still find the result equal to what it was.
	if math.Abs(rounded-x) <= within/2 {
		return rounded
	}
	return x
}

// grain returns the value of the last digit of a decimal of up to twelve digits: 0.01 for 3.25, and 100 for 1200.
// It is 0 for any other number. It is +Inf for 0, NaN and the infinities, which make no sum finer.
func grain(x float64) float64 {
	const digits = 12
	const rounding = 5e-16 // x may be a product of two decimals
	x = math.Abs(x)
	if x == 0 || !(x <= math.MaxFloat64) {
		return math.Inf(1)
	}
	place := int(math.Floor(math.Log10(x))) - (digits - 1)
	scaled := x * math.Pow10(-place)
	whole := math.Round(scaled)
	if !(math.Abs(whole-scaled) <= rounding*scaled) || whole == 0 {
		return 0
	}
	for rest := int64(whole); rest%10 == 0; rest /= 10 {
		place++
	}
	return math.Pow10(place)
}

// typed returns the decimal that x was read from, if one of up to 15 digits gives it. Float64 tells all of those apart.
func typed(x float64) (*big.Rat, bool) {
	text := strconv.FormatFloat(x, 'g', 15, 64)
	if read, err := strconv.ParseFloat(text, 64); err != nil || read != x || math.IsInf(x, 0) {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}

// onDecimals computes + - * or / on the decimals behind two numbers, and rounds once: 0.1 + 0.2 is 0.3.
func onDecimals(op Op, a, b float64) (result float64, ok bool) {
	if isSmallWhole(a) && isSmallWhole(b) {
		return 0, false // float64 does as well
	}
	x, isTyped := typed(a)
	if !isTyped {
		return 0, false
	}
	y, isTyped := typed(b)
	switch {
	case !isTyped:
		return 0, false
	case op == Add:
		x.Add(x, y)
	case op == Sub:
		x.Sub(x, y)
	case op == Mul:
		x.Mul(x, y)
	case op == Div && b != 0:
		x.Quo(x, y)
	default:
		return 0, false
	}
	result, _ = x.Float64()
	return result, !math.IsInf(result, 0)
}

package sumproduct

// The inner loops. Each goes over its first argument, and the others may be longer.

import "math"

func fill(to []float64, value float64) {
	for i := range to {
		to[i] = value
	}
}

func scale(to, from []float64, factor float64) {
	for i, value := range from[:len(to)] {
		to[i] = factor * value
	}
}

func scaleProduct(to, a, b []float64, factor float64) {
	a, b = a[:len(to)], b[:len(to)]
	for i := range to {
		to[i] = factor * a[i] * b[i]
	}
}

func multiply(to, by []float64) {
	for i, value := range by[:len(to)] {
		to[i] *= value
	}
}

func add(to, from []float64) {
	for i, value := range from[:len(to)] {
		to[i] += value
	}
}

func addTwo(to, a, b []float64) {
	a, b = a[:len(to)], b[:len(to)]
	for i := range to {
		to[i] = a[i] + b[i]
	}
}

func addScaled(to, from []float64, factor float64) {
	for i, value := range from[:len(to)] {
		to[i] += factor * value
	}
}

// multiplyAndSum is multiply, and returns the sum of the products. It keeps two sums, so that no addition waits.
func multiplyAndSum(to, by []float64) float64 {
	by = by[:len(to)]
	even, odd, i := 0.0, 0.0, 0
	for ; i < len(to)-1; i += 2 {
		a, b := to[i]*by[i], to[i+1]*by[i+1]
		to[i], to[i+1], even, odd = a, b, even+a, odd+b
	}
	if i < len(to) {
		to[i] *= by[i]
		even += to[i]
	}
	return even + odd
}

// divideInto replaces each divisor by the quotient. A divisor of 0 has the dividend 0, and gives 0.
func divideInto(divisors, dividends []float64) {
	const belowAnyWeight = 0x1p-1022 // and too small to change one
	for i, dividend := range dividends[:len(divisors)] {
		divisors[i] = dividend / (divisors[i] + belowAnyWeight)
	}
}

// positiveRange returns the least value above 0, or +Inf, and the greatest. It compares bits, which needs no branch.
func positiveRange(values []float64) (least, most float64) {
	below, high := math.Float64bits(math.Inf(1))-1, uint64(0)
	for _, value := range values {
		bits := math.Float64bits(value)
		below, high = min(below, bits-1), max(high, bits)
	}
	return math.Float64frombits(below + 1), math.Float64frombits(high)
}

func raise(values []float64, power int) {
	for i, value := range values {
		raised := value
		for range power - 1 {
			raised *= value
		}
		values[i] = raised
	}
}

func takeRoot(values []float64, power int) {
	for ; power%2 == 0; power /= 2 {
		for i, value := range values {
			values[i] = math.Sqrt(value)
		}
	}
	if power == 1 {
		return
	}
	for i, value := range values {
		if value > 0 {
			values[i] = math.Exp(math.Log(value) / float64(power))
		}
	}
}

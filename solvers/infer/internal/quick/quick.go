// Package quick has the arithmetic of the approximate methods' inner loops, which trades the last digits for speed.
package quick

import (
	"math"
	"math/bits"
)

// Decay returns exp(-x) for x ≥ 0, within a relative 1e-9. It is 0 from 700 on, and for NaN.
func Decay(x float64) float64 {
	const (
		largest = 700
		rounder = 0x1.8p52 // adding it leaves the nearest whole number in the low bits
	)
	if !(x < largest) {
		return 0
	}
	shifted := rounder - x*math.Log2E
	r := -x - (shifted-rounder)*math.Ln2 // within ±ln(2)/2
	square := r * r
	low, high := 1+r+square*(1./2+r*(1./6)), 1./24+r*(1./120)+square*(1./720+r*(1./5040)+square*(1./40320))
	return (low + square*square*high) * math.Float64frombits((math.Float64bits(shifted)+1023)<<52)
}

// Random is Wang Yi's generator wyrand. Any value is a seed.
type Random uint64

// Bits returns 64 random bits.
func (r *Random) Bits() uint64 {
	*r += 0xa0761d6478bd642f
	high, low := bits.Mul64(uint64(*r), uint64(*r)^0xe7037ed1a0b428db)
	return high ^ low
}

// Uniform returns a number from 0 up to, but without, 1.
func (r *Random) Uniform() float64 { return float64(int64(r.Bits()>>11)) * 0x1p-53 }

// Below returns a whole number from 0 to n - 1.
func (r *Random) Below(n int) int {
	high, _ := bits.Mul64(r.Bits(), uint64(n))
	return int(high)
}

// Accepts makes the choice of Metropolis: it reports true with the chance exp(-rise), or surely for a fall.
func (r *Random) Accepts(rise float64) bool { return rise <= 0 || r.Uniform() < Decay(rise) }

// Pick returns the index at which the running sum of some weights passes a point. It never picks a weight of 0.
func Pick(weights []float64, point float64) (picked int) {
	for i, weight := range weights {
		if weight > 0 {
			picked, point = i, point-weight
			if point < 0 {
				break
			}
		}
	}
	return picked
}

// Weigh replaces costs by their weights exp(-cost), scaled so that the greatest is 1. It returns their total, and the least cost.
func Weigh(costs []float64) (total, least float64) {
	const negligible = 45 // a weight that no draw can hit
	least = costs[0]
	for _, cost := range costs[1:] {
		if cost < least {
			least = cost
		}
	}
	for i, cost := range costs {
		weight := 0.0
		if cost-least < negligible {
			weight = Decay(cost - least)
		}
		costs[i], total = weight, total+weight
	}
	return total, least
}

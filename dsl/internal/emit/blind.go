package emit

// A clique keeps one sum T, and any other is an offset plus a slope times T, as the weight that is off is the total less the
// weight that is on. Where those two cancel, the result is blind to whatever is under the rounding of the offset. That is
// harmless in min(s, W - s), and decides everything in W - s > 0. So this file measures what the curve does in that blind spot.

import (
	"math"

	"github.com/quench-mrf/quench/solvers/mrf"
)

const (
	// blindShare is the share of an offset within which a sum counts as 0. It is twice the tolerance of the rounding rule.
	blindShare = 2e-14
	// widestWeights is how much larger than most of its weights a huge offset may be.
	widestWeights = 1e11
)

// blindSpot is the values of T at which a sum's members cancel its offset.
type blindSpot struct {
	at, radius float64
	isAtEnd    bool // of T's range
	hides      bool // some member weighs less than the radius, give or take a digit
}

// blindSpot returns where offset + slope · l is 0 up to rounding, if labels reach about there.
func (l *linear) blindSpot(offset, slope float64) (spot blindSpot, ok bool) {
	if offset == 0 || slope == 0 {
		return spot, false
	}
	low, high, _ := l.bounds()
	zero := -offset / slope
	spot.at, spot.radius = min(max(zero, low), high), blindShare*math.Abs(zero)
	spot.isAtEnd = spot.at-low <= spot.radius || high-spot.at <= spot.radius
	spot.hides = l.gap() < 10*spot.radius
	return spot, math.Abs(spot.at-zero) < math.Abs(zero)/1e3
}

// variation returns about how much a cost changes across the spot. A step inside the range does not count, since the rounding
// rule says which side of it a sum is on.
func (s blindSpot) variation(curve *mrf.Curve, cost func(float64) float64) (most float64) {
	at := func(radii float64) float64 { return cost(min(max(s.at+radii*s.radius, curve.Low), curve.High)) }
	for _, side := range []float64{-1, 1} {
		near, far := at(0), at(side)
		if !s.isAtEnd {
			near, far = at(side), at(5*side)
		}
		if change := math.Abs(far - near); change > most {
			most = change
		}
	}
	return most
}

// allowForBlindSpots records how far a curve may be from the written cost, or raises a misfit if that is too far.
// Sums lists the offset and the slope of each sum that the curve reads.
func (f *summedFill) allowForBlindSpots(sum linear, sums []float64, curve *mrf.Curve, cost func(float64) float64) {
	for i := 0; i < len(sums); i += 2 {
		offset, slope := sums[i], sums[i+1]
		spot, ok := sum.blindSpot(offset, slope)
		if !ok || spot.isAtEnd && !spot.hides {
			continue
		}
		variation := spot.variation(curve, cost)
		isSwamped := sum.scales != nil && math.Abs(offset) >= max(Huge, widestWeights*math.Abs(slope)*typicalOf(sum.scales))
		if isSwamped || spot.hides && f.tooMuch(variation/mrf.ProofTolerance) {
			f.swamped = true
			panic(misfit{})
		}
		if !math.IsInf(variation, 0) {
			f.piece.Rounding += variation
		}
		if spot.hides {
			f.piece.Hidden += variation
		}
	}
}

// hiddenBy returns the most that a sum of unary costs has lost, if adding a huge cost takes most of it away again.
func hiddenBy(sum, cost float64) float64 {
	const rounding = 4e-16
	if math.Abs(sum+cost) < math.Abs(cost)/1e3 {
		return rounding * math.Abs(cost)
	}
	return 0
}

// ordinaryCost is the size below which costs are added with no look at what cancels.
const ordinaryCost = 1 << 19

// addCosts adds unary costs to their sums, and returns the total of what cancellation has hidden.
func addCosts(sums, costs []float64) (hidden float64) {
	sums = sums[:len(costs)]
	for i, cost := range costs {
		if math.Abs(cost) >= ordinaryCost {
			hidden += hiddenBy(sums[i], cost)
		}
		sums[i] += cost
	}
	return hidden
}

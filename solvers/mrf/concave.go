package mrf

// When a curve, or the part of a clique that depends on one sum, is known to be concave. That is only where every sum
// that it can reach has been read, or where its maker has proved it: a step or a well may lie between any two samples.

import (
	"math"
	"slices"
)

// mostListedSums is the longest range of whole sums that is read one by one.
const mostListedSums = 1 << 22

// IsConcave reports whether the curve is known to be concave, up to rounding, on the sums from low to high. Costs of +Inf may
// fill the whole interior.
func (c *Curve) IsConcave(low, high float64) bool {
	switch {
	case c.Scale == 0:
		return true
	case c.Func != nil:
		// Beyond its range a function is cut off, which may bend it.
		rounding := 1e-9 * (c.High - c.Low)
		return c.Concave && c.Scale > 0 && low >= c.Low-rounding && high <= c.High+rounding
	}
	first, last := c.listed(low, high)
	_, found := convexAmong(func(k int) float64 { return c.At(float64(first + k)) }, last-first)
	return !found
}

// listed returns the whole sums of a range that tell all about a table: those up to the first of its flat tail.
func (c *Curve) listed(low, high float64) (first, last int) {
	end := float64(len(c.Values))
	return int(min(max(math.Floor(low+1e-6), 0), end)), int(min(max(math.Ceil(high-1e-6), 0), end))
}

// LeastOn returns a number that the curve is never below on the sums from low to high. It is -Inf where none is known.
func (c *Curve) LeastOn(low, high float64) float64 {
	switch {
	case c.Scale == 0:
		return 0
	case c.Func == nil:
		first, last := c.listed(low, high)
		least := math.Inf(1)
		for sum := first; sum <= last; sum++ {
			least = min(least, c.At(float64(sum)))
		}
		return least
	case c.IsConcave(low, high):
		return min(c.At(low), c.At(high))
	case c.HasLeast && c.Scale > 0:
		return c.Scale * c.Least
	}
	return math.Inf(-1)
}

// IsConcave reports whether the cost is known to be concave in the sum, which makes the ridge submodular.
func (r *Ridge) IsConcave() bool {
	if len(r.Members) == 1 {
		return true
	}
	if r.isListed() {
		_, found := r.convexAt()
		return !found
	}
	return !r.turnsOnRounding() && !slices.ContainsFunc(r.parts, func(part ridgePart) bool {
		curve, end := *part.curve, part.start+part.step*r.Total
		curve.Scale *= r.weight
		return part.step != 0 && !curve.IsConcave(min(part.start, end), max(part.start, end))
	})
}

// turnsOnRounding reports whether the cost falls so steeply at the total, as a fixed charge for the members that are off does,
// that the rounding of a sum matters there. Solvers add the weights that are on, and lose a tiny one that is off.
func (r *Ridge) turnsOnRounding() bool {
	// Shares of the total: a sum's rounding, a weight that may be lost in it, and one that is far above it.
	const rounding, lost, safe = 1e-15, 1e-13, 1e-9
	const negligible = 1e-6 // of the rise of the cost, which a root stays within
	if len(r.Weights) == 0 {
		return false
	}
	least := slices.Min(r.Weights) / r.Total
	if least >= safe {
		return false
	}
	last := r.At(r.Total)
	fall := math.Abs(r.At(r.Total*(1-max(least, lost))) - last)
	if math.IsInf(fall, 0) {
		return least < lost
	}
	if least >= lost {
		fall *= rounding / least
	}
	return fall > negligible*math.Abs(r.At(r.Total/2)-min(r.At(0), last))
}

// AllConcave reports whether every ridge is known to be concave.
func AllConcave(ridges []Ridge) bool {
	for i := range ridges {
		if !ridges[i].IsConcave() {
			return false
		}
	}
	return true
}

// isListed reports whether every sum that the ridge reaches is a whole number, and there are few enough to read.
func (r *Ridge) isListed() bool {
	isTable := func(p ridgePart) bool { return p.curve.Func == nil && math.Abs(p.step) == 1 }
	return r.counted || r.Total <= mostListedSums && !slices.ContainsFunc(r.parts, func(p ridgePart) bool { return !isTable(p) })
}

// convexAt looks for a sum whose cost lies below a chord. Unless the ridge is listed it only samples, so finding none proves nothing.
func (r *Ridge) convexAt() (sum float64, found bool) {
	among := func(from, step float64, steps int) (float64, bool) {
		k, found := convexAmong(func(k int) float64 { return r.At(min(from+float64(k)*step, r.Total)) }, steps)
		return from + float64(k)*step, found
	}
	if r.isListed() {
		return among(0, 1, int(r.Total))
	}
	// Ever finer grids at both ends, where curves bend most.
	const samples = 97
	for span := r.Total; span > 1e-4*r.Total && !found; span /= 32 {
		sum, found = among(0, span/samples, samples)
		if !found && span < r.Total {
			sum, found = among(r.Total-span, span/samples, samples)
		}
	}
	return sum, found
}

// convexAmong returns one of the points 0..last whose cost lies below a chord. It tries ever longer chords, since a bend that
// passes for rounding at each point may add up.
func convexAmong(cost func(int) float64, last int) (at int, found bool) {
	const lengthening = 8
	largest := largestFinite([]float64{cost(0), cost(last / 2), cost(last)})
	for step := 1; 2*step <= last; step *= lengthening {
		before, here := cost(0), cost(step)
		for k := step; k+step <= last; k += step {
			after := cost(k + step)
			if breaks(here, here, before, after, largest) || math.IsNaN(here) {
				return k, true
			}
			before, here = here, after
		}
	}
	return 0, false
}

package record

import (
	"fmt"
	"math"
)

// The relative differences that count as rounding.
const (
	// BetweenProcessors allows for the last digits of exp and log.
	BetweenProcessors = 1e-12
	// BetweenBuilds allows too for sums that are taken in another order.
	BetweenBuilds = 1e-9
)

// Near reports whether two numbers differ by at most a share of the smaller. NaN is near itself.
func Near(a, b, share float64) bool {
	return a == b || math.IsNaN(a) && math.IsNaN(b) || math.Abs(a-b) <= share*min(math.Abs(a), math.Abs(b))
}

// Outcome is what a run claims: a labeling has this energy, and none has less than the bound.
type Outcome struct{ Energy, Bound float64 }

// Contradiction says why a stored outcome and a new one cannot both be true of one model, or returns "". Size is that of the
// model's terms, so that an energy in which they cancel is not held to more digits than it has.
func Contradiction(stored, found Outcome, size float64) string {
	switch {
	case Exceeds(found.Bound, stored.Energy, size):
		return fmt.Sprintf("the stored energy %v is below the bound %v of a new run", stored.Energy, found.Bound)
	case Exceeds(stored.Bound, found.Energy, size):
		return fmt.Sprintf("the stored bound %v is above the energy %v of a new run", stored.Bound, found.Energy)
	}
	return ""
}

// Exceeds reports whether one build's energy is above another's by more than rounding, given the size of the terms.
func Exceeds(a, b, size float64) bool {
	const aroundZero = 1e-12 // what is left where the costs within one term cancel
	return a-b > BetweenBuilds*size+aroundZero && !Near(a, b, BetweenBuilds)
}

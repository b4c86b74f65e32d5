// Package descent follows the energy of a run through time.
package descent

import (
	"math"

	"github.com/quench-mrf/quench/solvers/mrf"
)

// Point is the best energy at one moment.
type Point struct{ Seconds, Energy float64 }

// Curve is the best energy so far, at some moments of a run.
type Curve []Point

// Of returns the curve of a solver's trace.
func Of(trace []mrf.Point) (c Curve) {
	for _, p := range trace {
		c = append(c, Point{p.Seconds, p.Energy})
	}
	return c
}

// Final returns the last energy, or +Inf if there is none.
func (c Curve) Final() float64 {
	if len(c) == 0 {
		return math.Inf(1)
	}
	return c[len(c)-1].Energy
}

// TimeTo returns the seconds to an energy, or +Inf if the run never reached it.
func (c Curve) TimeTo(energy float64) float64 {
	for _, p := range c {
		if p.Energy <= energy {
			return p.Seconds
		}
	}
	return math.Inf(1)
}

package mrf

import (
	"math"
	"slices"
)

// A table with a form sends a message in linear time (Felzenszwalb and Huttenlocher, "Distance transforms of sampled
// functions").

// Envelope is memory that Minima reuses. The zero value is ready.
type Envelope struct{ parabolas []parabola }

// Minima sets least[a] to the least of weight·At(a, b) + theirs[b] over the labels b, and returns about how many
// nanoseconds that took. Where no form helps, it does nothing and returns 0. Every form is symmetric, so either end may be a.
func (t *Table) Minima(least, theirs []float64, weight float64, scratch *Envelope) (work int) {
	switch {
	case t.Kind == Potts:
		pottsMinima(least, theirs, weight*t.Same, weight*t.Apart)
		return 10 + 3*len(least)
	case t.Kind == TruncatedLinear && weight > 0:
		linearMinima(least, theirs, weight*t.Same, weight*t.Slope, weight*t.Apart)
		return 10 + 4*len(least)
	case t.Kind == TruncatedQuadratic && weight > 0:
		scratch.quadraticMinima(least, theirs, weight*t.Same, weight*t.Slope, weight*t.Apart)
		return 10 + 8*len(least)
	}
	return 0
}

func pottsMinima(least, theirs []float64, same, apart float64) {
	best, lowest, second := -1, math.Inf(1), math.Inf(1)
	for b, cost := range theirs {
		if cost < lowest {
			best, lowest, second = b, cost, lowest
		} else {
			second = min(second, cost)
		}
	}
	for a := range least {
		other := lowest
		if a == best {
			other = second
		}
		least[a] = apart + other
		if a < len(theirs) {
			least[a] = min(least[a], same+theirs[a])
		}
	}
}

func linearMinima(least, theirs []float64, same, slope, apart float64) {
	running, lowest := math.Inf(1), math.Inf(1)
	for a, cost := range theirs {
		running, lowest = min(running+slope, cost), min(lowest, cost)
		least[a] = running
	}
	for a := len(least) - 1; a >= 0; a-- {
		running = min(running+slope, least[a])
		least[a] = min(running+same, lowest+apart)
	}
}

// parabola is a piece of a lower envelope: its apex, and the label from which it is the lowest.
type parabola struct{ apex, height, from float64 }

func (e *Envelope) quadraticMinima(least, theirs []float64, same, slope, apart float64) {
	ceiling, hull := slices.Min(theirs)+apart, e.parabolas[:0]
	for b, cost := range theirs {
		if cost+same >= ceiling {
			continue
		}
		next := parabola{apex: float64(b), height: cost + same, from: math.Inf(-1)}
		for ; len(hull) > 0; hull = hull[:len(hull)-1] {
			top := hull[len(hull)-1]
			if from := ((next.height-top.height)/(slope*(next.apex-top.apex)) + next.apex + top.apex) / 2; from > top.from {
				next.from = from
				break
			}
		}
		hull = append(hull, next)
	}
	e.parabolas = hull
	for a := range least {
		for len(hull) > 1 && hull[1].from < float64(a) {
			hull = hull[1:]
		}
		least[a] = ceiling
		if len(hull) > 0 {
			distance := float64(a) - hull[0].apex
			least[a] = min(ceiling, hull[0].height+slope*distance*distance)
		}
	}
}

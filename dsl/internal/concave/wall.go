package concave

import "math"

// Wall returns the range on which the function is 0, if it is proved to be +Inf on the rest of low..high. The range is empty, with
// its ends reversed, if the function is +Inf throughout. Where isWhole, only whole numbers count. Otherwise the range may be a
// few roundings too wide, and is never too narrow.
func (f *Function) Wall(low, high float64, isWhole bool) (from, to float64, isWall bool) {
	w := wall{Function: f, isWhole: isWhole, finest: 1e-17 * max(-low, high), allowed: interval{math.Inf(1), math.Inf(-1)}}
	isWall = w.walk(interval{low, high})
	return w.allowed.low, w.allowed.high, isWall
}

// wall walks a range from left to right.
type wall struct {
	*Function
	isWhole bool
	finest  float64
	pieces  int

	allowed  interval
	isPassed bool // the function has been +Inf again after the allowed range
}

func (w *wall) walk(piece interval) bool {
	w.pieces++
	values := w.over(piece).value
	middle := piece.low + (piece.high-piece.low)/2
	left, right := interval{piece.low, middle}, interval{middle, piece.high}
	isLeast := piece.high-piece.low <= w.finest || middle <= piece.low || middle >= piece.high
	if w.isWhole {
		left.high, right.low, isLeast = math.Floor(middle), math.Floor(middle)+1, piece.isPoint()
	}
	switch {
	case math.IsInf(values.low, 1):
		w.isPassed = w.allowed.low <= w.allowed.high
		return true
	case values.isZero():
		return w.allow(piece)
	case values.low != 0 || !math.IsInf(values.high, 1) || w.pieces > mostPieces:
		return false
	case isLeast:
		return !w.isWhole && w.allow(piece)
	}
	return w.walk(left) && w.walk(right)
}

func (w *wall) allow(piece interval) bool {
	w.allowed = interval{min(w.allowed.low, piece.low), piece.high}
	return !w.isPassed
}

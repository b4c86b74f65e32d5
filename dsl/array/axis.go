package array

import "strconv"

// Axis says what a model calls the positions along one axis of an array. The zero Axis counts from 0.
type Axis struct {
	First int      `json:"first,omitempty"` // the positions are First, First+1 and so on,
	Names []string `json:"names,omitempty"` // unless they are listed here
}

// Name returns a position as the model writes it.
func (a Axis) Name(position int) string {
	if position < len(a.Names) {
		return a.Names[position]
	}
	return strconv.Itoa(a.First + position)
}

// Plain reports whether the axis counts from 0.
func (a Axis) Plain() bool { return a.First == 0 && a.Names == nil }

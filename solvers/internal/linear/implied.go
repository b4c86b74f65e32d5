package linear

// A switch with a big M, such as count(x == f) <= 100 * open[f], lets the relaxation open a hundredth of it for one
// customer. Each literal that the closed switch leaves no room for gets a row of its own, which closes that gap (implied
// bounds; Savelsbergh, "Preprocessing and probing techniques for mixed integer programming problems"). A true capacity
// gets none: its own row bounds nearly as well, and the trees are several times faster without them.

import (
	"math"
	"slices"
)

// withImpliedBounds returns a system's rows, and those that its switches imply.
func withImpliedBounds(s *System) Rows {
	rows := Rows{slices.Clip(s.At), slices.Clip(s.Literals), slices.Clip(s.Amounts), slices.Clip(s.Low), slices.Clip(s.High)}
	for row := range int32(s.Len()) {
		s.addImplied(&rows, row, 1, s.High[row])
		s.addImplied(&rows, row, -1, -s.Low[row])
	}
	return rows
}

// addImplied adds what follows from a row's sum, times a sign, being at most a limit.
func (s *System) addImplied(rows *Rows, row int32, sign, limit float64) {
	// A switch is the binary variable with the largest amount. Its rows say little unless that is several times a literal's.
	const leastRatio = 2
	literals, amounts := s.Row(row)
	least, size, largest := 0.0, 0.0, -1
	for i, literal := range literals {
		least, size = least+min(sign*amounts[i], 0), size+math.Abs(amounts[i])
		if v := s.owner[literal]; s.First[v+1]-s.First[v] == 2 && (largest < 0 || math.Abs(amounts[i]) > math.Abs(amounts[largest])) {
			largest = i
		}
	}
	if largest < 0 || math.IsInf(limit, 1) {
		return
	}
	own, opening := s.owner[literals[largest]], math.Abs(amounts[largest])
	if 2*opening < size-opening {
		return
	}
	closed := literals[largest]
	if sign*amounts[largest] < 0 {
		closed = 2*s.First[own] + 1 - closed
	}
	room := limit - least - opening + activityRounding*size
	for i, literal := range literals {
		if amount := sign * amounts[i]; amount > room && amount > 0 && leastRatio*amount <= opening && s.owner[literal] != own {
			rows.Literals, rows.Amounts = append(rows.Literals, min(literal, closed), max(literal, closed)), append(rows.Amounts, 1, 1)
			rows.end(math.Inf(-1), 1)
		}
	}
}

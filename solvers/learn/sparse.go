package learn

import "slices"

// sparse is a vector over the weights, with its positions in rising order.
type sparse struct {
	at     []int32
	values []float64
}

func (s sparse) dot(dense []float64) (sum float64) {
	values := s.values[:len(s.at)]
	for i, j := range s.at {
		sum += values[i] * dense[j]
	}
	return sum
}

func (s sparse) addTo(dense []float64, factor float64) {
	values := s.values[:len(s.at)]
	for i, j := range s.at {
		dense[j] += factor * values[i]
	}
}

// minus returns s - other without its zeros, in the memory of a third vector.
func (s sparse) minus(other, memory sparse) sparse {
	difference := sparse{memory.at[:0], memory.values[:0]}
	for i, k := 0, 0; i < len(s.at) || k < len(other.at); {
		var j int32
		var value float64
		switch {
		case k == len(other.at) || i < len(s.at) && s.at[i] < other.at[k]:
			j, value, i = s.at[i], s.values[i], i+1
		case i == len(s.at) || other.at[k] < s.at[i]:
			j, value, k = other.at[k], -other.values[k], k+1
		default:
			j, value, i, k = s.at[i], s.values[i]-other.values[k], i+1, k+1
		}
		if value != 0 {
			difference.at, difference.values = append(difference.at, j), append(difference.values, value)
		}
	}
	return difference
}

// accumulator adds up a sparse vector, in time that does not depend on the number of weights.
type accumulator struct {
	sums    []float64
	isTaken []bool
	taken   []int32
}

func newAccumulator(size int) *accumulator {
	return &accumulator{sums: make([]float64, size), isTaken: make([]bool, size)}
}

func (a *accumulator) add(j int32, amount float64) {
	if !a.isTaken[j] {
		a.isTaken[j], a.taken = true, append(a.taken, j)
	}
	a.sums[j] += amount
}

// appendTo appends the sum to a vector, and starts again from 0.
func (a *accumulator) appendTo(s sparse) sparse {
	slices.Sort(a.taken)
	for _, j := range a.taken {
		if a.sums[j] != 0 {
			s.at, s.values = append(s.at, j), append(s.values, a.sums[j])
		}
		a.sums[j], a.isTaken[j] = 0, false
	}
	a.taken = a.taken[:0]
	return s
}

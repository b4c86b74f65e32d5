package mrf

// A Potts edge asks only whether two labels are equal, so labels may be renamed as long as each edge gets the same answers.
//
// A patch is one label on a connected set of variables that allow it. Two patches clash if they lie on one variable or on
// neighbours. Any colouring in which clashing patches differ is such a renaming. It is found greedily, in the order of the
// variables, which on a mesh or an image takes two or three times as many colours as a variable has labels.
//
// Cost: for each edge, the product of its ends' allowed labels.

import "slices"

// renamedLists returns lists of one length in which a label has the same position on neighbours, and different labels
// never have. It returns false if they would be too long to gain anything.
func (m *Model) renamedLists(allowed labelLists) (_ labelLists, ok bool) {
	const mostPadding = 6 // times the allowed labels; beyond it, tables over just those take less
	n := len(m.counts)
	limit := min(int(slices.Min(m.counts))/2, mostPadding*len(allowed.labels)/n)
	if limit < m.CountLabels().Most || len(allowed.labels) > MaxVariables {
		return labelLists{}, false
	}
	colours, count := m.colourPatches(&allowed, limit)
	if count > limit {
		return labelLists{}, false
	}
	renamed := labelLists{make([]int, n+1), slices.Repeat([]int32{noLabel}, n*count)}
	for v := range n {
		renamed.start[v+1] = (v + 1) * count
		for place := allowed.start[v]; place < allowed.start[v+1]; place++ {
			renamed.labels[v*count+int(colours[place])] = allowed.labels[place]
		}
	}
	return renamed, true
}

// colourPatches returns the colour of each allowed label of each variable, and how many there are. It gives up once they
// are over the limit.
func (m *Model) colourPatches(allowed *labelLists, limit int) (colours []int32, count int) {
	const uncoloured, reached = -1, -2
	colours = slices.Repeat([]int32{uncoloured}, len(allowed.labels))
	adjacency := m.Adjacency()
	taken := make([]int, limit+1) // by the latest patch that clashes with each colour, counted from 1
	var members, places []int32
	// meet notes the colours on a variable, and adds it to the patch if it allows the label.
	meet := func(v, label int32, patch int) {
		for place := allowed.start[v]; place < allowed.start[v+1]; place++ {
			if colour := colours[place]; colour >= 0 {
				taken[colour] = patch
			} else if colour == uncoloured && allowed.labels[place] == label {
				colours[place], members, places = reached, append(members, v), append(places, int32(place))
			}
		}
	}
	for v := range int32(len(m.counts)) {
		for first := allowed.start[v]; first < allowed.start[v+1]; first++ {
			if colours[first] != uncoloured {
				continue
			}
			label, patch := allowed.labels[first], first+1
			members, places = members[:0], places[:0]
			meet(v, label, patch)
			for head := 0; head < len(members); head++ {
				for _, arc := range adjacency.Of(members[head]) {
					meet(arc.To, label, patch)
				}
			}
			colour := slices.IndexFunc(taken, func(by int) bool { return by != patch })
			count = max(count, colour+1)
			if count > limit {
				return nil, count
			}
			for _, place := range places {
				colours[place] = int32(colour)
			}
		}
	}
	return colours, count
}

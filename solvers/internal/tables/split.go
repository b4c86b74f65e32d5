package tables

import (
	"cmp"
	"slices"
)

// Part is a network over some variables of another, with no constant.
type Part struct {
	*Network
	Variables []int32
}

// Place copies a labeling of the part into one of the whole.
func (p Part) Place(whole, labels []int32) {
	for i, v := range p.Variables {
		whole[v] = labels[i]
	}
}

// Split returns the connected components, smallest first.
func (n *Network) Split() []Part {
	leaders := make([]int32, len(n.Counts))
	for v := range leaders {
		leaders[v] = int32(v)
	}
	find := func(v int32) int32 {
		for leaders[v] != v {
			leaders[v] = leaders[leaders[v]]
			v = leaders[v]
		}
		return v
	}
	for _, f := range n.Factors {
		for _, v := range f.Scope[1:] {
			a, b := find(f.Scope[0]), find(v)
			leaders[max(a, b)] = min(a, b)
		}
	}
	var parts []Part
	partOf, index := make([]int32, len(n.Counts)), make([]int32, len(n.Counts))
	for v := range int32(len(n.Counts)) {
		if find(v) == v {
			partOf[v], parts = int32(len(parts)), append(parts, Part{Network: &Network{}})
		}
		partOf[v] = partOf[find(v)]
		p := &parts[partOf[v]]
		index[v] = int32(len(p.Variables))
		p.Variables, p.Counts, p.Unary = append(p.Variables, v), append(p.Counts, n.Counts[v]), append(p.Unary, n.Unary[v])
	}
	if len(parts) == 1 {
		parts[0].Factors = n.Factors
		return parts
	}
	for _, f := range n.Factors {
		p := &parts[partOf[f.Scope[0]]]
		p.Factors = append(p.Factors, f)
	}
	for _, p := range parts {
		renumber(p.Factors, index)
	}
	slices.SortStableFunc(parts, func(a, b Part) int { return cmp.Compare(len(a.Factors), len(b.Factors)) })
	return parts
}

package tables

import (
	"cmp"
	"slices"

	"github.com/quench-mrf/quench/solvers/internal/contract"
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
	sets := contract.NewSets(len(n.Counts))
	for _, f := range n.Factors {
		for _, v := range f.Scope[1:] {
			sets.Join(f.Scope[0], v)
		}
	}
	roots, _ := sets.Roots()
	var parts []Part
	partOf, index := make([]int32, len(n.Counts)), make([]int32, len(n.Counts))
	for v := range int32(len(n.Counts)) {
		if roots[v] == v {
			partOf[v], parts = int32(len(parts)), append(parts, Part{Network: &Network{}})
		}
		partOf[v] = partOf[roots[v]]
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

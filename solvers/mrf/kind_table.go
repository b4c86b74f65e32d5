package mrf

import (
	"fmt"
	"math"
	"slices"
)

// tableKind is the kind Tabulated.
type tableKind struct{}

func (tableKind) check(p *Potential) (potentialFacts, error) {
	size := 1.0
	for _, n := range p.Dims {
		size *= float64(n)
	}
	if size != float64(len(p.Values)) {
		return potentialFacts{}, fmt.Errorf("has axes %v, but %d costs", p.Dims, len(p.Values))
	}
	hasInf, err := checkCosts(p.Values, 1)
	return potentialFacts{hasInf: hasInf}, err
}

func (tableKind) cost(m *Model, c *Clique, labels []int32, _ *CliqueScratch) float64 {
	return m.potentials[c.Potential].entry(c.Members, labels)
}

func (p *Potential) entry(members, labels []int32) float64 {
	index := 0
	for position, v := range members {
		index = index*int(p.Dims[position]) + int(labels[v])
	}
	return p.Values[index]
}

func (tableKind) sampleCosts(p *Potential, _ int) []float64 { return p.Values }

func (tableKind) hardened(p *Potential) Potential {
	return Potential{Name: p.Name, Kind: Tabulated, Dims: p.Dims, Values: scaled(p.Values, math.Inf(1))}
}

func hasRepeats(members []int32) bool {
	for i, v := range members {
		if slices.Contains(members[:i], v) {
			return true
		}
	}
	return false
}

// mergeRepeats keeps the entries of a table in which every repeat of a member has the same label.
func mergeRepeats(members []int32, p *Potential) ([]int32, Potential) {
	var distinct []int32
	merged := Potential{Name: p.Name}
	offsets := []int{0}
	for position, v := range members {
		if slices.Contains(distinct, v) {
			continue
		}
		distinct, merged.Dims = append(distinct, v), append(merged.Dims, p.Dims[position])
		stride := 0
		for i, other := range members {
			stride *= int(p.Dims[i])
			if other == v {
				stride++
			}
		}
		var longer []int
		for _, offset := range offsets {
			for label := range int(p.Dims[position]) {
				longer = append(longer, offset+label*stride)
			}
		}
		offsets = longer
	}
	for _, offset := range offsets {
		merged.Values = append(merged.Values, p.Values[offset])
	}
	return distinct, merged
}
